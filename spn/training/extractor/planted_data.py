"""Training data for any camera: simulated captures whose planted noise is known exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spn.datasets.devices import Study
from spn.datasets.simulator import capture, random_phone, random_pipeline
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field, random_view, read_scene
from spn.datasets.splits import Split
from spn.media.files import list_visible_photos
from spn.training.batches import Batches, Sample
from spn.training.data import ExtractorData

MCU = 16  # Patches start on JPEG's grid, as a camera's own photos do.
SLACK = 32  # Captures exceed a patch by this, so that each use of one sees another part.


def gather_scenes(
    paths: Sequence[str], splits: Sequence[Split], per_camera: int
) -> list[np.ndarray]:
    """The photos at `paths`, or else the bundled ones, and some training photos of each camera."""
    paths = [paths] if isinstance(paths, str) else paths
    named = [read_scene(file) for file in list_visible_photos(paths)] or list(bundled_scenes())
    return named + [read_scene(shot.image) for s in splits for shot in s.training[:per_camera]]


class PlantedData(ExtractorData):
    """Every capture comes from a newly drawn camera. The study's cameras only validate.

    Args:
        patch: Side of a patch.
        scenes: Photos or folders that supply content; by default those that scikit-image ships.
        scenes_per_camera: Training photos of each of the study's cameras that are added, shrunk.
        captures: Fresh captures in each epoch.
        uses: Patches cut from each capture, each turned at random.
        flat_share: Share of the captures that are flat fields.
        simple_share: Share of the cameras that have no mosaic or processing.
        phone_share: Share of the cameras that are recent phones.
        **common: As for `ExtractorData`.
    """

    def __init__(
        self,
        study: Study,
        batch_size: int,
        patch: int,
        scenes: Sequence[str],
        scenes_per_camera: int,
        captures: int,
        uses: int,
        flat_share: float,
        simple_share: float,
        phone_share: float,
        **common: Any,
    ) -> None:
        super().__init__(study, **common)
        self.batch_size, self.patch, self.captures, self.uses = batch_size, patch, captures, uses
        self.flat_share, self.simple_share = flat_share, simple_share
        self.phone_share = phone_share
        self.scenes = gather_scenes(scenes, self.splits, scenes_per_camera)

    def train_dataloader(self) -> Batches:
        rng = self.epoch_rng()
        samples = [self._view(taken, rng) for taken in self._pool(rng) for _ in range(self.uses)]
        return self.in_batches(samples, self.batch_size, rng)

    def _pool(self, rng: np.random.Generator) -> list[Sample]:
        """The pixels and targets from which one epoch's patches are cut."""
        return [self._capture(rng, rng.random() < self.phone_share) for _ in range(self.captures)]

    def _capture(self, rng: np.random.Generator, is_phone: bool) -> Sample:
        if is_phone:
            pipeline = random_phone(rng)
        else:
            pipeline = random_pipeline(rng, simple_share=self.simple_share)
        kept = self.patch + SLACK
        side = int(kept / min(pipeline.scale, 1)) // 2 * 2 + MCU
        if rng.random() < self.flat_share:
            scene = random_flat_field((side, side), rng)
        else:
            scene = random_view(self.scenes, (side, side), rng)
        pixels, evidence = capture(scene, pipeline, rng)
        return pixels[:kept, :kept].copy(), evidence[:kept, :kept].astype(np.float16)

    def _view(self, taken: Sample, rng: np.random.Generator) -> Sample:
        row, column, turn = rng.integers([SLACK // MCU + 1] * 2 + [8]).tolist()
        parts = (plane[row * MCU :, column * MCU :][: self.patch, : self.patch] for plane in taken)
        pixels, evidence = (np.rot90(part[::-1] if turn > 3 else part, turn) for part in parts)
        return pixels, evidence
