"""An epoch's patches, held on the training device so that a step copies nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from spn.networks.base import as_levels

Sample = tuple[np.ndarray, np.ndarray]  # Integer pixels, grey or RGB, and their (H, W) target.


class Batch(NamedTuple):
    """One step's patches.

    Attributes:
        pixels: (N, H, W, 3) float32 levels from 0 to 255.
        target: (N, H, W) values of about unit variance.
    """

    pixels: torch.Tensor
    target: torch.Tensor

    @classmethod
    def of(cls, pixels: Sequence[np.ndarray], target: Sequence[np.ndarray] | np.ndarray) -> "Batch":
        return cls(
            *(torch.from_numpy(np.array(part, np.float32, order="C")) for part in (pixels, target))
        )


class Batches:
    """Iterates over the samples in order, `size` at a time."""

    def __init__(self, samples: Sequence[Sample], size: int, device: torch.device) -> None:
        # 8-bit colour is only converted to float at its step, which takes a quarter of the memory.
        pixels = [p if p.dtype == np.uint8 and p.ndim == 3 else as_levels(p) for p, _ in samples]
        self._pixels, self._targets = (
            torch.from_numpy(np.array(part, order="C")).to(device).split(size)
            for part in (pixels, [target for _, target in samples])
        )

    def __len__(self) -> int:
        return len(self._pixels)

    def __iter__(self) -> Iterator[Batch]:
        for pixels, target in zip(self._pixels, self._targets, strict=True):
            yield Batch(pixels.float(), target.float())
