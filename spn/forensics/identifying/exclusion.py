"""What keeps a photo in which no pattern was found from being `no_match`."""

import functools
import math

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Obstacle
from spn.forensics.policy import POLICY
from spn.media.images import Photo
from spn.prnu.fingerprint import predicted_score
from spn.prnu.guards.resampling import resampling_peak
from spn.prnu.guards.visibility import Visibility, visibility

REENCODED = ("WEBP", "AVIF", "GIF")  # No camera writes these, and they can erase the pattern.


class Condition:
    """The state that a photo is in. Each part is measured once, and only if it matters."""

    def __init__(self, photo: Photo) -> None:
        self._photo = photo

    def obstacle(
        self, camera: Camera, hypotheses: float, rate: float, kept: float = 1
    ) -> Obstacle | None:
        """Why the photo might fail to match on its own grid even if this camera took it.

        `kept` is the share of the camera's score that the search would have seen.
        """
        name = camera.name
        if any(finding.is_clip for finding in camera.used_findings):
            reason = f"{name} was enrolled from clips, which do not tell what a still shows."
            return Obstacle("enrolled_from_clips", reason)
        if too_faint := self._too_faint(camera, hypotheses, rate, kept):
            return too_faint
        if camera.uniqueness == "shared" or camera.listed((self._photo.metadata,)):
            reason = (
                f"The pattern of {name} was not found, but part of it is shared between devices "
                "and comes and goes with the capture mode."
            )
            return Obstacle("mode_dependent", reason)
        zooms = [finding.metadata.digital_zoom or 1 for finding in camera.used_findings]
        if round(max(zooms, default=1), 1) > 1:
            reason = f"References of {name} were zoomed digitally, and no wider view was searched."
            return Obstacle("not_searched", reason)
        return self._processing

    def _too_faint(
        self, camera: Camera, hypotheses: float, rate: float, kept: float
    ) -> Obstacle | None:
        seen, calibration, name = self._visibility, camera.extractor.calibration, camera.name
        shares = {"dark": seen.dark, "saturated": seen.saturated, "smooth": seen.smooth}
        pixels, useless = math.prod(self._photo.shape), sum(shares.values())
        retention = min(calibration.retention, POLICY.retention)
        least = kept * retention * predicted_score(camera.strength, seen.weight, pixels)
        would_match = least >= calibration.needed_score(rate, pixels, hypotheses)
        if useless < POLICY.most_useless and would_match:
            return None
        if 2 * useless > 1:
            cause = max(shares, key=shares.__getitem__)
            words = "smooth or compressed" if cause == "smooth" else cause
            return Obstacle(f"too_{cause}", f"It is too {words} to be sure to show a pattern.")
        if not (camera.strength or camera.has_record):
            reason = f"The fingerprint of {name} was imported, so its strength is unknown."
            return Obstacle("unknown_strength", reason)
        if not camera.strength:
            reason = f"The reference photos of {name} are too few, or share no clear pattern."
            return Obstacle("weak_fingerprint", reason)
        reason = (
            f"The pattern of {name} was not found, but it is too weak to be sure to show "
            "in a photo of this size, brightness and texture."
        )
        return Obstacle("too_faint", reason)

    @functools.cached_property
    def _visibility(self) -> Visibility:
        return visibility(self._photo.pixels)

    @functools.cached_property
    def _processing(self) -> Obstacle | None:
        metadata, missing = self._photo.metadata, "No pattern was found, but"
        quality = metadata.jpeg_quality or 100
        if quality < POLICY.least_jpeg_quality or metadata.format in REENCODED:
            how = f"JPEG of quality {quality}" if metadata.jpeg_quality else metadata.format
            reason = f"{missing} it was compressed as {how}, which can erase one."
            return Obstacle("recompressed", reason)
        if resampling_peak(self._photo.pixels) >= POLICY.resampling_peak:
            reason = f"{missing} its grain has a period, as after resizing, which can hide one."
            return Obstacle("resampled", reason)
        return None
