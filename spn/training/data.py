"""The base of all DataModules: splits, validation sets, and dividing batches among devices."""

from collections.abc import Sequence

import numpy as np
import pytorch_lightning as pl
import torch

from spn.datasets.devices import Study
from spn.datasets.splits import Split, split_devices
from spn.errors import InputError
from spn.training.batches import Batches, Sample
from spn.training.validation import ValidationSet, validation_set


class ExtractorData(pl.LightningDataModule):
    """The data on which an extractor network is trained and validated.

    Subclasses supply `train_dataloader`, and set `camera` if the network serves only one.

    Args:
        study: The cameras.
        seed: Seeds the patches of each epoch.
        split_seed: Seeds the split. It is separate so that all runs of a sweep share their test
            photos.
        limit_photos: The most photos of one camera in each role.
        validation_side: Side of the central window that is validated.
        validation_photos: The most right-camera photos in a validation set, and the most wrong
            ones.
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

    def seen(self) -> set[str]:
        """The digests of all photos used for training or validation, which evaluations avoid."""
        shots = [shot for split in self.splits for shot in split.validation]
        shots += [shot for split in self.enrolled for shot in split.fingerprint + split.training]
        return {shot.sha256 for shot in shots}

    def others(self, own: Split) -> list[Split]:
        return [split for split in self.splits if split is not own]

    def epoch_rng(self) -> np.random.Generator:
        """A generator seeded by the epoch, so that a resumed run draws the same patches."""
        return np.random.default_rng([self.seed, self.trainer.current_epoch if self.trainer else 0])

    def in_batches(self, samples: Sequence[Sample], size: int, rng: np.random.Generator) -> Batches:
        """This process's share of the shuffled samples, which every process must list alike.

        `size` counts all processes, so their number does not change the steps. A last, smaller
        batch is left out, because a compiled step takes one shape.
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
