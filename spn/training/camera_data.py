"""Training data for one camera: patches of its photos, against its wavelet fingerprint."""

from functools import cached_property
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from spn.datasets.devices import Study
from spn.datasets.fingerprints import wavelet_camera
from spn.errors import InputError
from spn.media.images import read_pixels
from spn.training.data import Batch, ExtractorData, as_levels
from spn.training.patches import cut, draw_corners


class CameraData(ExtractorData):
    """The sampling of the SPN-CNN paper, section IV-A.

    Args:
        patch: Side of a patch.
        patches_per_photo: Random draws from each photo in each epoch.
        align: Corners are multiples of this. 8 keeps the JPEG grid for a network that uses it.
        cache_dir: Where fingerprints are kept; by default the user's cache folder.
        **common: As for `ExtractorData`.
    """

    def __init__(
        self,
        study: Study,
        batch_size: int,
        patch: int,
        patches_per_photo: int,
        align: int,
        cache_dir: str | None,
        **common: Any,
    ) -> None:
        self.camera = study.device.name
        super().__init__(study, **common)
        if min(self.splits[0].shape) < patch:
            raise InputError(f"the photos of {self.camera} are smaller than a patch of {patch}")
        self.batch_size, self.patch, self.draws = batch_size, patch, patches_per_photo
        self.align, self.cache_dir = align, cache_dir

    @cached_property
    def photos(self) -> list[np.ndarray]:
        return [read_pixels(shot.image) for shot in self.splits[0].training]

    @cached_property
    def target(self) -> np.ndarray:
        """The fingerprint at unit variance. Correlation does not depend on its scale."""
        fingerprint = wavelet_camera(self.splits[0].fingerprint, self.cache_dir).fingerprint
        if not fingerprint.any():
            raise InputError(f"the flat fields of {self.camera} hold no noise to learn from")
        return fingerprint / fingerprint.std()

    def train_dataloader(self) -> DataLoader:
        rng = self.epoch_rng()
        places = [
            (number, top, left)
            for number, photo in enumerate(self.photos)
            for top, left in draw_corners(photo, self.patch, self.draws, self.align, rng).tolist()
        ]
        if not places:
            raise InputError(f"the training photos of {self.camera} are saturated throughout")
        shuffled = rng.permutation(places).tolist()
        return DataLoader(shuffled, self.batch_size, collate_fn=self._collate)

    def _collate(self, places: list[list[int]]) -> Batch:
        side = self.patch
        pixels = [
            as_levels(self.photos[n][top : top + side, left : left + side])
            for n, top, left in places
        ]
        target = cut(self.target, [place[1:] for place in places], side)
        return Batch.of(pixels, target)
