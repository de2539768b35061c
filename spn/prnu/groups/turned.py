"""Inner products of many planes in every EXIF orientation, at the cost of one orientation.

A plane is the sum of four parts, each symmetric or antisymmetric along each axis. Flipping the
plane only changes the signs of those parts, and each part is determined by one quadrant. So four
products of a quarter of the size give the products under all four flips.
"""

import numpy as np
import scipy.linalg

from spn.prnu.guards.sketch import quantised
from spn.scratch import Scratch

# This matrix turns quadrants into parts, and is its own inverse.
_FOLD = scipy.linalg.hadamard(4, np.float32) / 2
# The sign of each part under the EXIF orientations 1 to 4. Orientations 5 to 8 transpose first.
_SIGNS = 2 * _FOLD[[0, 1, 3, 2]]


class TurnedPlanes:
    """Planes of one shape, kept on disk.

    Args:
        scratch: The temporary file that holds them. Several sets may share one.
        rounded: Whether to store one byte for each value, which loses each plane's scale.
    """

    def __init__(self, scratch: Scratch, *, rounded: bool) -> None:
        self._scratch, self._rounded = scratch, rounded
        self._keys: dict[int, int] = {}
        self._transposed: dict[int, int] = {}

    def __setitem__(self, number: int, plane: np.ndarray) -> None:
        self._shape = plane.shape
        self._keys[number] = self._put(plane)
        if len(plane) == plane.shape[1]:
            self._transposed[number] = self._put(plane.T)

    def __getitem__(self, number: int) -> np.ndarray:
        """The stored plane. If a side is odd, its middle row or column comes back as 0."""
        plane = np.zeros(self._shape, np.float32)
        values = _FOLD @ self._scratch[self._keys[number]]
        for quadrant, flat in zip(_quadrants(plane), values, strict=True):
            quadrant[:] = flat.reshape(quadrant.shape)
        return plane

    def products(self) -> np.ndarray:
        """The (T, N, N) inner products of plane i with plane j in EXIF orientation t + 1.

        T is 8 for square planes, which can also be transposed, and otherwise 4.
        """
        count, keys = len(self._keys), [*self._keys.values(), *self._transposed.values()]
        total = np.zeros((len(keys) // count, 4, count, count), np.float32)
        for part, signs in enumerate(_SIGNS.T):
            blocks = np.hsplit(self._scratch.products(keys, part, 4)[:count], len(total))
            for turns, block in zip(total, blocks, strict=True):
                for turn, sign in zip(turns, signs, strict=True):
                    turn += sign * block
        return total.reshape(-1, count, count)

    def _put(self, plane: np.ndarray) -> int:
        parts = _FOLD @ np.array(_quadrants(plane)).reshape(4, -1)
        return self._scratch.put(quantised(parts) if self._rounded else parts)


def _quadrants(plane: np.ndarray) -> list[np.ndarray]:
    """Views of the four quadrants, each flipped so that it starts at a corner of the plane."""
    rows, columns = (side // 2 for side in plane.shape)
    return [plane[::down, ::right][:rows, :columns] for down in (1, -1) for right in (1, -1)]
