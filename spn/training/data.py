"""What every DataModule here shares: recorded splits, validation trials, and batches by index."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from spn.datasets.devices import Study
from spn.datasets.splits import Split, split_devices
from spn.prnu.grey import level_scale
from spn.training.trials import Trial, validation_trial


class Batch(NamedTuple):
    """(N, H, W, 3) float32 levels in 0..255, and (N, H, W) targets of about unit variance."""

    pixels: torch.Tensor
    target: torch.Tensor

    @classmethod
    def of(cls, pixels: Sequence[np.ndarray], target: Sequence[np.ndarray] | np.ndarray) -> "Batch":
        return cls(
            *(torch.from_numpy(np.array(part, np.float32, order="C")) for part in (pixels, target))
        )


def as_levels(pixels: np.ndarray) -> np.ndarray:
    """An (H, W) or (H, W, 3) integer patch as the float32 RGB that networks take."""
    levels = np.multiply(np.atleast_3d(pixels), level_scale(pixels), dtype=np.float32)
    return np.broadcast_to(levels, (*pixels.shape[:2], 3))


class ExtractorData(pl.LightningDataModule):
    """Subclasses supply `train_dataloader`, and say whether the network serves one camera.

    Args:
        study: The cameras.
        seed: Seeds the patches of each epoch.
        split_seed: Seeds the split. Apart from `seed`, so that a sweep shares its test photos.
        limit_photos: Most photos of one camera in each role.
        validation_side: Side of the central window that is validated.
        validation_photos: Most right-camera photos in a trial, and most wrong-camera ones.
    """

    camera: str | None = None

    def __init__(
        self,
        study: Study,
        seed: int,
        split_seed: int,
        limit_photos: int | None,
        validation_side: int,
        validation_photos: int,
    ) -> None:
        super().__init__()
        self.seed = seed
        self.splits = split_devices(study.devices, split_seed, limit_photos)
        self.trials: list[Trial] = [
            validation_trial(own, self.others(own), validation_side, validation_photos)
            for own in self.enrolled
        ]

    @property
    def enrolled(self) -> list[Split]:
        """The cameras whose fingerprints the network is judged against."""
        return self.splits[:1] if self.camera else self.splits

    def others(self, own: Split) -> list[Split]:
        return [split for split in self.splits if split is not own]

    def epoch_rng(self) -> np.random.Generator:
        """Depends on the epoch alone, so that a resumed run draws what an unbroken one would."""
        return np.random.default_rng([self.seed, self.trainer.current_epoch if self.trainer else 0])

    def val_dataloader(self) -> DataLoader:
        # Indices, since Lightning would try to move a whole trial to the device.
        return DataLoader(range(len(self.trials)), batch_size=None)  # type: ignore[arg-type]
