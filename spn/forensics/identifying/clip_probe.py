"""Searching a clip for the patterns of some cameras."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.clip_reference import MOST_FRAMES, frame_budget, weighted_residual
from spn.forensics.extractors import identity
from spn.forensics.identifying.inquiry import SUSPICION_RATE, Inquiry, Plan
from spn.forensics.identifying.probe import Probe
from spn.forensics.identifying.stabilized import FrameSet, Kept, Registration, register
from spn.forensics.identifying.verdicts import Candidate, ClipSummary, Identification, Verdict
from spn.forensics.inputs import MIN_SIDE, too_small
from spn.media.video import Clip, Frame
from spn.parallel import prefetched
from spn.prnu.cleanup import remove_periodic, remove_still_scene
from spn.prnu.correlation import pce
from spn.prnu.fingerprint import Extractor
from spn.search import steps
from spn.search.geometry import Shape

LOOKS = (4, 16, 64)  # Frames after which the sum is searched, besides after the last.
KEPT_FRAMES = 12  # The best ones, for registering one by one.


class FrameSum:
    """The numerator of the maximum-likelihood estimate, which is what a known pattern is tested on.

    It keeps a copy whenever the count doubles or it is looked at: about ten planes at most.
    """

    def __init__(self, extractor: Extractor, shape: Shape) -> None:
        self.count, self._extractor = 0, extractor
        self._total = np.zeros(shape, np.float32)
        self._earlier: dict[int, np.ndarray] = {}

    def add(self, frame: Frame) -> tuple[float, np.ndarray]:
        """Returns the frame's weight and weighted residual."""
        weight, residual = weighted_residual(self._extractor, frame)
        self._total += residual
        self.count += 1
        if self.count.bit_count() == 1:
            self.residual(self.count)
        return weight, residual

    def residual(self, count: int) -> np.ndarray:
        """After a power of two, or after the last frame. A codec's patterns add up too."""
        if count not in self._earlier:
            self._earlier[count] = remove_still_scene(remove_periodic(self._total))
        return self._earlier[count]

    def history(self, count: int) -> Iterator[tuple[int, np.ndarray]]:
        return ((n, self.residual(n)) for n in sorted({*self._earlier, count}) if n <= count)


class ClipProbe(Probe):
    """Sums frames until a camera matches. If none does, the best frames are registered singly."""

    def __init__(self, clip: Clip, inquiry: Inquiry) -> None:
        if min(clip.shape) < MIN_SIDE:
            raise InputError(too_small(str(clip.path), clip.shape))
        self.pixels, self.sha256, self.inquiry = clip.first.pixels, clip.sha256, inquiry
        self._clip = clip
        self._most = MOST_FRAMES if inquiry.search == "full" else frame_budget(clip.shape)
        self._sums: dict[str, FrameSum] = {}
        # By name, so that the camera's classical twin is measured on the same frames.
        self._counts: dict[str, int] = {}
        self._registrations: dict[str, Registration] = {}
        self._best = FrameSet(self._sum_frames())
        self._frames_read = clip.frames_read
        undecided = [] if inquiry.search == "none" else inquiry.undecided
        for done, camera in enumerate(undecided, 1):
            if inquiry.undecided and (found := register(self._best, camera, inquiry)):
                self._registrations[camera.name] = found
            inquiry.progress(done, len(undecided))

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
        """Returns the most promising frames, best first."""
        extractors = {identity(c.extractor): c.extractor for c in self.inquiry.cameras}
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
            best = heapq.nlargest(KEPT_FRAMES, [*best, (weight, -self._count, (frame, known))])
        self._look(thorough=True)
        return [kept for *_, kept in best]

    def _look(self, *, thorough: bool) -> None:
        plans: list[Plan] = [steps.same_size_steps, steps.single_scale_steps]
        if self.inquiry.search == "none":
            plans = [steps.stored_grid_steps]
        elif thorough:
            plans.append(steps.any_scale_steps)

        def so_far(camera: Camera) -> np.ndarray:
            return self._sums[identity(camera.extractor)].residual(self._count)

        # A placement from an earlier look is the likeliest of all, and still pays for that search.
        for camera in self.inquiry.undecided:
            if earlier := self.inquiry.evidence.get(camera):
                transform, *_, placements = earlier.alignment
                again = steps.measure(so_far(camera), camera.fingerprint, transform, placements)
                if self.inquiry.add(camera, again, replaces=earlier.false_alarm > SUSPICION_RATE):
                    self._counts[camera.name] = self._count
        for plan in plans:
            for camera in self.inquiry.run(plan, self._clip.shape, so_far):
                self._counts[camera.name] = self._count

    def _sum_for(self, camera: Camera) -> FrameSum:
        if (key := identity(camera.extractor)) not in self._sums:
            self._sums[key] = FrameSum(camera.extractor, self._clip.shape)
            for frame in islice(self._clip.frames(self._most), self._count):
                self._sums[key].add(frame)
        return self._sums[key]

    def _measured(self, camera: Camera, candidate: Candidate) -> Candidate:
        assert candidate.transform
        if registration := self._registrations.get(camera.name):
            sums = self._best.sums(camera.extractor, registration)
        else:
            sums = self._sum_for(camera).history(self._counts[camera.name])
        overlap = candidate.transform.overlap
        curve = tuple((n, pce(*overlap(total, camera.fingerprint))) for n, total in sums)
        return replace(candidate, pce=curve[-1][1], curve=curve)

    def _without_trace(self, camera: Camera) -> tuple[Verdict, str]:
        # Stabilization can hide any pattern, and cannot be ruled out, so a clip excludes no camera.
        if not self.inquiry.undecided:
            return "inconclusive", "The search ended when another camera matched."
        return (
            "inconclusive",
            f"It could not be registered to the pattern of {camera.name}: it is from another "
            "camera, or too compressed, or stabilized beyond the search.",
        )
