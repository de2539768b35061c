"""The wavelet noise residual of Lukas, Fridrich and Goljan (2006), as threaded Numba kernels.

The transform equals PyWavelets' `db4` in `periodization` mode.
"""

import numba
import numpy as np
import pywt

from spn.parallel import over_rows
from spn.prnu.shrinkage import REACH, keep_noise

LEVELS = 4
STRIP = 32  # This many rows are shrunk at a time, so that their squares stay in the cache.

_LOW = tuple(np.array(pywt.Wavelet("db4").rec_lo, np.float32))
_HIGH = tuple(np.array(pywt.Wavelet("db4").rec_hi, np.float32))


def wavelet_residual(grey: np.ndarray, sigma: float) -> np.ndarray:
    """Extract the noise of deviation `sigma` from an (H, W) float32 image of grey levels."""
    rows, columns = (_mirrored_indices(side) for side in grey.shape)
    top, left = (
        (len(padded) - side + 1) // 2
        for padded, side in zip((rows, columns), grey.shape, strict=True)
    )
    levels: list[np.ndarray] = []
    approximation = grey
    for _ in range(LEVELS):
        bands = np.empty((4, len(rows) // 2, len(columns) // 2), np.float32)
        over_rows(
            _analyse,
            bands.shape[1:],
            approximation,
            rows,
            columns,
            left if not levels else 0,
            bands,
        )
        for band in bands[1:]:
            _shrink_band(band, sigma**2)
        levels.append(bands)
        approximation = bands[0]
        rows, columns = (np.arange(side) for side in approximation.shape)

    approximation[:] = 0
    for coarse, fine in zip(levels[:0:-1], levels[-2::-1], strict=True):
        over_rows(_synthesise, fine.shape[1:], coarse, 0, 0, fine[0])
    residual = np.empty_like(grey)
    over_rows(_synthesise, grey.shape, levels[0], top, left, residual)
    return residual


def _mirrored_indices(side: int) -> np.ndarray:
    """Return the source index of each sample once a side is mirrored out to a multiple of 16."""
    extra = -(side + 2) % 2**LEVELS + 2
    return np.pad(np.arange(side), ((extra + 1) // 2, extra // 2), "symmetric")


def _shrink_band(band: np.ndarray, variance: float) -> None:
    over_rows(_shrink_rows, band.shape, band.copy(), variance, band)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _shrink_rows(start: int, stop: int, band: np.ndarray, variance: float, out: np.ndarray) -> None:
    height, width = band.shape
    power = np.zeros((STRIP + 2 * REACH, width + 2 * REACH), np.float32)
    for first in range(start, stop, STRIP):
        last = min(first + STRIP, stop)
        for y in range(first - REACH, last + REACH):
            squares = power[y - first + REACH, REACH:]
            row, inside = band[y % height], np.float32(0 <= y < height)
            for x in range(width):
                squares[x] = row[x] * row[x] * inside
        keep_noise(power, variance, band[first:last], out[first:last])


@numba.njit(nogil=True, cache=True, fastmath=True)
def _analyse(
    start: int,
    stop: int,
    image: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    left: int,
    bands: np.ndarray,
) -> None:
    """Transform `image[rows][:, columns]` by one level. Its unpadded columns begin at `left`."""
    width, padded = image.shape[1], len(columns)
    line = np.empty(padded + 6, np.float32)
    inside = line[3 + left : 3 + left + width]
    even, odd = np.empty(padded // 2 + 3, np.float32), np.empty(padded // 2 + 3, np.float32)
    for y in range(start, stop):
        for vertical, taps in enumerate((_LOW, _HIGH)):
            inside[:] = 0
            for k in range(0, 8, 2):
                upper = image[rows[(2 * y + k - 3) % len(rows)]]
                lower = image[rows[(2 * y + k - 2) % len(rows)]]
                a, b = taps[k], taps[k + 1]
                for x in range(width):
                    inside[x] += a * upper[x] + b * lower[x]
            for first, last in ((0, 3 + left), (3 + left + width, len(line))):
                for x in range(first, last):
                    line[x] = inside[columns[(x - 3) % padded]]
            for x in range(len(even)):
                even[x], odd[x] = line[2 * x], line[2 * x + 1]
            for horizontal, f in enumerate((_LOW, _HIGH)):
                out = bands[2 * vertical + horizontal, y]
                for x in range(len(out)):
                    out[x] = _dot4(even, x, f[0], f[2], f[4], f[6]) + _dot4(
                        odd, x, f[1], f[3], f[5], f[7]
                    )


@numba.njit(nogil=True, cache=True, fastmath=True)
def _synthesise(
    start: int, stop: int, bands: np.ndarray, top: int, left: int, image: np.ndarray
) -> None:
    """Invert one level into `image`, which starts at (`top`, `left`) of the padded result."""
    height, width = bands.shape[1:]
    lines = np.empty((2, width + 4), np.float32)
    low, high = lines[0], lines[1]
    merged = np.empty(2 * width + 2, np.float32)
    for y in range(start, stop):
        phase = y + top + 3
        for horizontal in range(2):
            line = lines[horizontal]
            inside = line[2:-2]
            inside[:] = 0
            for k in range(phase % 2, 8, 2):
                source = (phase - k) // 2 % height
                smooth, detail = bands[horizontal, source], bands[2 + horizontal, source]
                a, b = _LOW[k], _HIGH[k]
                for x in range(width):
                    inside[x] += a * smooth[x] + b * detail[x]
            for x in (0, 1, width + 2, width + 3):
                line[x] = inside[(x - 2) % width]
        f, g = _LOW, _HIGH
        for x in range(width + 1):  # merged[i] is column i - 1.
            merged[2 * x] = _dot4(low, x, f[6], f[4], f[2], f[0]) + _dot4(
                high, x, g[6], g[4], g[2], g[0]
            )
            merged[2 * x + 1] = _dot4(low, x, f[7], f[5], f[3], f[1]) + _dot4(
                high, x, g[7], g[5], g[3], g[1]
            )
        out, wanted = image[y], merged[left + 1 :]
        for x in range(len(out)):
            out[x] = wanted[x]


@numba.njit(inline="always")
def _dot4(line: np.ndarray, x: int, a: float, b: float, c: float, d: float) -> float:
    return a * line[x] + b * line[x + 1] + c * line[x + 2] + d * line[x + 3]
