"""Where the signed picture lies in a copy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

Shape = tuple[int, ...]
Box = tuple[float, float, float, float]  # Left, top, right and bottom, in fractions of a picture.

FRAME: Box = (0.0, 0.0, 1.0, 1.0)
# Two frames count as the same within this share of a side, or a pixel, since resizers differ.
_FRAME_TOLERANCE = 0.004
# A cell's Gaussian reaches this far, in cells. Nearer to a cut edge it would see other pixels.
_REACH = 1.25


def _turn(quarters: int, mirrored: bool) -> np.ndarray:
    quarter = np.array([[0.0, -1, 1], [1, 0, 0], [0, 0, 1]])
    mirror = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]]) if mirrored else np.eye(3)
    return np.linalg.matrix_power(quarter, quarters) @ mirror


# The eight ways to mirror and turn a frame onto itself. The first leaves it alone.
TURNS = tuple(_turn(quarters, mirrored) for quarters in (0, 1, 2, 3) for mirrored in (False, True))


def corners(box: Box) -> np.ndarray:
    """Return (3, 4) homogeneous points, clockwise from the top left."""
    left, top, right, bottom = box
    return np.array([[left, right, right, left], [top, top, bottom, bottom], [1, 1, 1, 1]], float)


def bounds(matrix: np.ndarray, box: Box) -> Box:
    """Return the upright box around a mapped one, cut to the frame."""
    points = (matrix @ corners(box))[:2].clip(0, 1)
    (left, top), (right, bottom) = points.min(axis=1).tolist(), points.max(axis=1).tolist()
    return left, top, right, bottom


def onto(box: Box) -> np.ndarray:
    """Return the matrix that maps the frame onto a box."""
    left, top, right, bottom = box
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def from_indices(shape: Shape) -> np.ndarray:
    """Return the matrix from a sample's (column, row) to its centre in fractions of the frame."""
    height, width = shape[:2]
    return np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Placement:
    """An affine map between two pictures, whatever their resolutions.

    Attributes:
        matrix: Takes (x, y, 1) in fractions of the signed picture to fractions of the copy.
        uncovered: The part of the signed picture that is not hidden by a border in the copy.
    """

    matrix: np.ndarray
    uncovered: Box = FRAME

    def nearest_turn(self) -> Self:
        """Return the placement that fills the copy's frame and is turned most like this one."""
        return type(self)(max(TURNS, key=lambda turn: (turn * self.matrix)[:2, :2].sum()))

    def fills(self, copy: Shape) -> bool:
        """Whether the two frames coincide, so that nothing was cut off or added."""
        gaps = np.abs((self.matrix - self.nearest_turn().matrix) @ corners(FRAME))[:2].max(axis=1)
        return bool((gaps <= np.maximum(_FRAME_TOLERANCE, 1 / np.array(copy[1::-1]))).all())

    def cell_size(self, grid: Shape, copy: Shape) -> np.ndarray:
        """Return the width and height that a cell has along the copy's axes, in its pixels."""
        return np.linalg.norm(self.matrix[:2, :2] / grid[1::-1], axis=1) * copy[1::-1]

    def visible(self, grid: Shape, copy: Shape) -> np.ndarray:
        """Return which cells of a grid over the signed picture the copy shows whole."""
        if self.fills(copy):
            return np.ones(grid[:2], bool)
        down, across = ((np.arange(n, dtype=np.float32) + 0.5) / n for n in grid[:2])
        left, top, right, bottom = self.uncovered
        visible = np.outer(
            np.minimum(down - top, bottom - down) * grid[0] >= _REACH,
            np.minimum(across - left, right - across) * grid[1] >= _REACH,
        )
        margins = _REACH * self.cell_size(grid, (1, 1))
        for (a, b, offset), margin in zip(self.matrix[:2].tolist(), margins, strict=True):
            visible &= np.abs(a * across + (b * down + offset - 0.5)[:, None]) <= 0.5 - margin
        return visible

    def kept(self) -> Box:
        """Return the part of the signed picture that the copy shows."""
        shown = bounds(np.linalg.inv(self.matrix), FRAME)
        left, top = np.maximum(shown[:2], self.uncovered[:2]).tolist()
        right, bottom = np.minimum(shown[2:], self.uncovered[2:]).tolist()
        return left, top, right, bottom
