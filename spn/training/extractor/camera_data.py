"""Training data for one camera: patches of its photos, against its wavelet fingerprint."""

from functools import cached_property
from typing import Any

import numpy as np

from spn.datasets.devices import Study
from spn.datasets.fingerprints import wavelet_camera
from spn.errors import InputError
from spn.evaluation.methods import photos_seen
from spn.forensics.extractors import load_extractor
from spn.media.images import read_pixels
from spn.prnu.cleanup import remove_periodic
from spn.training.batches import Batches
from spn.training.data import ExtractorData
from spn.training.extractor.patches import draw_corners


class CameraData(ExtractorData):
    """The sampling of the SPN-CNN paper, section IV-A.

    Args:
        patch: Side of a patch.
        patches_per_photo: Random draws from each photo in each epoch.
        align: Patches start at multiples of this. With 8, they stay aligned with the JPEG grid.
        cache_dir: Where fingerprints are kept; by default the user's cache folder.
        teacher: An extractor whose residuals replace the fingerprint as the target. A photo
            shows only a few percent of the fingerprint, so a teacher is far quicker to learn from.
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
        teacher: str | None = None,
        **common: Any,
    ) -> None:
        self.camera = study.device.name
        super().__init__(study, **common)
        if min(self.splits[0].shape) < patch:
            raise InputError(f"the photos of {self.camera} are smaller than a patch of {patch}")
        self.batch_size, self.patch, self.draws = batch_size, patch, patches_per_photo
        self.align, self.cache_dir, self.teacher = align, cache_dir, teacher

    def seen(self) -> set[str]:
        teacher = {"teacher": load_extractor(self.teacher)} if self.teacher else {}
        return super().seen() | photos_seen(teacher)

    @cached_property
    def photos(self) -> list[np.ndarray]:
        return [read_pixels(shot.image) for shot in self.splits[0].training]

    @cached_property
    def target(self) -> np.ndarray:
        """The fingerprint at unit variance. Correlation does not depend on its scale."""
        fingerprint = wavelet_camera(self.splits[0].fingerprint, self.cache_dir).fingerprint
        if not fingerprint.any():
            raise InputError(f"the flat fields of {self.camera} hold no noise to learn from")
        # Periodic patterns are removed, or the network would learn to output them for any JPEG.
        fingerprint = remove_periodic(fingerprint)
        return fingerprint / fingerprint.std()

    @cached_property
    def targets(self) -> list[np.ndarray]:
        """The target of each of `photos`: the fingerprint, or the teacher's residual."""
        if self.teacher is None:
            return [self.target] * len(self.photos)
        residuals = map(load_extractor(self.teacher).probe, self.photos)
        return [(residual / (residual.std() or 1)).astype(np.float16) for residual in residuals]

    def train_dataloader(self) -> Batches:
        rng, side = self.epoch_rng(), self.patch
        samples = [
            (photo[window], target[window])
            for photo, target in zip(self.photos, self.targets, strict=True)
            for top, left in draw_corners(photo, side, self.draws, self.align, rng).tolist()
            for window in [np.s_[top : top + side, left : left + side]]
        ]
        if not samples:
            raise InputError(f"the training photos of {self.camera} are saturated throughout")
        return self.in_batches(samples, self.batch_size, rng)
