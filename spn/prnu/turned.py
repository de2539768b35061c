"""Inner products of many planes under every turn and mirror image, for the price of one.

A plane is the sum of four parts, each even or odd along each axis. Flipping it only changes their
signs, and each is known from one quadrant.
"""

import numpy as np
import scipy.linalg

from spn.prnu.sketch import quantised
from spn.scratch import Scratch

# The sign of each part under the EXIF orientations 1 to 4. Orientations 5 to 8 transpose first.
_SIGNS = scipy.linalg.hadamard(4, np.float32)[[0, 1, 3, 2]]


class TurnedPlanes:
    """Planes of one shape, kept on disk.

    Args:
        scratch: Where. Several sets may share it.
        rounded: Keep one byte a value, which loses each plane's scale.
    """

    def __init__(self, scratch: Scratch, *, rounded: bool) -> None:
        self._scratch, self._rounded = scratch, rounded
        self._keys: list[int] = []
        self._transposed: list[int] = []

    def add(self, plane: np.ndarray) -> None:
        self._keys.append(self._put(plane))
        if len(plane) == plane.shape[1]:
            self._transposed.append(self._put(plane.T))

    def products(self) -> np.ndarray:
        """(T, N, N), of plane i with plane j under orientation t + 1. T is 8 if square, else 4."""
        count, keys = len(self._keys), self._keys + self._transposed
        total = np.zeros((len(keys) // count, 4, count, count), np.float32)
        for part, signs in enumerate(_SIGNS.T):
            blocks = np.hsplit(self._scratch.products(keys, part, 4)[:count], len(total))
            for turns, block in zip(total, blocks, strict=True):
                for turn, sign in zip(turns, signs, strict=True):
                    turn += sign * block
        return total.reshape(-1, count, count)

    def _put(self, plane: np.ndarray) -> int:
        rows, columns = (side // 2 for side in plane.shape)
        quadrants = np.array(
            [plane[::down, ::right][:rows, :columns] for down in (1, -1) for right in (1, -1)]
        )
        parts = scipy.linalg.hadamard(4, np.float32) / 2 @ quadrants.reshape(4, -1)
        return self._scratch.put(quantised(parts) if self._rounded else parts)
