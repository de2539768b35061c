"""A picture as layers of cells, each of which lies within a known tolerance of the truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from hashing.pixels import RGB_TO_YCC
from hashing.sketch.placement import Shape
from hashing.sketch.surface import halved, measure

BASE_CELLS = 4000
_LEAST_CELL = 3.0  # The smallest side of a cell, in pixels.
_LONGEST_SIDE = 1024  # The most cells along one side.
_ORIGINAL_CELLS = 1_500_000
# No two resizers agree more closely than this, in grey levels.
_ORIGINAL_TOLERANCE = 2.0


@dataclass(frozen=True, eq=False)
class Layer:
    """A grid of cells over the whole picture, as float32 grey levels.

    Attributes:
        luma: (rows, columns), both even.
        tolerance: How far the picture's own cell may lie from each value of `luma`.
        chroma: Cb and Cr as (rows / 2, columns / 2, 2), if the layer has colour.
    """

    luma: np.ndarray
    tolerance: np.ndarray
    chroma: np.ndarray | None = None


def grid_for(shape: Shape, cells: float, least_cell: float = _LEAST_CELL) -> tuple[int, int]:
    """Return even numbers of rows and columns for about so many nearly square cells."""
    side = max(np.sqrt(shape[0] * shape[1] / cells), least_cell)
    longest = _LONGEST_SIDE if cells < _ORIGINAL_CELLS else np.inf
    rows, columns = (int(np.clip(2 * round(n / side / 2), 2, longest)) for n in shape[:2])
    return rows, columns


def luma_and_chroma(rgb: np.ndarray, grid: Shape) -> tuple[np.ndarray, np.ndarray]:
    ycc = cv2.transform(measure(rgb, grid), RGB_TO_YCC)
    return np.ascontiguousarray(ycc[..., 0]), halved(ycc[..., 1:])


def layers_of_original(rgb: np.ndarray) -> list[Layer]:
    """Return unquantised layers, coarsest first, down to cells of three pixels."""
    grids = [grid_for(rgb.shape, _ORIGINAL_CELLS)]
    while (cells := np.prod(grids[-1]) / 4) > 2 * BASE_CELLS:
        grids.append(grid_for(rgb.shape, cells))
    layers = []
    for grid in sorted({grid_for(rgb.shape, BASE_CELLS), *grids}):
        luma, chroma = luma_and_chroma(rgb, grid)
        layers.append(Layer(luma, np.full_like(luma, _ORIGINAL_TOLERANCE), chroma))
    return layers
