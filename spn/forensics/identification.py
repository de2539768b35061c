"""Which enrolled camera took a photo?"""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from spn.errors import InputError
from spn.forensics.alignment import Search, Transform, align
from spn.forensics.camera import Camera, sample_digest
from spn.forensics.enrolment import check_size, size_text
from spn.forensics.extractors import identity
from spn.media.images import ImageLike, read_photo
from spn.prnu.fingerprint import predicted_score
from spn.prnu.visibility import Visibility, visibility

Verdict = Literal["match", "no_match", "inconclusive"]

FALSE_ALARM_RATE = 1e-8
SUSPICION_RATE = 1e-4  # A score rarer than this is too high to call the pattern absent.
MOST_USELESS = 0.75  # Share of dark, saturated and smooth blocks beyond which no prediction holds.


@dataclass(frozen=True)
class Candidate:
    """How a photo compares with one camera.

    Attributes:
        camera: The camera's name.
        pce: Signed peak-to-correlation energy under `transform`.
        score: Block score, which decides; about standard normal for a wrong camera.
        false_alarm: Chance that a wrong camera scores as high, counting all that was searched.
        transform: How the photo lies on the sensor; None if it does not fit on it.
        verdict: For this camera alone.
        reason: Why, in a sentence.
    """

    camera: str
    pce: float
    score: float
    false_alarm: float
    transform: Transform | None
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Identification:
    """The answer for one photo. `camera` is set only on a match; `candidates` are best first."""

    sha256: str
    verdict: Verdict
    camera: str | None
    reason: str
    candidates: tuple[Candidate, ...]


def identify(
    image: ImageLike,
    cameras: Camera | Iterable[Camera],
    search: Search = "auto",
    *,
    false_alarm_rate: float = FALSE_ALARM_RATE,
) -> Identification:
    """Test a photo against enrolled cameras.

    Args:
        image: A path or an array, at least 64 x 64.
        cameras: One camera or several.
        search: `"none"` tests the stored pixel grid. `"auto"` adds turns and mirror images, and
            then crop offsets on larger sensors if nothing has matched. `"full"` always adds both.
        false_alarm_rate: Accepted chance that this call names a wrong camera.
    """
    cameras = [cameras] if isinstance(cameras, Camera) else list(cameras)
    probe = Probe(image, cameras, search, false_alarm_rate)
    return Identification(probe.photo.sha256, *_conclude(probe.candidates), tuple(probe.candidates))


def check_question(cameras: list[Camera], search: str, false_alarm_rate: float) -> None:
    """Refuse options that would make every photo's answer meaningless."""
    if not cameras or not all(isinstance(camera, Camera) for camera in cameras):
        raise InputError("give at least one camera, from spn.enroll or spn.Camera.load")
    references: dict[str, tuple[str, ...]] = {}
    for camera in cameras:
        if references.setdefault(camera.name, camera.references) != camera.references:
            raise InputError(
                f"two different cameras are named {camera.name}; enroll one with --name"
            )
    if search not in get_args(Search):
        raise InputError(f"search must be auto, none or full, not {search!r}")
    if not 0 < false_alarm_rate < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm_rate}")


def _conclude(candidates: list[Candidate]) -> tuple[Verdict, str | None, str]:
    matched = list(dict.fromkeys(c.camera for c in candidates if c.verdict == "match"))
    if len(matched) > 1:
        names = " and ".join(matched)
        return "inconclusive", None, f"It matches {names}: they are one device, or share a pattern."
    if matched:
        return "match", matched[0], candidates[0].reason
    for candidate in candidates:
        if candidate.verdict == "inconclusive":
            return "inconclusive", None, candidate.reason
    if len(candidates) == 1:
        return "no_match", None, candidates[0].reason
    return "no_match", None, "Each camera's pattern should have been visible, and none was."


class Probe:
    """A photo and its `candidates`, best first. It goes through each extractor at most once."""

    def __init__(
        self, image: ImageLike, cameras: list[Camera], search: Search, rate: float
    ) -> None:
        check_question(cameras, search, rate)
        self.photo, self.cameras, self.rate = read_photo(image), len(cameras), rate
        check_size(self.photo)
        self._sample = sample_digest(self.photo.pixels)
        self._residuals: dict[str, np.ndarray] = {}
        found = [self._compare(c, turns=search != "none", crops=search == "full") for c in cameras]
        if search == "auto" and all(candidate.verdict != "match" for candidate in found):
            found = [
                candidate if candidate.transform else self._compare(camera, turns=True, crops=True)
                for camera, candidate in zip(cameras, found, strict=True)
            ]
        self.candidates = sorted(found, key=lambda c: (c.verdict != "match", -c.pce))

    def residual(self, camera: Camera) -> np.ndarray:
        if (key := identity(camera.extractor)) not in self._residuals:
            self._residuals[key] = camera.extractor.probe(self.photo.pixels)
        return self._residuals[key]

    @functools.cached_property
    def visibility(self) -> Visibility:
        return visibility(self.photo.pixels)

    def _compare(self, camera: Camera, *, turns: bool, crops: bool) -> Candidate:
        found = align(self.residual(camera), camera.fingerprint, turns=turns, crops=crops)
        if found is None:
            return Candidate(camera.name, 0.0, 0.0, 1.0, None, "inconclusive", self._misfit(camera))
        calibration, pixels = camera.extractor.calibration, math.prod(self.photo.shape)
        hypotheses = found.hypotheses * self.cameras
        false_alarm = calibration.false_alarm(found.score, pixels, hypotheses)

        verdict: Verdict = "inconclusive"
        if self._sample in camera.samples:
            reason = f"It is one of the reference photos of {camera.name}, so it matches itself."
        elif false_alarm <= self.rate:
            verdict, reason = "match", f"It carries the sensor pattern of {camera.name}."
        elif false_alarm <= SUSPICION_RATE:
            reason = f"It shows a trace of the pattern of {camera.name}, too weak for a match."
        elif sorted(self.photo.shape) != sorted(camera.shape):
            reason = self._misfit(camera)
        elif obstacle := self._obstacle(camera, pixels, hypotheses):
            reason = obstacle
        else:
            verdict = "no_match"
            reason = f"The pattern of {camera.name} should have been visible, and was not."
        return Candidate(
            camera.name, found.pce, found.score, false_alarm, found.transform, verdict, reason
        )

    def _misfit(self, camera: Camera) -> str:
        return (
            f"It is {size_text(self.photo.shape)} and {camera.name} is {size_text(camera.shape)}; "
            "it may have been resized, or turned or cropped in a way that was not searched."
        )

    def _obstacle(self, camera: Camera, pixels: int, hypotheses: int) -> str | None:
        """Why the photo might fail to match even if this camera took it."""
        seen, calibration = self.visibility, camera.extractor.calibration
        shares = {
            "dark": seen.dark,
            "saturated": seen.saturated,
            "smooth or compressed": seen.smooth,
        }
        least = calibration.retention * predicted_score(camera.strength, seen.weight, pixels)
        useless = sum(shares.values())
        if (
            useless < MOST_USELESS
            and calibration.false_alarm(least, pixels, hypotheses) <= self.rate
        ):
            return None
        if useless > 0.5:
            return f"It is too {max(shares, key=shares.__getitem__)} to show a sensor pattern."
        if not camera.strength:
            return f"The reference photos of {camera.name} are too few, or share no clear pattern."
        return f"It is too small, dim or textured to show a pattern as weak as {camera.name}'s."
