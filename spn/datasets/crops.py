"""Cutting photos into tiles that keep their place on the sensor."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from spn.datasets.splits import Shot
from spn.media.images import read_pixels

Window = tuple[slice, slice]


def tiles(shape: Sequence[int], side: int) -> Iterator[Window]:
    """Every whole non-overlapping square, from the top left corner."""
    for top, left in product(*(range(0, length - side + 1, side) for length in shape[:2])):
        yield np.s_[top : top + side, left : left + side]


def read_window(shot: Shot, window: Window) -> np.ndarray:
    """A copy of the window, so that the whole photo need not stay in memory."""
    return read_pixels(shot.image)[window].copy()


def common_shape(*shapes: Sequence[int]) -> tuple[int, int]:
    """The largest (height, width) that fits into all the shapes."""
    return min(shape[0] for shape in shapes), min(shape[1] for shape in shapes)
