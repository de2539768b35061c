"""Running a network over a photo of any size in bounded memory."""

import functools
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from spn.networks.base import Network, as_levels, best_device, has_fast_bfloat16
from spn.networks.precision import exact_float32

TILE = {"cpu": 768, "cuda": 2048}

Span = tuple[slice, slice]


class TiledNetwork:
    """A network prepared for inference, on a GPU if there is one.

    Args:
        network: Left as it is; a copy is run.
        reduced_precision: Allow bfloat16 where the hardware has it. `SPN_FLOAT32=1` forbids it.
        tile: Largest side of a tile without its margin.
    """

    def __init__(
        self, network: Network, *, reduced_precision: bool, tile: int | None = None
    ) -> None:
        self.device = best_device()
        self.bfloat16 = (
            reduced_precision
            and has_fast_bfloat16(self.device)
            and os.environ.get("SPN_FLOAT32") != "1"
        )
        self.network = network.for_inference().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.tile = tile or TILE[self.device.type]
        # Once it has freed a block this large, glibc reuses the tiles' buffers: fewer page faults.
        np.empty(32_000_000, np.uint8)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """(H, W) or (H, W, 3) integer pixels to an (H, W) float32 residual."""
        residual = np.empty(pixels.shape[:2], np.float32)
        tiles = list(product(*map(self._spans, residual.shape)))
        threads = min(torch.get_num_threads(), len(tiles)) if self.device.type == "cpu" else 1
        fill = functools.partial(self._fill, pixels, residual)
        with exact_float32:
            if threads == 1:
                list(map(fill, tiles))
            else:
                # Threads that share a tile wait for each other after every layer, and OpenMP waits
                # by spinning, which starves other processes. So each thread takes whole tiles.
                with ThreadPoolExecutor(threads, initializer=_work_alone) as pool:
                    list(pool.map(fill, tiles))
        return residual

    def _fill(self, pixels: np.ndarray, residual: np.ndarray, tile: tuple[Span, ...]) -> None:
        (rows, wide_rows), (columns, wide_columns) = tile
        with (
            torch.inference_mode(),
            torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16),
        ):
            output = self.network(self._as_batch(pixels[wide_rows, wide_columns]))[0]
        top, left = rows.start - wide_rows.start, columns.start - wide_columns.start
        kept = residual[rows, columns]
        kept[:] = output[top : top + len(kept), left : left + kept.shape[1]].cpu().numpy()

    def _spans(self, side: int) -> Iterator[Span]:
        """Even pieces of one side, each without and with the margin that is thrown away."""
        stride, margin = self.network.stride, self.network.margin
        count, steps = -(-side // self.tile), -(-side // stride)
        for start, stop in pairwise(steps * piece // count * stride for piece in range(count + 1)):
            yield slice(start, stop), slice(max(start - margin, 0), stop + margin)

    def _as_batch(self, pixels: np.ndarray) -> torch.Tensor:
        levels = as_levels(pixels)
        missing = [(0, -side % self.network.stride) for side in pixels.shape[:2]]
        if np.any(missing):
            levels = np.pad(levels, [*missing, (0, 0)], "symmetric")
        return torch.from_numpy(levels).to(self.device)[None]


def _work_alone() -> None:
    """Keep this thread's layers on one core. `torch.set_num_threads` would affect other threads."""
    torch.get_num_threads()  # PyTorch sets a thread's limit on first use, which would undo ours.
    _openmp().limit(limits=1)


@functools.cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
