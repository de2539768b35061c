"""The paper's patch sampling: random, non-overlapping, unsaturated, and fresh every epoch."""

from collections.abc import Sequence

import numba
import numpy as np

from spn.prnu.grey import SATURATED, to_grey

MOST_SATURATED_SHARE = 0.05


def draw_corners(
    pixels: np.ndarray, side: int, draws: int, stride: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw `draws` patches, drop the overlapping and saturated, and return (n, 2) corners."""
    limits = [(length - side) // stride + 1 for length in pixels.shape[:2]]
    corners = rng.integers(limits, size=(draws, 2)) * stride
    stacked = cut(pixels, corners, side)
    grey = to_grey(stacked.reshape(draws * side, *stacked.shape[2:])).reshape(draws, -1)
    corners = corners[(grey >= SATURATED).mean(axis=1) <= MOST_SATURATED_SHARE]
    return corners[_first_come(corners, side)]


def cut(plane: np.ndarray, corners: Sequence[Sequence[int]] | np.ndarray, side: int) -> np.ndarray:
    return np.stack([plane[top : top + side, left : left + side] for top, left in corners])


@numba.njit(cache=True)
def _first_come(corners: np.ndarray, side: int) -> np.ndarray:
    """Which patches to keep: each that overlaps no earlier patch that was kept."""
    kept = np.ones(len(corners), np.bool_)
    for new in range(len(corners)):
        for old in range(new):
            rows, columns = corners[new, 0] - corners[old, 0], corners[new, 1] - corners[old, 1]
            if kept[old] and abs(rows) < side and abs(columns) < side:
                kept[new] = False
                break
    return kept
