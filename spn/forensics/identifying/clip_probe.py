"""Searching a clip for the patterns of some cameras."""

import functools
import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.clip_reference import MOST_FRAMES, SAMPLES, frame_budget
from spn.forensics.decision import Objection, Obstacle
from spn.forensics.identifying.frame_sum import FrameSum
from spn.forensics.identifying.inquiry import Inquiry, Plan
from spn.forensics.identifying.probe import SEARCH_ENDED, Probe
from spn.forensics.identifying.stabilized import (
    FrameSet,
    Kept,
    Registration,
    bent_steps,
    registrations,
)
from spn.forensics.identifying.verdicts import Candidate, ClipSummary, Identification
from spn.forensics.inputs import MIN_SIDE, too_small
from spn.forensics.objections import challenge
from spn.media.video import Clip
from spn.parallel import prefetched
from spn.prnu.correlation import WIDE_BLOCK, block_score, pce
from spn.search import steps
from spn.search.placing import evenly_weighted, local_steps, measure_locally, paired
from spn.search.steps import Alignment

LOOKS = (4, 16, 64)  # The sum is searched after this many frames, and after the last.
KEPT_FRAMES = 12  # This many of the best frames are kept, to be registered one by one.


class ClipProbe(Probe):
    """Sums frames until a camera matches. If none does, the best frames are registered singly."""

    def __init__(self, clip: Clip, inquiry: Inquiry) -> None:
        if min(clip.shape) < MIN_SIDE:
            raise InputError(too_small(str(clip.path), clip.shape))
        self.pixels, self.sha256, self.inquiry = clip.first.pixels, clip.sha256, inquiry
        self._clip = clip
        self._most = MOST_FRAMES if inquiry.search == "full" else frame_budget(clip.shape)
        self._sums: dict[str, FrameSum] = {}
        # The keys are names, so that a camera's classical twin is measured on the same frames.
        self._counts: dict[str, int] = {}
        self._registrations: dict[str, Registration] = {}
        self._pictures = [self.pixels]

    def search(self) -> None:
        inquiry = self.inquiry
        self._best = FrameSet(self._sum_frames())
        self._frames_read = self._clip.frames_read
        if inquiry.search == "none":
            return
        unplaced = inquiry.unplaced
        for done, camera in enumerate(unplaced, 1):
            self._register(camera)
            inquiry.progress(done, len(unplaced))
        self.refine()

    @property
    def pictures(self) -> Sequence[np.ndarray]:
        return self._pictures

    def challenge(
        self, camera: Camera, alignment: Alignment, needed: float
    ) -> tuple[Objection, ...]:
        if registration := self._registrations.get(camera.name):
            return self._challenge_registered(registration, camera, alignment, needed)
        return self._challenge_sum(self._counts[camera.name], camera, alignment, needed)

    def residual(self, camera: Camera) -> np.ndarray:
        if registration := self._registrations.get(camera.name):
            *_, (_, total) = self._best.sums(camera.extractor, registration)
            return total
        return self._sum_for(camera).residual(self._counts[camera.name])

    def identification(self) -> Identification:
        result, clip = super().identification(), self._clip
        name = result.candidates[0].camera
        registration = self._registrations.get(name)
        used = len(registration) if registration else self._counts.get(name, self._count)
        summary = ClipSummary(
            clip.length, self._frames_read, used, bool(registration), clip.damaged
        )
        if clip.damaged:
            note = f"The file is damaged; {self._frames_read} frames were read."
            result = replace(result, reason=f"{result.reason} {note}")
        return replace(result, clip=summary)

    def _sum_frames(self) -> list[Kept]:
        """Search the growing sum, and return the best frames unless a camera has matched."""
        extractors = {c.extractor.identity: c.extractor for c in self.inquiry.cameras}
        self._sums = {key: FrameSum(own, self._clip.shape) for key, own in extractors.items()}
        best: list[tuple[float, int, Kept]] = []
        self._count, all_intra = 0, True
        for frame in prefetched(self._clip.frames(self._most)):
            # Predicted frames can dilute the sum, so the I-frames get a look of their own.
            intra_end = all_intra and not frame.is_intra and self._count > 0
            if intra_end or self._count in LOOKS:
                self._look(thorough=intra_end or (all_intra and self._count == LOOKS[0]))
                if not self.inquiry.undecided:
                    return []
            added = {key: total.add(frame) for key, total in self._sums.items()}
            (weight, _), *_ = added.values()
            known = {key: residual for key, (_, residual) in added.items()}
            self._count, all_intra = self._count + 1, all_intra and frame.is_intra
            if weight or not best:
                best = heapq.nlargest(KEPT_FRAMES, [*best, (weight, -self._count, (frame, known))])
            if 1 < self._count <= SAMPLES:  # Key frames come first, so these span the clip.
                self._pictures.append(frame.pixels)
        self._look(thorough=True)
        return [kept for *_, kept in best]

    def _look(self, *, thorough: bool) -> None:
        """Search the sum so far. A thorough look also tries a local warp and every scale."""
        plans: list[Plan] = [steps.whole_frame_steps, steps.zoom_steps, steps.crop_steps]
        if self.inquiry.search == "none":
            plans = [steps.stored_grid_steps]
        elif thorough:
            plans += [local_steps, steps.any_scale_steps, bent_steps]
        inquiry, challenge_sum = self.inquiry, functools.partial(self._challenge_sum, self._count)

        def so_far(camera: Camera) -> np.ndarray:
            return self._sums[camera.extractor.identity].residual(self._count)

        # A placement from an earlier look is the likeliest of all, and still pays for that search.
        for camera in inquiry.undecided:
            if earlier := inquiry.best.get(camera):
                transform, *_, placements, warp = earlier.alignment
                measure = measure_locally if warp else steps.measure
                again = measure(so_far(camera), camera.fingerprint, transform, placements)
                if inquiry.add(
                    camera, again, challenge_sum, replaces=not inquiry.is_trace(earlier)
                ):
                    self._counts[camera.name] = self._count
        for plan in plans:
            for camera in inquiry.run(plan, self._clip.shape, so_far, challenge_sum):
                self._counts[camera.name] = self._count

    def _register(self, camera: Camera) -> None:
        for found, registration in registrations(self._best, camera, self.inquiry):
            challenge_frames = functools.partial(self._challenge_registered, registration)
            if self.inquiry.add(camera, found, challenge_frames):
                self._registrations[camera.name] = registration

    def _challenge_sum(
        self, count: int, camera: Camera, alignment: Alignment, needed: float
    ) -> tuple[Objection, ...]:
        total = self._sum_for(camera)
        frames = functools.partial(total.frames, count)
        return self._challenge(total.residual(count), frames, camera, alignment, needed)

    def _challenge_registered(
        self, registration: Registration, camera: Camera, alignment: Alignment, needed: float
    ) -> tuple[Objection, ...]:
        frames = functools.partial(self._best.moved, camera.extractor, registration)
        even = [(number, evenly_weighted(placed)) for number, placed in registration]
        *_, (_, total) = self._best.sums(camera.extractor, even)
        return self._challenge(total, frames, camera, alignment, needed)

    def _challenge(
        self,
        total: np.ndarray,
        frames: Callable[[], Iterable[np.ndarray]],
        camera: Camera,
        alignment: Alignment,
        needed: float,
    ) -> tuple[Objection, ...]:
        def scores() -> list[float]:
            if self._clip.length == 1:  # A single frame has no others to confirm it.
                return []
            transform, warp = alignment.transform, alignment.warp
            if warp:
                under = transform.sensor_part(camera.fingerprint, total.shape)
                parts = (transform.probe_part(frame, camera.shape) for frame in frames())
                return [block_score(warp.apply(part), under, WIDE_BLOCK) for part in parts]
            under = transform.onto_probe(camera.fingerprint, total.shape)
            return [block_score(frame, under) for frame in frames()]

        return challenge(replace(self.claim(camera, alignment, needed, total), frames=scores))

    def _sum_for(self, camera: Camera) -> FrameSum:
        if (key := camera.extractor.identity) not in self._sums:
            self._sums[key] = FrameSum(camera.extractor, self._clip.shape)
            for frame in islice(self._clip.frames(self._most), self._count):
                self._sums[key].add(frame)
                if self._sums[key].count in self._counts.values():
                    self._sums[key].residual(self._sums[key].count)
        return self._sums[key]

    def _measured(self, camera: Camera, candidate: Candidate) -> Candidate:
        assert candidate.transform
        if registration := self._registrations.get(camera.name):
            sums = self._best.sums(camera.extractor, registration)
        else:
            sums = self._sum_for(camera).history(self._counts[camera.name])
        alignment = self.inquiry.best[camera].alignment
        curve = tuple((n, pce(*paired(total, camera.fingerprint, alignment))) for n, total in sums)
        return replace(candidate, pce=curve[-1][1], curve=curve)

    def obstacle(self, camera: Camera) -> Obstacle:
        # Stabilization can hide any pattern, and cannot be ruled out, so a clip excludes no camera.
        if not self.inquiry.undecided:
            return SEARCH_ENDED
        return Obstacle(
            "not_registered",
            f"It could not be registered to the pattern of {camera.name}: it is from another "
            "camera, or too compressed, or stabilized beyond the search.",
        )
