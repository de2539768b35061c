"""Which enrolled camera took a photo?"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from spn.errors import InputError
from spn.forensics.alignment import Search, Transform, align
from spn.forensics.camera import Camera
from spn.forensics.enrolment import check_size, size_text
from spn.forensics.extractors import identity
from spn.media.images import ImageLike, Photo, read_photo
from spn.prnu.fingerprint import predicted_score
from spn.prnu.grey import to_grey
from spn.prnu.visibility import Visibility, visibility

Verdict = Literal["match", "no_match", "inconclusive"]

FALSE_ALARM_RATE = 1e-8
SUSPICION_RATE = 1e-4  # A score rarer than this is too high to call the pattern absent.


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
    check_question(cameras, search, false_alarm_rate)
    probe = _Probe(read_photo(image), len(cameras), false_alarm_rate)
    candidates = [probe.compare(c, turns=search != "none", crops=search == "full") for c in cameras]
    if search == "auto" and all(candidate.verdict != "match" for candidate in candidates):
        candidates = [
            candidate if candidate.transform else probe.compare(camera, turns=True, crops=True)
            for camera, candidate in zip(cameras, candidates, strict=True)
        ]
    candidates.sort(key=lambda candidate: (candidate.verdict != "match", -candidate.pce))
    return Identification(probe.photo.sha256, *_conclude(candidates), tuple(candidates))


def check_question(cameras: list[Camera], search: str, false_alarm_rate: float) -> None:
    """Refuse options that would make every photo's answer meaningless."""
    if not cameras or not all(isinstance(camera, Camera) for camera in cameras):
        raise InputError("give at least one camera, from spn.enroll or spn.Camera.load")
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


class _Probe:
    """A photo under test. It goes through each extractor at most once."""

    def __init__(self, photo: Photo, cameras: int, rate: float) -> None:
        check_size(photo)
        self.photo, self.cameras, self.rate = photo, cameras, rate
        self._residuals: dict[str, np.ndarray] = {}

    @functools.cached_property
    def visibility(self) -> Visibility:
        return visibility(to_grey(self.photo.pixels))

    def compare(self, camera: Camera, *, turns: bool, crops: bool) -> Candidate:
        if (key := identity(camera.extractor)) not in self._residuals:
            self._residuals[key] = camera.extractor.probe(self.photo.pixels)
        found = align(self._residuals[key], camera.fingerprint, turns=turns, crops=crops)
        if found is None:
            return Candidate(camera.name, 0.0, 0.0, 1.0, None, "inconclusive", self._misfit(camera))
        calibration, pixels = camera.extractor.calibration, self._residuals[key].size
        hypotheses = found.hypotheses * self.cameras
        false_alarm = calibration.false_alarm(found.score, pixels, hypotheses)

        def would_match(weight: float) -> bool:
            least = calibration.retention * predicted_score(camera.strength, weight, pixels)
            return calibration.false_alarm(least, pixels, hypotheses) <= self.rate

        verdict: Verdict = "inconclusive"
        if self.photo.sha256 in camera.references:
            reason = f"It is one of the reference photos of {camera.name}, so it matches itself."
        elif false_alarm <= self.rate:
            verdict, reason = "match", f"It carries the sensor pattern of {camera.name}."
        elif false_alarm <= SUSPICION_RATE:
            reason = f"It shows a trace of the pattern of {camera.name}, too weak for a match."
        elif sorted(self.photo.shape) != sorted(camera.shape):
            reason = self._misfit(camera)
        elif not would_match(self.visibility.weight):
            reason = self._obstacle(camera)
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

    def _obstacle(self, camera: Camera) -> str:
        seen = self.visibility
        share, cause = max(
            (seen.dark, "dark"),
            (seen.saturated, "saturated"),
            (seen.smooth, "smooth or compressed"),
        )
        if share > 0.5:
            return f"It is too {cause} to show a sensor pattern."
        if not camera.strength:
            return f"The reference photos of {camera.name} are too few, or share no clear pattern."
        return (
            f"It is too small, dim or textured to show a pattern as weak as that of {camera.name}."
        )
