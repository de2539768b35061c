"""What photos and clips share once the search is over: turning evidence into candidates."""

import functools
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from spn.forensics.camera import Camera
from spn.forensics.inquiry import SUSPICION_RATE, Evidence, Inquiry
from spn.forensics.references import repeats_reference
from spn.forensics.verdicts import Candidate, Identification, Verdict, conclude
from spn.prnu.correlation import pce
from spn.prnu.geometry import Transform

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
        return replace(candidate, pce=pce(*self.pair(camera, candidate.transform)).pce)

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
        is_strong = found is not None and found.false_alarm <= self.inquiry.rate
        if self.sha256 in camera.references or (is_strong and self._is_copy(camera)):
            return (
                "inconclusive",
                f"It is one of the references of {name}, or a copy, so it matches itself.",
            )
        if is_strong:
            return "match", f"It carries the sensor pattern of {name}."
        if found and found.false_alarm <= SUSPICION_RATE:
            return (
                "inconclusive",
                f"It shows a trace of the pattern of {name}, too weak for a match.",
            )
        return self._without_trace(camera)

    def _is_copy(self, camera: Camera) -> bool:
        transform = self.inquiry.evidence[camera].alignment.transform
        part, covered = transform.onto_sensor(self.residual(camera), camera.shape)
        if part.shape == camera.shape:
            return repeats_reference(camera, part, covered)
        placed = np.zeros(camera.shape, np.float32)
        placed[covered] = part
        return repeats_reference(camera, placed, covered)
