"""The base of all DataModules: splits, validation sets, and dividing batches among devices."""

from collections.abc import Sequence

import numpy as np
import pytorch_lightning as pl
import torch

from spn.datasets.devices import Study
from spn.datasets.splits import Split, split_devices
from spn.errors import InputError
from spn.forensics.extractors import wavelet_calibration
from spn.prnu.calibration import Calibration
from spn.training.batches import Batches, Sample
from spn.training.validation import ValidationSet, validation_set


class ExtractorData(pl.LightningDataModule):
    """The base class of the data that an extractor is trained on.

    It splits each camera's photos and prepares the validation. A subclass supplies
    `train_dataloader`. It sets the attribute `camera` to a name if the network is to serve only
    the study's camera of interest, and leaves it None if the network serves any camera.

    Args:
        study: The cameras.
        seed: Seeds the patches of each epoch.
        split_seed: Seeds the split of the photos. It is separate from `seed`, so that all runs of
            a sweep have the same test photos.
        limit_photos: The most photos of one camera in each role, or None for all.
        validation_side: The side of the central window that is validated, in pixels.
        validation_photos: The most right-camera photos that a camera is validated on, and also
            the most wrong-camera ones.

    Examples:
        >>> class Noise(ExtractorData):
        ...     def train_dataloader(self):
        ...         rng = self.epoch_rng()
        ...         patches = rng.integers(120, 137, (16, 40, 40), np.uint8)
        ...         samples = [(patch, (patch - np.float32(128)) / 5) for patch in patches]
        ...         return self.in_batches(samples, 8, rng)
        >>> own, other = (simulated_device(f"{n}", [n], (96, 128), 3, 4) for n in range(2))
        >>> data = Noise(Study(own, [other]), 0, 0, None, validation_side=64, validation_photos=1)
        >>> len(data.train_dataloader())
        2
    """

    camera: str | None = None
    method: str | None = None  # What evaluations call the network, if not by its kind.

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
        self.validation_sets: list[ValidationSet] = [
            validation_set(own, self.others(own), validation_side, validation_photos)
            for own in self.enrolled
        ]

    @property
    def enrolled(self) -> list[Split]:
        """The cameras whose fingerprints the network is judged against."""
        return self.splits[:1] if self.camera else self.splits

    @property
    def surveyed(self) -> list[Split]:
        """The cameras on which the network is calibrated."""
        return self.splits

    @property
    def least_caution(self) -> Calibration:
        """The calibration that the network's own may exceed in caution, but not fall short of."""
        return wavelet_calibration()

    def seen(self) -> set[str]:
        """The digests of all photos used for training or validation, which evaluations avoid."""
        shots = [shot for split in self.splits for shot in split.validation]
        shots += [shot for split in self.enrolled for shot in split.fingerprint + split.training]
        return {shot.sha256 for shot in shots}

    def others(self, own: Split) -> list[Split]:
        return [split for split in self.splits if split is not own]

    def epoch_rng(self) -> np.random.Generator:
        """Make the random generator from which this epoch's patches must be drawn.

        Returns:
            A generator that depends only on the seed and the epoch, so that a resumed run draws
                what an unbroken one would.
        """
        return np.random.default_rng([self.seed, self.trainer.current_epoch if self.trainer else 0])

    def in_batches(self, samples: Sequence[Sample], size: int, rng: np.random.Generator) -> Batches:
        """Shuffle an epoch's samples, and move this process's share to its device.

        Args:
            samples: Pairs of a patch and its (H, W) float32 target. A patch is grey or RGB, and
                uint8 or uint16. Every process must pass the same list.
            size: The samples in one step, counted over all processes.
            rng: The generator from `epoch_rng`.

        Returns:
            What `train_dataloader` must return. A last, smaller batch is left out, because a
                compiled step takes only one shape.

        Raises:
            InputError: The batch or the samples cannot be split evenly between the devices.
        """
        rank, ranks, device = 0, 1, torch.device("cpu")
        if trainer := self.trainer:
            rank, ranks = trainer.global_rank, trainer.world_size
            device = trainer.strategy.root_device
        if size % ranks:
            raise InputError(f"a batch of {size} cannot be split evenly between {ranks} devices")
        size = min(size, len(samples) // ranks * ranks)
        if not size:
            raise InputError(f"{len(samples)} patches are too few for {ranks} devices")
        order = rng.permutation(len(samples))[rank : len(samples) // size * size : ranks]
        return Batches([samples[index] for index in order], size // ranks, device)

    def val_dataloader(self) -> range:
        # A single dummy step. The module reads `validation_sets` itself, since Lightning would move
        # a real batch to the device.
        return range(1)
