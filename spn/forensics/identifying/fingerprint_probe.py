"""Searching one camera's fingerprint for the pattern of another."""

import math
from dataclasses import replace

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Objection, Obstacle
from spn.forensics.identifying.inquiry import Inquiry, Plan
from spn.forensics.identifying.probe import Probe
from spn.forensics.objections import Claim, challenge
from spn.forensics.policy import POLICY
from spn.search import steps
from spn.search.geometry import Shape, Transform
from spn.search.placing import local_steps
from spn.search.steps import Alignment


class FingerprintProbe(Probe):
    """A fingerprint is a residual with less noise, so it takes the steps that a photo takes."""

    def __init__(self, camera: Camera, inquiry: Inquiry) -> None:
        self._own, self.inquiry, self.sha256 = camera, inquiry, ""

    def search(self) -> None:
        self.search_whole_frame()
        self._run(steps.zoom_steps, steps.crop_steps, self._any_scale_steps)

    def search_whole_frame(self) -> None:
        """Take the first, cheap steps of `search`, which assume that neither side was cropped."""
        self._run(steps.whole_frame_steps, local_steps)

    def _run(self, *plans: Plan) -> None:
        for plan in plans:
            self.inquiry.run(plan, self._own.shape, self.residual, self.challenge)

    def residual(self, camera: Camera) -> np.ndarray:
        return self._own.fingerprint

    def textures(self, alignment: Alignment, sensor: Shape) -> list[np.ndarray]:
        """Those of its references, if they were sampled at the same places."""
        own, is_unmoved = self._own, alignment.transform == Transform()
        if own.record and own.has_record and own.shape == sensor and is_unmoved:
            return [sketch.texture for sketch in own.record.sketches]
        return []

    def challenge(
        self, camera: Camera, alignment: Alignment, needed: float
    ) -> tuple[Objection, ...]:
        """Either side may hold a foreign reference or a shared pattern, so both are tested."""
        own = self._own
        claim = self.claim(camera, alignment, needed, own.fingerprint)
        stated = tuple(finding.metadata for finding in own.used_findings)
        raised = challenge(
            replace(claim, grey=lambda: None, digests=own.references, metadata=stated)
        )
        if any(objection.stands for objection in raised):
            return raised
        seen = alignment.transform.onto_probe(claim.fingerprint, own.shape)
        whole = slice(0, own.shape[0]), slice(0, own.shape[1])
        back = Claim(own, seen, whole, claim.side, needed, digests=camera.references)
        return raised + tuple(each for each in challenge(back) if each.stands)

    def obstacle(self, camera: Camera) -> Obstacle | None:
        own, look = self._own, self.inquiry.best.get(camera)
        missing = "No common pattern was found, but"
        if not look or sorted(own.shape) != sorted(camera.shape):
            return Obstacle("other_size", f"{missing} they differ in size.")
        if "shared" in (own.uniqueness, camera.uniqueness):
            return Obstacle("mode_dependent", f"{missing} one has a pattern that varies by mode.")
        if any(finding.is_clip for finding in own.used_findings + camera.used_findings):
            return Obstacle("enrolled_from_clips", f"{missing} one was enrolled from clips.")
        pixels = look.alignment.pixels
        least = POLICY.retention * math.sqrt(
            own.quality * camera.quality * pixels * self.inquiry.effort
        )
        calibration = camera.extractor.calibration
        if least < calibration.needed_score(self.inquiry.rate, pixels, look.hypotheses):
            return Obstacle("weak_fingerprint", f"{missing} they are too weak to be sure of one.")
        return None

    def _any_scale_steps(self, probe: Shape, sensor: Shape) -> list[steps.Step]:
        return [] if sorted(probe) == sorted(sensor) else steps.any_scale_steps(probe, sensor)
