"""Comparing a probe's residual with a fingerprint."""

import numba
import numpy as np
import scipy.fft

from spn.parallel import over_rows, serial_blas, thread_count
from spn.prnu.cleanup import invert_spectrum

PEAK_REACH = 5  # The 11 x 11 cells round the peak do not count as noise.
BLOCK = 8  # JPEG's block, inside which the errors of neighbouring pixels depend on each other.
WIDE_BLOCK = 16  # For blurred planes, whose products depend on each other across more pixels.


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Normalised correlation of two arrays of one shape; 0 if either is constant."""
    first, second = first - first.mean(), second - second.mean()
    norm = np.sqrt(inner(first, first) * inner(second, second))
    return inner(first, second) / float(norm) if norm else 0.0


def surface(residual: np.ndarray, fingerprint: np.ndarray) -> np.ndarray:
    """Return the circular correlation C(s) = sum residual(p) fingerprint(p + s), without means."""
    return invert_spectrum(_cross_spectrum(residual, fingerprint), fingerprint.shape[1])


def _cross_spectrum(residual: np.ndarray, fingerprint: np.ndarray) -> np.ndarray:
    workers = thread_count(fingerprint.size)
    spectrum = scipy.fft.rfft2(residual, workers=workers)
    np.conjugate(spectrum, out=spectrum)
    spectrum *= scipy.fft.rfft2(fingerprint, workers=workers)
    spectrum[0, 0] = 0
    return spectrum


@serial_blas
def pce(residual: np.ndarray, fingerprint: np.ndarray) -> float:
    """Return the peak-to-correlation energy: C(0) |C(0)| over the mean square off the peak."""
    (height, width), around = fingerprint.shape, np.arange(-PEAK_REACH, PEAK_REACH + 1)
    spectrum = _cross_spectrum(residual, fingerprint)
    # The cells round the peak and the energy of all cells follow without an inverse FFT. Each
    # column of the half spectrum stands for two, but for those that are their own mirror image.
    columns = np.arange(spectrum.shape[1])
    counts = np.where(2 * columns % width, 2, 1)
    down = np.exp(2j * np.pi * np.outer(around, np.arange(height)) / height).astype(np.complex64)
    across = np.exp(2j * np.pi * np.outer(columns, around) / width) * counts[:, None]
    near = (down @ spectrum @ across).real / fingerprint.size
    parts, own_mirrors = spectrum.view(spectrum.real.dtype), np.abs(spectrum[:, counts == 1])
    total = (2 * inner(parts, parts) - inner(own_mirrors, own_mirrors)) / fingerprint.size
    peak, energy = float(near[PEAK_REACH, PEAK_REACH]), total - float(np.sum(near**2))
    return peak * abs(peak) * (fingerprint.size - near.size) / energy if energy > 0 else 0.0


def block_score(residual: np.ndarray, fingerprint: np.ndarray, side: int = BLOCK) -> float:
    """The aligned correlation over its own block-to-block spread: sum(b) / sqrt(sum(b^2)).

    b is the inner product within one block of `side`. For a wrong camera this has unit variance
    whatever the scene and compression, which PCE does not, and no single block or hot pixel can
    add more than 1 to it.
    """
    bands = -(-len(residual) // side), residual.shape[1] * side
    sums = over_rows(_block_sums, bands, *map(np.ascontiguousarray, (residual, fingerprint)), side)
    total, squares = np.sum(sums, axis=0)
    return float(total / np.sqrt(squares)) if squares else 0.0


def normalised_sum(products: np.ndarray) -> float:
    """The `block_score` of blocks whose inner products are known."""
    norm = np.linalg.norm(products)
    return float(products.sum() / norm) if norm else 0.0


def inner(first: np.ndarray, second: np.ndarray) -> float:
    """Return the inner product. Rows are added in float64, since a long float32 sum drifts."""
    return float(np.einsum("ij,ij->i", first, second).sum(dtype=np.float64))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _block_sums(
    start: int, stop: int, first: np.ndarray, second: np.ndarray, side: int
) -> tuple[float, float]:
    height, width = first.shape
    columns = np.empty(-(-width // side) * side, np.float32)
    total = squares = 0.0
    for band in range(start, stop):
        columns[:] = 0
        for y in range(band * side, min((band + 1) * side, height)):
            a, b = first[y], second[y]
            for x in range(width):
                columns[x] += a[x] * b[x]
        for x in range(0, width, side):
            block = 0.0
            for offset in range(side):
                block += columns[x + offset]
            total += block
            squares += block * block
    return total, squares
