"""Pixels to grey levels, and how far each level can carry a sensor pattern."""

import numba
import numpy as np

from spn.parallel import over_rows

LUMA = (0.29893602, 0.58704307, 0.11402090)
DARK, SATURATED = 30, 250  # Grey levels beyond which a pixel shows little of the pattern.


def level_scale(pixels: np.ndarray) -> float:
    """The factor that takes uint8 or uint16 samples to 0..255."""
    return 255 / np.iinfo(pixels.dtype).max


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Convert (H, W) or (H, W, 3) integers to unrounded float32 grey levels in 0..255."""
    if pixels.ndim == 2:
        return np.multiply(pixels, level_scale(pixels), dtype=np.float32)
    grey = np.empty(pixels.shape[:2], np.float32)
    weights = (np.array(LUMA) * level_scale(pixels)).astype(np.float32)
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view()
    rows.flags.writeable = False  # One compiled signature serves decoded files and arrays.
    over_rows(_grey_rows, grey.shape, rows, weights, grey)
    return grey


@numba.njit(nogil=True, cache=True, fastmath=True)
def _grey_rows(
    start: int, stop: int, rows: np.ndarray, weights: np.ndarray, grey: np.ndarray
) -> None:
    red, green, blue = weights[0], weights[1], weights[2]
    for y in range(start, stop):
        source, target = rows[y], grey[y]
        for x in range(len(target)):
            target[x] = red * source[3 * x] + green * source[3 * x + 1] + blue * source[3 * x + 2]


def exposure(grey: np.ndarray) -> np.ndarray:
    """The estimator's weight J: intensity over 252, rolled off above it and 0 where clipped.

    A pixel is clipped when it and one of its four neighbours equal the photo's maximum, and that
    maximum exceeds 250.
    """
    weight = np.empty_like(grey)
    over_rows(_exposure_rows, grey.shape, grey, grey.max(), weight)
    return weight


@numba.njit(nogil=True, cache=True, fastmath=True)
def _exposure_rows(start: int, stop: int, grey: np.ndarray, top: float, weight: np.ndarray) -> None:
    height, width = grey.shape
    for y in range(start, stop):
        row, target = grey[y], weight[y]
        for x in range(width):
            target[x] = row[x] * np.float32(1 / 252)
        if top <= SATURATED:
            continue
        above, below = grey[y - 1], grey[(y + 1) % height]
        for x in range(width):
            if row[x] == top and top in (above[x], below[x], row[x - 1], row[(x + 1) % width]):
                target[x] = 0
            elif row[x] >= 252:
                target[x] = np.exp(-((row[x] - 252) ** 2) / 6)
