"""Searching a photo for the patterns of some cameras."""

import math
from collections.abc import Callable

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Obstacle
from spn.forensics.identifying.exclusion import Condition
from spn.forensics.identifying.inquiry import Inquiry, Look, Plan
from spn.forensics.identifying.probe import SEARCH_ENDED, Probe
from spn.forensics.inputs import check_size, size_text
from spn.media.images import Photo
from spn.search import steps
from spn.search.geometry import Shape
from spn.search.placing import local_steps, unmirrored_frames
from spn.search.steps import Alignment

NOT_SEARCHED = "Perspective changes, and turns of over 5 degrees, were not searched."
SHARED_EFFORT = (
    "Among so many cameras, crops and edits are searched less finely; "
    "ask about fewer, or use the full search."
)


class PhotoProbe(Probe):
    """It goes through each extractor at most once, and only if a camera can be tried."""

    def __init__(self, photo: Photo, inquiry: Inquiry) -> None:
        check_size(photo)
        self.pixels, self.sha256, self.shape = photo.pixels, photo.sha256, photo.shape
        self.metadata, self.damage, self.inquiry = photo.metadata, photo.damage, inquiry
        self._condition = Condition(photo)
        self._residuals: dict[str, np.ndarray] = {}

    def search(self) -> None:
        if self.inquiry.search == "none":
            self._run(steps.stored_grid_steps)
            return
        self.search_whole_frame()
        self._run(steps.zoom_steps)
        self._run(self._wider_steps)
        self.refine()

    def search_whole_frame(self) -> None:
        """Take the first, cheap steps of `search`, which assume that the photo was not cropped."""
        self._run(lambda *shapes: steps.whole_frame_steps(*shapes)[:1], again=lambda look: True)
        # A misplaced part looks like one that lacks the pattern, so aligning may answer for it.
        self._run(local_steps, again=self._lacks_a_part)
        # A photo of the sensor's own shape is far more often bent than upside down or mirrored.
        self._run(lambda *shapes: steps.whole_frame_steps(*shapes)[1:], again=lambda look: True)

    def residual(self, camera: Camera) -> np.ndarray:
        if (key := camera.extractor.identity) not in self._residuals:
            self._residuals[key] = camera.extractor.probe(self.pixels)
        return self._residuals[key]

    def obstacle(self, camera: Camera) -> Obstacle | None:
        if self.damage:
            return Obstacle("damaged", f"The file is damaged: {self.damage}.")
        if not self.inquiry.undecided:
            return SEARCH_ENDED
        look, is_searched = self.inquiry.best.get(camera), self.inquiry.search != "none"
        if look is None or sorted(self.shape) != sorted(camera.shape):
            sizes = f"It is {size_text(self.shape)} and {camera.name} is {size_text(camera.shape)}"
            if not is_searched:
                reason = (
                    f"{sizes}; it may have been turned, cropped or resized, which was not searched."
                )
                return Obstacle("not_searched", reason)
            reason = f"{sizes}; no crop or scale shows the pattern, but resizing can erase it."
            shared = f" {SHARED_EFFORT}" * (self.inquiry.effort < 1)
            return Obstacle("other_size", f"{reason} {NOT_SEARCHED}{shared}")
        question = camera, look.hypotheses, self.inquiry.rate
        obstacle = self._condition.obstacle(*question)
        # A composite of n cameras keeps 1 / sqrt(n) of the score, and a coarser sweep no less.
        if not obstacle and self._condition.obstacle(*question, math.sqrt(self.inquiry.effort)):
            reason = f"The pattern of {camera.name} was not found. {SHARED_EFFORT}"
            return Obstacle("not_searched", reason)
        if obstacle or is_searched:
            return obstacle
        reason = f"The pattern of {camera.name} is not on the stored grid; no other was searched."
        return Obstacle("not_searched", reason)

    @staticmethod
    def _lacks_a_part(look: Look) -> bool:
        return look.objections[-1].code in ("one_region", "few_references")

    def _run(self, plan: Plan, *, again: Callable[[Look], bool] | None = None) -> None:
        self.inquiry.run(plan, self.shape, self.residual, self.challenge, again=again)

    def _wider_steps(self, probe: Shape, sensor: Shape) -> list[steps.Step]:
        edits = steps.edit_steps(probe, sensor)
        if self.inquiry.search == "auto" and sorted(probe) == sorted(sensor):
            return edits
        return steps.crop_steps(probe, sensor) + edits + steps.any_scale_steps(probe, sensor)

    def _may_refine(self, camera: Camera, alignment: Alignment) -> bool:
        tried = unmirrored_frames(self.shape, camera.shape)
        return not alignment.warp and alignment.transform not in tried
