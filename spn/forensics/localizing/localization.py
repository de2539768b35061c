"""`localize`: matching a photo to its camera, mapping the PRNU, and judging the regions."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from scipy import special

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.identification import examine
from spn.forensics.identifying.inquiry import Search
from spn.forensics.identifying.photo_probe import PhotoProbe
from spn.forensics.identifying.probe import Probe
from spn.forensics.identifying.verdicts import Candidate
from spn.forensics.localizing.fading import squared_radii
from spn.forensics.localizing.pattern_map import PatternMap, kept_shares, map_pattern
from spn.forensics.localizing.placement import placed_fingerprint
from spn.forensics.localizing.reach import Reach, measure_reach
from spn.forensics.localizing.ruling import Verdict, may_map, rule
from spn.forensics.localizing.suspects import (
    Region,
    Suspect,
    cloned_regions,
    regions_without_pattern,
)
from spn.forensics.policy import POLICY
from spn.media.images import ImageLike
from spn.prnu.correlation import BLOCK
from spn.prnu.grey import to_grey
from spn.prnu.maps.blocks import summarise, to_pixels
from spn.search.geometry import Transform

# The probability map shows at least the first log-odds in a clone, and the second all over a photo
# that could not be mapped.
CLONE_LOGIT, PRIOR_LOGIT = 5.0, -3.0


@dataclass(frozen=True, eq=False)
class Localization:
    """The answer of `localize` for one photo. Its maps are (H, W), on the stored pixel grid.

    Attributes:
        sha256: The digest of the file, or of the array's bytes.
        verdict: `authentic`, `tampered` or `inconclusive`.
        reason: Why, in a sentence that may change between releases.
        match: How the whole photo compares with the camera.
        checked: The share of the photo whose reliability is at least 0.25.
        regions: The altered regions. It is empty unless the verdict is `tampered`.
        probability: For each pixel, the probability that it was altered.
        reliability: How plainly the pattern should show around each pixel, from 0 to 1. From 0.25
            on, an edit of a twentieth of the photo would probably have shown there.
        mask: True at the altered pixels of `regions`.
        code: The reason, as a stable word.
        doubtful: The suspicious regions that fall short of `tampered`.
        smallest_edit: The side in pixels of the smallest square whose replacement would probably
            have shown in half of the checked part, or None if no part was checked.
        policy: The version of the thresholds behind the verdict.

    Examples:
        >>> result = spn.localize("questioned/alpha.jpg", spn.Camera.load("cameras/alpha.spn"))
        >>> result.verdict, result.probability.shape, bool(result.mask.any())
        ('authentic', (576, 768), False)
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
    _: KW_ONLY
    code: str
    doubtful: tuple[Region, ...]
    smallest_edit: int | None
    policy: int = POLICY.version


def localize(image: ImageLike, camera: Camera, search: Search = "auto") -> Localization:
    """Find the regions of a photo that lack the sensor pattern of the camera that took it.

    Args:
        image: A path or an array, of at least 64 x 64 pixels.
        camera: The enrolled camera. The photo is first tested against it.
        search: How the photo is aligned with the sensor, as for `identify`.

    Returns:
        The verdict, the regions, and maps of the photo's size. A photo that shows no trace of the
            camera is `inconclusive`.

    Raises:
        InputError: The image is unreadable, too small or a video, or `search` is unknown.

    Examples:
        >>> result = spn.localize("edited/pasted.jpg", spn.Camera.load("cameras/alpha.spn"))
        >>> result.verdict, result.code, len(result.regions)
        ('tampered', 'pattern_missing', 1)
    """
    return localize_probe(examine(image, [camera], search), camera)


def localize_probe(probe: Probe, camera: Camera) -> Localization:
    """`localize`, for a photo that has been read already."""
    if not isinstance(probe, PhotoProbe):
        raise InputError("only photos can be localized, not videos")
    (match,), shape = probe.candidates, probe.shape
    reliability = np.zeros((shape[0] // BLOCK, shape[1] // BLOCK), np.float32)
    logit, reach, suspects = reliability + PRIOR_LOGIT, Reach(), list[Suspect]()
    if match.transform and may_map(match):
        found, suspects = _mapped(probe, camera, match.transform)
        logit, (reach, reliability) = found.logit.copy(), measure_reach(found)
    ruling = rule(match, suspects, reach, probe.damage)

    altered = np.zeros_like(logit)
    for suspect in ruling.altered:
        altered[suspect.box][suspect.blocks] = 1
        if suspect.region.source:
            boxed = logit[suspect.box]
            boxed[suspect.blocks] = boxed[suspect.blocks].clip(CLONE_LOGIT)
    probability = special.expit(to_pixels(logit, shape))
    return Localization(
        probe.sha256,
        ruling.verdict,
        ruling.reason,
        match,
        reach.checked,
        tuple(suspect.region for suspect in ruling.altered),
        probability,
        to_pixels(reliability, shape),
        (to_pixels(altered, shape) > 0) & (probability > 0.5),
        code=ruling.code,
        doubtful=tuple(suspect.region for suspect in ruling.doubtful),
        smallest_edit=reach.smallest_edit,
    )


def _mapped(
    probe: PhotoProbe, camera: Camera, transform: Transform
) -> tuple[PatternMap, list[Suspect]]:
    """Map the pattern in a matched photo, and list the suspect regions, clones first."""
    residual, placed = probe.residual(camera), placed_fingerprint(probe, camera)
    blocks, learned = summarise(probe.pixels, residual, placed), bool(camera.extractor.weights)
    kept = kept_shares(blocks, squared_radii(transform, probe.shape, camera.shape), learned=learned)
    found = map_pattern(blocks, kept, learned=learned, scale=transform.scale)
    clones = cloned_regions(to_grey(probe.pixels), found)
    return found, [*clones, *regions_without_pattern(found, residual, placed)]
