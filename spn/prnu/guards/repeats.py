"""Finding the part of a fingerprint that repeats. A sensor's pattern never does; firmware's may."""

import functools
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft

from spn.parallel import thread_count
from spn.prnu.fingerprint import centre

MOST_SIDE = 4096  # Only a central square of at most this side is searched.
ENVELOPE = 48  # The spectrum's outline is measured on a grid of this many cells a side.
NEAR = 48  # Shorter shifts are ignored, because the scenes correlate at them.
SURROUNDINGS = 41  # A peak is measured against a window of this many shifts.
PEAK = 9  # A peak is at most this many shifts wide.
# A coarse pattern drowns in the whole spectrum, so frequencies below this many cycles a pixel are
# also searched alone.
COARSE = 0.12
MOST_LAGS = 16
FAINTER = 0.8  # Peaks down to this share of the least height count, once a lattice is found.
ON_LATTICE = 2.0  # The height that confirms a point which the lattice predicts.


class Lag(NamedTuple):
    """A shift at which a fingerprint resembles itself, by `height` standard deviations."""

    rows: int
    columns: int
    height: float


def find_lags(fingerprint: np.ndarray, least: float) -> list[Lag]:
    """Find the shifts at which a fingerprint repeats, as peaks of its whitened autocorrelation.

    There are none unless the two highest peaks average `least` standard deviations.
    """
    if min(fingerprint.shape) < 4 * NEAR:
        return []
    plane = fingerprint[centre(fingerprint.shape, (MOST_SIDE, MOST_SIDE))]
    height, width = plane.shape
    # Padding with zeros keeps a shift from being mistaken for one that wraps round the other way.
    grid = [scipy.fft.next_fast_len(side * 4 // 3, real=True) for side in plane.shape]
    workers = thread_count(plane.size)
    rows = scipy.fft.rfft(plane, grid[1], workers=workers)
    power = np.abs(scipy.fft.fft(rows, grid[0], axis=0, overwrite_x=True, workers=workers))
    del rows
    power *= power
    power /= envelope(power)
    power -= 1
    across = scipy.fft.rfftfreq(grid[1])
    across = across[across < COARSE]
    is_coarse = np.add.outer(scipy.fft.fftfreq(grid[0]) ** 2, across**2) < COARSE**2
    reach = width // 3
    heights = np.zeros((height // 3, 2 * reach), np.float32)
    for band in (power, power[:, : len(across)] * is_coarse):
        # The power is real, and only the first rows of its inverse transform are wanted.
        near_rows = scipy.fft.ihfft(band, axis=0, workers=workers)[: len(heights)]
        whole = scipy.fft.irfft(near_rows, grid[1], workers=workers)
        found = np.hstack([whole[:, -reach:], whole[:, :reach]])
        found /= found.std() + 1e-30
        found[:NEAR, max(reach - NEAR, 0) : reach + NEAR] = found[0, :reach] = 0
        # Scenes raise whole lines of shifts, and compression those on its grid of 8 pixels.
        spreads = (_spread(found, np.array(axes)) for axes in ((1, 0), (0, 1), (1, 1)))
        found /= functools.reduce(np.maximum, spreads)
        on_grid = found[::8, reach % 8 :: 8]
        on_grid /= _spread(on_grid, np.ones(2, int))
        np.maximum(heights, found, out=heights)
    lags: list[Lag] = []

    def take(row: int, column: int) -> None:
        lags.append(Lag(row, column - reach, float(heights[row, column])))
        heights[max(row - PEAK, 0) : row + PEAK, max(column - PEAK, 0) : column + PEAK] = 0

    while len(lags) < MOST_LAGS and heights.max() >= FAINTER * least:
        take(*divmod(int(heights.argmax()), 2 * reach))
    # A single peak may come from a scene, such as a tiled floor. A lattice has several.
    if sum(lag.height for lag in lags[:2]) < 2 * least:
        return []
    # The lattice's fainter points help to predict it. They are sums and differences of known ones.
    for first in lags:
        for second, sign in product(lags.copy(), (1, -1)):
            row, column = first.rows + sign * second.rows, first.columns + sign * second.columns
            row, column = abs(row), reach + (column if row >= 0 else -column)
            is_inside = row < len(heights) and 0 <= column < 2 * reach
            if len(lags) < MOST_LAGS and is_inside and heights[row, column] >= ON_LATTICE:
                take(row, column)
    return lags


def envelope(power: np.ndarray) -> np.ndarray:
    """Return the smooth, positive outline of a power spectrum."""
    cells = cv2.resize(power, (ENVELOPE // 2, ENVELOPE), interpolation=cv2.INTER_AREA)
    return cv2.resize(cells + (1e-6 * cells.mean() + 1e-30), power.shape[::-1])


def _spread(values: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Estimate the deviation round each value along some axes, leaving out its own peak."""
    sizes = [tuple(side**axes) for side in (SURROUNDINGS, PEAK)]
    magnitudes = np.abs(values)
    spread, near = (cv2.boxFilter(magnitudes, -1, size, normalize=False) for size in sizes)
    spread -= near
    spread *= np.float32(np.sqrt(np.pi / 2) / (np.prod(sizes[0]) - np.prod(sizes[1])))
    return np.maximum(spread, 1, out=spread)


def repeated_part(fingerprint: np.ndarray, lags: list[Lag]) -> np.ndarray:
    """Average the copies of the fingerprint that are shifted by each lag, in both directions.

    It holds what repeats, and nothing of the sensor's pattern at that place.
    """
    total, weights = np.zeros((2, *fingerprint.shape), np.float32)
    for lag in lags:
        there = tuple(slice(max(step, 0), min(step, 0) or None) for step in lag[:2])
        here = tuple(slice(max(-step, 0), min(-step, 0) or None) for step in lag[:2])
        for source, target in ((here, there), (there, here)):
            total[target] += np.float32(lag.height) * fingerprint[source]
            weights[target] += lag.height
    return total / np.maximum(weights, 1e-9)
