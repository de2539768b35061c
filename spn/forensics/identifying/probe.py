"""What photos and clips share once the search is over: turning evidence into candidates."""

import functools
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.references import reference_objection
from spn.forensics.identifying.inquiry import SUSPICION_RATE, Evidence, Inquiry
from spn.forensics.identifying.verdicts import Candidate, Identification, Verdict, conclude
from spn.prnu.correlation import pce
from spn.prnu.evenness import is_spread_evenly
from spn.search.geometry import Transform

ALL_LISTED, BEST_LISTED = 20, 5  # PCE costs 20 times the score, so only listed cameras get one.


class Probe(ABC):
    """A photo or clip that has been searched for the patterns of some cameras.

    Attributes:
        pixels: The photo, or the clip's first frame.
        sha256: Of its file or array.
    """

    pixels: np.ndarray
    sha256: str
    inquiry: Inquiry

    @abstractmethod
    def residual(self, camera: Camera) -> np.ndarray:
        """The probe's noise through this camera's extractor, on the probe's own grid."""

    @abstractmethod
    def _without_trace(self, camera: Camera) -> tuple[Verdict, str]:
        """What it means that nothing of this camera's pattern was found."""

    def pair(self, camera: Camera, transform: Transform) -> tuple[np.ndarray, np.ndarray]:
        """The residual and the fingerprint on one grid."""
        return transform.overlap(self.residual(camera), camera.fingerprint)

    def identification(self) -> Identification:
        verdict, name, reason = conclude([candidate for _, candidate in self._judged])
        return Identification(self.sha256, verdict, name, reason, self.candidates)

    @functools.cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        """Best first: every camera, or of more than 20 the best five and all with a trace."""
        listed = BEST_LISTED if len(self._judged) > ALL_LISTED else ALL_LISTED
        return tuple(
            self._measured(camera, candidate) if candidate.transform else candidate
            for place, (camera, candidate) in enumerate(self._judged)
            if place < listed or candidate.false_alarm <= SUSPICION_RATE
        )

    def _measured(self, camera: Camera, candidate: Candidate) -> Candidate:
        assert candidate.transform
        return replace(candidate, pce=pce(*self.pair(camera, candidate.transform)))

    @functools.cached_property
    def _judged(self) -> list[tuple[Camera, Candidate]]:
        def rank(pair: tuple[Camera, Candidate]) -> tuple[bool, float, bool, float]:
            found = pair[1]
            return found.verdict != "match", found.false_alarm, not found.transform, -found.score

        return sorted(((camera, self._judge(camera)) for camera in self.inquiry.cameras), key=rank)

    def _judge(self, camera: Camera) -> Candidate:
        found = self.inquiry.evidence.get(camera)
        verdict, reason = self._verdict(camera, found)
        if found is None:
            return Candidate(camera.name, 0.0, 0.0, 1.0, None, verdict, reason)
        transform, score, pixels, _ = found.alignment
        figures = score, found.false_alarm, transform, verdict, reason, found.hypotheses, pixels
        return Candidate(camera.name, 0.0, *figures)

    def _verdict(self, camera: Camera, found: Evidence | None) -> tuple[Verdict, str]:
        name = camera.name
        if self.sha256 in camera.references:
            return "inconclusive", f"It is one of the references of {name}, so it matches itself."
        if found is None or found.false_alarm > max(SUSPICION_RATE, self.inquiry.rate):
            return self._without_trace(camera)
        if found.false_alarm > self.inquiry.rate:
            reason = f"It shows a trace of the pattern of {name}, too weak for a match."
            return "inconclusive", reason
        if objection := self._objection(camera, found.alignment.transform):
            return "inconclusive", f"It scores high against {name}, but is no evidence. {objection}"
        return "match", f"It carries the sensor pattern of {name}."

    def _objection(self, camera: Camera, transform: Transform) -> str | None:
        """Chance is ruled out by now, but a sensor is not all that two pictures can share."""
        covered = transform.covered(self.pixels.shape, camera.shape)

        def placed(plane: np.ndarray) -> np.ndarray:
            part, _ = transform.onto_sensor(plane, camera.shape)
            if part.shape[:2] == camera.shape:
                return part
            whole = np.zeros(camera.shape + part.shape[2:], part.dtype)
            whole[covered] = part
            return whole

        residual, pixels = placed(self.residual(camera)), placed(self.pixels)
        if objection := reference_objection(camera, residual, pixels, covered):
            return objection
        if not is_spread_evenly(*self.pair(camera, transform)):
            return "It agrees only in patches, as a watermark on both would, and no sensor does."
        return None
