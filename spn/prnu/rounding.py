"""Rounding planes to integers and back, in one pass and without temporary arrays."""

import math

import numba
import numpy as np

from spn.parallel import over_rows


def rounded(
    values: np.ndarray, factor: float, dtype: type = np.int8, *, keep_signs: bool = False
) -> np.ndarray:
    """Return `values * factor` as the nearest integers, clipped to the range of `dtype`.

    With `keep_signs`, only an exact zero becomes zero.
    """
    rows = _read_only(values.astype(np.float32, copy=False))
    levels: np.ndarray = np.empty(rows.shape, dtype)
    limits = np.float32(keep_signs), np.float32(np.iinfo(levels.dtype).max)
    over_rows(_round_rows, rows.shape, rows, np.float32(factor), *limits, levels)
    return levels.reshape(values.shape)


def add_scaled(total: np.ndarray, levels: np.ndarray, step: float) -> None:
    """Add `levels * step` to a float32 plane of the same shape."""
    over_rows(_add_rows, total.shape, _read_only(levels), np.float32(step), total)


def peak(values: np.ndarray) -> float:
    """Return the largest magnitude."""
    return float(max(values.max(), -values.min()))


def deviation(values: np.ndarray) -> float:
    """Return the root of the mean square."""
    return math.sqrt(np.vdot(values, values) / values.size)


def _read_only(values: np.ndarray) -> np.ndarray:
    """View any array as read-only rows, so that one compiled kernel serves them all."""
    rows = np.ascontiguousarray(values).reshape(len(values), -1).view()
    rows.flags.writeable = False
    return rows


@numba.njit(nogil=True, cache=True, fastmath=True)
def _round_rows(
    start: int,
    stop: int,
    rows: np.ndarray,
    factor: float,
    least: float,
    most: float,
    levels: np.ndarray,
) -> None:
    for y in range(start, stop):
        row, out = rows[y], levels[y]
        for x in range(len(row)):
            size = np.int32(min(max(np.rint(abs(row[x]) * factor), least), most))
            out[x] = size if row[x] > 0 else -size if row[x] < 0 else 0


@numba.njit(nogil=True, cache=True, fastmath=True)
def _add_rows(start: int, stop: int, levels: np.ndarray, step: float, total: np.ndarray) -> None:
    for y in range(start, stop):
        row, out = levels[y], total[y]
        for x in range(len(row)):
            out[x] += np.float32(row[x]) * step
