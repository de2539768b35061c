"""Removing what cameras share, such as demosaicing and JPEG patterns, from a residual."""

import cv2
import numba
import numpy as np
import scipy.fft

from spn.parallel import over_rows, thread_count
from spn.prnu.shrinkage import REACH, keep_noise

STRIP = 32
ROUNDING_POWER = 1e-7  # Any two blank images leave the same float32 rounding errors.
PERIOD = 16  # JPEG's largest unit repeats after this many pixels, and so does the colour mosaic.
SURROUNDINGS = 25  # A frequency is compared with a square of this side around it.
PEAK_RATIO = 3  # It is damped if it has over this many times their power.
SHADING, UPRIGHT_EDGES = 0.06, 0.008  # Cut-offs round the origin and the axes, in cycles a pixel.


def clean(residual: np.ndarray) -> np.ndarray:
    """`zero_mean`, then `flatten_peaks` (Chen, Fridrich, Goljan and Lukas 2008)."""
    return flatten_peaks(zero_mean(residual))


def zero_mean(residual: np.ndarray) -> np.ndarray:
    """Remove the row and column means of each of the four Bayer sub-lattices."""
    height = len(residual)
    centred = np.empty_like(residual)
    sums = sum(over_rows(_centre_rows, residual.shape, residual, centred))
    for parity in range(2):
        centred[parity::2] -= sums[parity] / ((height + 1 - parity) // 2)  # type: ignore[index]
    return centred


@numba.njit(nogil=True, cache=True, fastmath=True)
def _centre_rows(start: int, stop: int, residual: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Remove row means, and return the column sums of what is left, for even and odd rows."""
    width = residual.shape[1]
    is_odd = (np.arange(width) % 2).astype(np.float32)
    column_sums = np.zeros((2, width), np.float32)
    for y in range(start, stop):
        row, out, sums = residual[y], centred[y], column_sums[y % 2]
        total = odd_total = np.float32(0)
        for x in range(width):
            total += row[x]
            odd_total += row[x] * is_odd[x]
        even_mean = (total - odd_total) / np.float32((width + 1) // 2)
        step = odd_total / np.float32(width // 2) - even_mean
        for x in range(width):
            out[x] = row[x] - even_mean - step * is_odd[x]
            sums[x] += out[x]
    return column_sums


def flatten_peaks(residual: np.ndarray) -> np.ndarray:
    """Scale down each frequency whose neighbourhood holds more than the mean power.

    Windows wrap round the spectrum, where the Binghamton code pads with zeros. That keeps the
    result real, so half the spectrum suffices.
    """
    workers = thread_count(residual.size)
    energy = float(np.einsum("ij,ij->i", residual, residual).sum(dtype=np.float64))
    if energy < ROUNDING_POWER * residual.size:
        return np.zeros_like(residual)
    spectrum = scipy.fft.rfft2(residual, workers=workers)
    flattened = np.empty_like(spectrum)
    over_rows(_flatten_rows, spectrum.shape, spectrum, residual.shape[1], energy, flattened)
    del spectrum
    return invert_spectrum(flattened, residual.shape[1])


def invert_spectrum(spectrum: np.ndarray, width: int) -> np.ndarray:
    """`irfft2` that consumes its input, and so spares a temporary of the same size."""
    workers = thread_count(spectrum.size)
    rows = scipy.fft.ifft(spectrum, axis=0, overwrite_x=True, workers=workers)
    return scipy.fft.irfft(rows, width, workers=workers)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _flatten_rows(
    start: int, stop: int, spectrum: np.ndarray, width: int, energy: float, out: np.ndarray
) -> None:
    height, half = spectrum.shape
    power = np.empty((STRIP + 2 * REACH, half + 2 * REACH), np.float32)
    for first in range(start, stop, STRIP):
        last = min(first + STRIP, stop)
        for y in range(first - REACH, last + REACH):
            line, row = power[y - first + REACH], spectrum[y % height]
            inside = line[REACH:]
            for x in range(half):
                inside[x] = row[x].real ** 2 + row[x].imag ** 2
            for step in range(REACH):
                for x in (-1 - step, half + step):
                    k = x % width
                    value = row[k] if k < half else spectrum[-y % height, width - k]
                    line[x + REACH] = value.real**2 + value.imag**2
        keep_noise(power, energy, spectrum[first:last], out[first:last])


def remove_periodic(estimate: np.ndarray) -> np.ndarray:
    """Apply `remove_grid`, then damp the spectral peaks that stand out from their surroundings.

    This is for learned fingerprints. A network has already weighted each frequency by its worth,
    and `flatten_peaks` would undo that, at the cost of a quarter of the sensitivity.
    """
    spectrum = scipy.fft.rfft2(remove_grid(estimate), workers=thread_count(estimate.size))
    spectrum *= _notches(np.square(np.abs(spectrum)))
    return invert_spectrum(spectrum, estimate.shape[1])


def remove_grid(estimate: np.ndarray) -> np.ndarray:
    """Apply `zero_mean`, then subtract what repeats every 16 pixels."""
    centred = zero_mean(estimate)
    for phase in range(PERIOD):
        rows = centred[phase::PERIOD]
        whole = rows.mean(axis=0)[: rows.shape[1] // PERIOD * PERIOD]
        rows -= np.resize(whole.reshape(-1, PERIOD).mean(axis=0), rows.shape[1])
    return centred


def _notches(power: np.ndarray) -> np.ndarray:
    wide = (SURROUNDINGS, SURROUNDINGS)
    allowed = cv2.blur(np.minimum(power, 4 * cv2.blur(power, wide)), wide)
    allowed *= PEAK_RATIO
    allowed /= np.maximum(cv2.blur(power, (3, 3), dst=power), 1e-20, out=power)
    return allowed.clip(0, 1, out=allowed)


def damp_strong_areas(residual: np.ndarray) -> np.ndarray:
    """Divide by the fourth root of the local power, in place.

    On real photos a network trained in simulation is too sure of its strongest outputs.
    """
    power = np.square(residual)
    cv2.blur(power, (8, 8), dst=power)
    power += 0.1 * power.mean() + 1e-12
    residual /= np.sqrt(np.sqrt(power, out=power), out=power)
    return residual


def remove_still_scene(total: np.ndarray) -> np.ndarray:
    """Drop the lowest frequencies and those along the axes from a sum of video frames.

    A scene that stands still adds up like a pattern. Its shading and upright edges reach over many
    blocks, and widened the scores between different phones by a third.
    """
    down, across = (
        np.abs(scipy.fft.fftfreq(len(total)))[:, None],
        scipy.fft.rfftfreq(total.shape[1]),
    )
    spectrum = scipy.fft.rfft2(total, workers=thread_count(total.size))
    spectrum *= (np.hypot(down, across) >= SHADING) & (np.minimum(down, across) >= UPRIGHT_EDGES)
    return invert_spectrum(spectrum, total.shape[1])
