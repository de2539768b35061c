"""A photo as a dense grid of numbers, each the local contrast of one cell."""

from functools import lru_cache

import numpy as np

from hashing.keys import uniform
from hashing.pixels import RGB_TO_YCC

THUMBNAIL_SIDE = 128
# Stored signatures depend on every value here.
CODE_BYTES = 144
MODULUS = 5  # A cell stores its quantised value modulo this.
STEP = 2.0  # The quantisation step, in grey levels.
_CAPACITY = int(8 * CODE_BYTES / np.log2(MODULUS))
_CENTRE, _SURROUND = 0.5, 1.3  # Gaussian widths, in cells.
_CHROMA_WEIGHT = 0.8
_LONGEST_RATIO = 3


def rows_for(shape: tuple[int, ...]) -> int:
    """Return the number of rows that makes the cells of such a photo nearly square."""
    ratio = np.clip(shape[0] / shape[1], 1 / _LONGEST_RATIO, _LONGEST_RATIO)
    return round(np.sqrt(_CAPACITY * ratio))


@lru_cache(maxsize=128)
def _gaussians(cells: int, sigma: float) -> np.ndarray:
    """Return the (cells, THUMBNAIL_SIDE) weights that average one axis around each cell."""
    positions = (np.arange(THUMBNAIL_SIDE) + 0.5) * cells / THUMBNAIL_SIDE - 0.5
    weights = np.exp(-0.5 * ((positions - np.arange(cells)[:, None]) / sigma) ** 2)
    weights[weights < 1e-9] = 0  # Subnormal floats are slow.
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


class Grid:
    """The cells of one signature. Planes are (..., THUMBNAIL_SIDE, THUMBNAIL_SIDE) float32."""

    def __init__(self, rows: int, key: bytes) -> None:
        self.shape = rows, _CAPACITY // rows
        self.dither = uniform(key, "dither", *self.shape) * MODULUS
        # Each cell adds the chroma along one hue to its luma, so colour costs no bytes. The
        # strides, which come from the plastic number, give neighbours very different hues, so that
        # any change of colour shows in some of them.
        row, column = np.indices(self.shape)
        angle = 2 * np.pi * (0.754878 * row + 0.569840 * column + uniform(key, "hue", 1))
        self._axes = _CHROMA_WEIGHT * np.stack([np.cos(angle), np.sin(angle)])

    def average(self, planes: np.ndarray, sigma: float = _CENTRE) -> np.ndarray:
        """Return the Gaussian mean of each plane around each cell."""
        down, across = (_gaussians(cells, sigma) for cells in self.shape)
        return down @ planes @ across.T

    def contrast(self, planes: np.ndarray) -> np.ndarray:
        """Return each cell's mean less that of its surround."""
        return self.average(planes) - self.average(planes, _SURROUND)

    def split(self, rgb_cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn (3, rows, columns) RGB values into luma, and chroma along each cell's axis."""
        ycc = np.tensordot(RGB_TO_YCC, rgb_cells, 1)
        return ycc[0], (self._axes * ycc[1:]).sum(axis=0)

    def measure(self, rgb_planes: np.ndarray) -> np.ndarray:
        """Return the one number that each cell keeps, in grey levels."""
        return np.add(*self.split(self.contrast(rgb_planes)))

    def symbols(self, rgb_planes: np.ndarray) -> np.ndarray:
        """Return each cell's quantised value modulo `MODULUS`, which is all that is stored.

        The verifier holds a near copy of the photo, which tells it the rest of the value.
        """
        values = self.measure(rgb_planes)
        return np.rint(values / STEP + self.dither).astype(int) % MODULUS

    def residual(self, values: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """Return how far values lie from the nearest level with the stored symbol, in steps.

        The signed photo itself stays within 0.5.
        """
        half = MODULUS / 2
        return (values / STEP + self.dither - symbols + half) % MODULUS - half
