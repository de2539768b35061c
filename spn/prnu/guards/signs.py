"""A whole residual in little over one bit a pixel: its signs, and the size of each block."""

from typing import NamedTuple

import numba
import numpy as np

from spn.parallel import over_rows
from spn.prnu.correlation import BLOCK
from spn.prnu.maps.blocks import block_means


class Signs(NamedTuple):
    """A residual reduced to its signs. Scores against it are about 0.8 of the exact ones.

    Attributes:
        bits: (8 rows, columns) uint8, one byte for each row of each block.
        sizes: (rows, columns), the mean magnitude of each block.
    """

    bits: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, residual: np.ndarray) -> "Signs":
        """Reduce a residual. Rows and columns beyond the last whole block are dropped."""
        sizes = block_means(np.abs(residual))
        whole = residual[: len(sizes) * BLOCK, : sizes.shape[1] * BLOCK]
        return cls(np.packbits(whole > 0, axis=1, bitorder="little"), sizes)

    def add_to(self, total: np.ndarray) -> None:
        """Add the reduced residual to a plane of the original's shape."""
        rows, columns = self.sizes.shape
        signs = np.unpackbits(self.bits, axis=1, bitorder="little").view(np.int8) * 2 - 1
        sizes = self.sizes.astype(np.float32)[:, None, :, None]
        blocks = signs.reshape(rows, BLOCK, columns, BLOCK) * sizes
        total[: rows * BLOCK, : columns * BLOCK] += blocks.reshape(rows * BLOCK, -1)

    def products(self, residual: np.ndarray) -> np.ndarray:
        """Return the inner product with another residual of the same shape, in each block."""
        sums = np.zeros(self.sizes.shape, np.float32)
        bands = len(sums), residual.shape[1] * BLOCK
        over_rows(_signed_sums, bands, np.ascontiguousarray(residual), self.bits.copy(), sums)
        return sums * self.sizes


@numba.njit(nogil=True, cache=True, fastmath=True)
def _signed_sums(
    start: int, stop: int, residual: np.ndarray, bits: np.ndarray, sums: np.ndarray
) -> None:
    signs = np.empty((256, BLOCK), np.float32)
    for byte in range(256):
        for bit in range(BLOCK):
            signs[byte, bit] = 2 * (byte >> bit & 1) - 1
    for y in range(start * BLOCK, stop * BLOCK):
        row, row_bits, row_sums = residual[y], bits[y], sums[y // BLOCK]
        for block in range(len(row_sums)):
            total = np.float32(0)
            for bit in range(BLOCK):
                total += row[block * BLOCK + bit] * signs[row_bits[block], bit]
            row_sums[block] += total
