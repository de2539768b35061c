"""Where in a photo is its camera's pattern missing?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from scipy import ndimage, special

from spn.errors import InputError
from spn.forensics.camera import Camera
from spn.forensics.extractors import NetworkExtractor
from spn.forensics.identification import examine
from spn.forensics.inquiry import Search
from spn.forensics.pattern_map import PatternMap, map_pattern
from spn.forensics.photo_probe import PhotoProbe
from spn.forensics.probe import Probe
from spn.forensics.verdicts import Candidate
from spn.media.images import ImageLike
from spn.prnu.blocks import summarise, to_pixels
from spn.prnu.correlation import BLOCK

Verdict = Literal["tampered", "authentic", "inconclusive"]

# A region is tampered when both the network and a plain test of its pattern say so.
LEAST_LOGIT = 3.0
LEAST_SHORTFALL = 2.0
MOST_REMAINING = 0.6
MOST_FOUND = 2.5  # Or a quarter of the expected score, since an outline takes in some of its rim.
THRESHOLD_BLOCKS = 96 * 96  # In larger photos the odds are divided among more places.
SUSPICION_MARGIN = 1.5

RELIABILITY_WINDOW = 17  # Blocks: a region of about 136 x 136 pixels.
RELIABLE = 0.25
LEAST_CHECKED_SHARE = 0.5
PRIOR = 0.05


@dataclass(frozen=True)
class Region:
    """A part of the photo that lacks the pattern. The box is in pixels, with exclusive ends.

    Attributes:
        expected: The score that the pattern should have reached there, in standard deviations.
        found: The score that it reached.
    """

    left: int
    top: int
    right: int
    bottom: int
    expected: float
    found: float


@dataclass(frozen=True, eq=False)
class Localization:
    """The answer for one photo. The maps are (H, W), on its stored pixel grid.

    Attributes:
        match: How the whole photo compares with the camera.
        checked: Share of the photo whose reliability is at least 0.25.
        regions: Empty unless the verdict is `tampered`.
        probability: That each pixel was altered.
        reliability: From 0 to 1, how plainly the pattern should show around each pixel.
        mask: The pixels of `regions`.
    """

    sha256: str
    verdict: Verdict
    reason: str
    match: Candidate
    checked: float
    regions: tuple[Region, ...]
    probability: np.ndarray = field(repr=False)
    reliability: np.ndarray = field(repr=False)
    mask: np.ndarray = field(repr=False)


def localize(image: ImageLike, camera: Camera, search: Search = "auto") -> Localization:
    """Find the regions of a photo that lack the sensor pattern of the camera that took it.

    Args:
        image: A path or an array, at least 64 x 64.
        camera: The enrolled camera. The photo is first tested against it.
        search: As for `identify`.
    """
    return localize_probe(examine(image, [camera], search), camera)


def localize_probe(probe: Probe, camera: Camera) -> Localization:
    """`localize`, for a photo that has been read already."""
    if not isinstance(probe, PhotoProbe):
        raise InputError("only photos can be localized, not videos")
    photo, (match,) = probe, probe.candidates
    if match.verdict != "match" or match.transform is None:
        reason = f"It could not be matched to {camera.name}, so nothing can be said. {match.reason}"
        unknown = np.full(photo.shape, PRIOR, np.float32), np.zeros(photo.shape, np.float32)
        return Localization(
            photo.sha256,
            "inconclusive",
            reason,
            match,
            0.0,
            (),
            *unknown,
            np.zeros(photo.shape, bool),
        )

    fingerprint = match.transform.onto_probe(camera.fingerprint, photo.shape)
    blocks = summarise(photo.pixels, probe.residual(camera), fingerprint)
    found = map_pattern(blocks, learned=isinstance(camera.extractor, NetworkExtractor))
    reliability = _reliability(found)
    checked = float(np.mean(reliability >= RELIABLE))

    regions, altered, strongest = [], np.zeros_like(found.logit), -math.inf
    for margin, region, box, inside in _suspects(found, reliability):
        strongest = max(strongest, margin)
        if margin >= 0:
            regions.append(region)
            altered[box][inside] = 1
    probability = special.expit(to_pixels(found.logit, photo.shape))
    mask = (to_pixels(altered, photo.shape) > 0) & (probability > 0.5)
    verdict, reason = _conclude(len(regions), strongest, checked)
    maps = probability, to_pixels(reliability, photo.shape), mask
    return Localization(photo.sha256, verdict, reason, match, checked, tuple(regions), *maps)


def _suspects(
    found: PatternMap, reliability: np.ndarray
) -> Iterator[tuple[float, Region, tuple[slice, slice], np.ndarray]]:
    """Each likely region: by how much it clears its weakest test, then where it lies."""
    labels, _ = ndimage.label(found.logit > 0, np.ones((3, 3)))
    penalty = math.log(max(1, found.logit.size / THRESHOLD_BLOCKS))
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        inside = labels[box] == number
        logit, score, expected = (plane[box][inside] for plane in found)
        due = float(np.linalg.norm(expected))
        if not due or reliability[box][inside].mean() < RELIABLE:
            continue
        reached = float(expected @ score) / due
        margin = min(
            float(np.quantile(logit, 0.9)) - LEAST_LOGIT - penalty,
            # A score below 0 is chance or a fault of the model, not more absence.
            due - max(reached, 0) - math.sqrt(LEAST_SHORTFALL**2 + 2 * penalty),
            min(MOST_REMAINING * due, max(MOST_FOUND, due / 4)) - reached,
        )
        rows, columns = box
        corners = (BLOCK * edge for edge in (columns.start, rows.start, columns.stop, rows.stop))
        yield margin, Region(*corners, expected=due, found=reached), box, inside  # type: ignore[misc]


def _reliability(found: PatternMap) -> np.ndarray:
    due = cv2.boxFilter(found.expected**2, -1, (RELIABILITY_WINDOW,) * 2, normalize=False)
    return -np.expm1(-due.clip(0) / 8)


def _conclude(regions: int, strongest: float, checked: float) -> tuple[Verdict, str]:
    if regions:
        where = "one region" if regions == 1 else f"{regions} regions"
        return "tampered", f"The camera's pattern is missing from {where} that should show it."
    if strongest > -SUSPICION_MARGIN:
        return "inconclusive", "The pattern is faint in one region, but that may be chance."
    if checked < LEAST_CHECKED_SHARE:
        return (
            "inconclusive",
            f"Only {checked:.0%} of it could be checked. "
            "The rest is too dark, saturated, textured or compressed.",
        )
    return "authentic", f"No pattern is missing from the {checked:.0%} of it that could be checked."
