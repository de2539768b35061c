"""What photos, clips and sets of them share: challenging a high score, and listing candidates."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Decision, Objection, Obstacle, conclude, decide
from spn.forensics.identifying.inquiry import Inquiry
from spn.forensics.identifying.verdicts import Candidate, Identification
from spn.forensics.objections import Claim, challenge
from spn.media.metadata import Metadata
from spn.prnu.correlation import pce
from spn.prnu.grey import to_grey
from spn.prnu.guards.sketch import block_moments, grey_mosaic
from spn.search.geometry import Shape, Transform
from spn.search.placing import (
    evenly_weighted,
    independent_side,
    measure_locally,
    on_sensor,
    paired,
    rigid,
)
from spn.search.steps import Alignment

ALL_LISTED, BEST_LISTED = 20, 5  # PCE costs 20 times the score, so only listed cameras get one.

SEARCH_ENDED = Obstacle("search_ended", "The search ended when another camera matched.")


class Probe(ABC):
    """A photo or clip, and what a search for the patterns of some cameras found in it.

    Attributes:
        pixels: The photo, or the clip's first frame.
        sha256: Of its file or array.
    """

    pixels: np.ndarray
    sha256: str
    inquiry: Inquiry
    metadata = Metadata()
    damage: str | None = None

    @abstractmethod
    def search(self) -> None:
        """Take the steps that the inquiry asks for."""

    @abstractmethod
    def residual(self, camera: Camera) -> np.ndarray:
        """The probe's noise through this camera's extractor, on the probe's own grid."""

    @abstractmethod
    def obstacle(self, camera: Camera) -> Obstacle | None:
        """Why nothing of this camera's pattern might be found even if it took the probe."""

    @property
    def pictures(self) -> Sequence[np.ndarray]:
        """The pixels that show its scenes."""
        return [self.pixels]

    def pair(self, camera: Camera, transform: Transform) -> tuple[np.ndarray, np.ndarray]:
        """The residual and the fingerprint on one grid, under the local warp if one was found."""
        alignment = Alignment(transform, 0, 0, 0)
        for own, look in self.inquiry.best.items():  # By name, which a classical twin has too.
            if own.name == camera.name and look.alignment.transform == transform:
                alignment = look.alignment
        return paired(self.residual(camera), camera.fingerprint, alignment)

    def textures(self, alignment: Alignment, sensor: Shape) -> list[np.ndarray]:
        """The `Sketch.texture` of each of its pictures, as they lie on the sensor."""
        placed = (on_sensor(to_grey(each), rigid(alignment), sensor) for each in self.pictures)
        return [block_moments(grey_mosaic(grey))[1] for grey in placed]

    def claim(
        self, camera: Camera, alignment: Alignment, needed: float, residual: np.ndarray
    ) -> Claim:
        """The claim that `camera` took the probe, whose `residual` lies so on its sensor."""
        return Claim(
            camera,
            on_sensor(residual, evenly_weighted(alignment), camera.shape),
            alignment.transform.covered(residual.shape, camera.shape),
            independent_side(alignment),
            needed,
            textures=functools.partial(self.textures, alignment, camera.shape),
            grey=lambda: on_sensor(to_grey(self.pixels), rigid(alignment), camera.shape),
            digests={self.sha256},
            metadata=(self.metadata,),
            rivals=[other for other in self.inquiry.cameras if other.name != camera.name],
        )

    def challenge(
        self, camera: Camera, alignment: Alignment, needed: float
    ) -> tuple[Objection, ...]:
        """Chance is ruled out by now, but a sensor is not all that two pictures can share."""
        return challenge(self.claim(camera, alignment, needed, self.residual(camera)))

    def refine(self) -> None:
        """Align locally where a rigid placement shows only a trace."""
        for camera in self.inquiry.unplaced:
            look = self.inquiry.best.get(camera)
            if look and self.inquiry.is_trace(look) and self._may_refine(camera, look.alignment):
                transform, *_, placements, _ = look.alignment
                planes = self.residual(camera), camera.fingerprint
                self.inquiry.add(
                    camera, measure_locally(*planes, transform, placements), self.challenge
                )

    def _may_refine(self, camera: Camera, alignment: Alignment) -> bool:
        return not alignment.warp

    def identification(self) -> Identification:
        decisions = [(c.camera, Decision(c.verdict, c.code, c.reason)) for _, c in self._judged]
        name, (verdict, code, reason) = conclude(decisions)
        if self.damage and code != "damaged":
            reason += f" The file is damaged: {self.damage}."
        return Identification(
            self.sha256, verdict, name, reason, self.candidates, code=code, damage=self.damage
        )

    @functools.cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        """Best first: every camera, or of more than 20 the best five and all with a trace."""
        listed = BEST_LISTED if len(self._judged) > ALL_LISTED else ALL_LISTED
        return tuple(
            replace(
                self._measured(camera, candidate) if candidate.transform else candidate,
                uniqueness="shared" if candidate.code == "shared_pattern" else camera.uniqueness,
            )
            for place, (camera, candidate) in enumerate(self._judged)
            if place < listed or self.inquiry.is_trace(self.inquiry.best.get(camera))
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
        inquiry = self.inquiry
        look = inquiry.best.get(camera)
        obstacle = (
            None if inquiry.is_trace(look) else self._reference(camera) or self.obstacle(camera)
        )
        verdict, code, reason = decide(inquiry.evidence(camera, obstacle), inquiry.rate)
        if look is None:
            return Candidate(camera.name, 0.0, 0.0, 1.0, None, verdict, reason, code=code)
        transform, score, pixels, _, warp = look.alignment
        figures = score, look.false_alarm, transform, verdict, reason, look.hypotheses, pixels
        return Candidate(
            camera.name, 0.0, *figures, code=code, warped=bool(warp), objections=look.objections
        )

    def _reference(self, camera: Camera) -> Obstacle | None:
        reason = f"It is one of the references of {camera.name}, and shows no pattern."
        return Obstacle("reference_copy", reason) if self.sha256 in camera.references else None
