"""Training data for the SPN-CNN paper's other baseline, a denoiser of Gaussian noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spn.datasets.devices import Study
from spn.errors import InputError
from spn.prnu.grey import to_grey
from spn.training.batches import Batches, Sample
from spn.training.data import ExtractorData
from spn.training.extractor.planted_data import gather_scenes


class GaussianData(ExtractorData):
    """Grey patches with white noise, which is the target (Zhang et al. 2017).

    Args:
        scenes: Photos or folders that supply content; by default those that scikit-image ships.
        sigma: Deviation of the noise, in grey levels.
        patches: Fresh patches in each epoch.
        **common: As for `ExtractorData`.
    """

    # With a `camera` set, references go through the wavelet filter, as in the paper, and only
    # probes go through the network.
    camera = "any camera"
    method = "dncnn"

    def __init__(
        self,
        study: Study,
        batch_size: int,
        patch: int,
        scenes: Sequence[str],
        sigma: float,
        patches: int,
        **common: Any,
    ) -> None:
        super().__init__(study, **common)
        self.batch_size, self.patch, self.sigma, self.patches = batch_size, patch, sigma, patches
        self.scenes = [to_grey(scene) for scene in gather_scenes(scenes, [], 0)]
        if min(min(scene.shape) for scene in self.scenes) < patch:
            raise InputError(f"a photo in data.scenes is smaller than a patch of {patch}")

    def train_dataloader(self) -> Batches:
        rng = self.epoch_rng()
        samples = [self._sample(rng) for _ in range(self.patches)]
        return self.in_batches(samples, self.batch_size, rng)

    def _sample(self, rng: np.random.Generator) -> Sample:
        scene, side = self.scenes[int(rng.integers(len(self.scenes)))], self.patch
        top, left, turn = rng.integers([*(length - side + 1 for length in scene.shape), 4])
        clean = np.rot90(scene[top : top + side, left : left + side], turn)
        noise = rng.standard_normal(clean.shape, np.float32)
        # 16 bits, because the published recipe does not round its noisy patches.
        return np.rint((clean + self.sigma * noise).clip(0, 255) * 257).astype(np.uint16), noise
