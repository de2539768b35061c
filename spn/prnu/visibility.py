"""How well a photo could show any sensor pattern, judged from its pixels alone."""

from typing import NamedTuple

import numba
import numpy as np

from spn.parallel import over_rows
from spn.prnu.correlation import BLOCK

ROUNDING_ENERGY = 0.09  # Fine detail up to here is only 8-bit rounding.
CLEAREST_ENERGY = 1.0  # Weaker detail was smoothed away; stronger is mostly scene or shot noise.
DARK, SATURATED = 30, 250


class Visibility(NamedTuple):
    """The RMS weight of the photo's blocks (0 to 1), and the shares that are of little use."""

    weight: float
    dark: float
    saturated: float
    smooth: float


def visibility(grey: np.ndarray) -> Visibility:
    """Weigh each 8 x 8 block by its brightness and by the energy of its finest detail."""
    blocks = np.empty((2, grey.shape[0] // BLOCK, grey.shape[1] // BLOCK), np.float32)
    over_rows(_measure_blocks, (blocks.shape[1], grey.shape[1] * BLOCK), grey, blocks)
    level, detail = blocks[0], np.maximum(blocks[1] - ROUNDING_ENERGY, 0) / CLEAREST_ENERGY
    dark, saturated = level < DARK, level > SATURATED
    power = (level / 255) ** 2 * 4 * detail / (1 + detail) ** 2 * ~saturated
    smooth = (detail == 0) & ~dark & ~saturated
    return Visibility(
        float(np.sqrt(power.mean())), *(float(m.mean()) for m in (dark, saturated, smooth))
    )


@numba.njit(nogil=True, cache=True, fastmath=True)
def _measure_blocks(start: int, stop: int, grey: np.ndarray, blocks: np.ndarray) -> None:
    """Mean level, and mean square of the diagonal Haar detail that lies inside the block."""
    width = grey.shape[1] - 1
    levels, energies = np.empty(width, np.float32), np.empty(width, np.float32)
    inner = BLOCK - 1
    for band in range(start, stop):
        levels[:], energies[:] = 0, 0
        for y in range(band * BLOCK, band * BLOCK + inner):
            upper, lower = grey[y], grey[y + 1]
            for x in range(width):
                levels[x] += upper[x]
            for x in range(width):
                energies[x] += (upper[x] - upper[x + 1] - lower[x] + lower[x + 1]) ** 2
        for block in range(blocks.shape[2]):
            level = energy = 0.0
            for x in range(block * BLOCK, block * BLOCK + inner):
                level += levels[x]
                energy += energies[x]
            blocks[0, band, block] = level / inner**2
            blocks[1, band, block] = energy / (4 * inner**2)
