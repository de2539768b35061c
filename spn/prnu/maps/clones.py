"""Copy-move detection: finding two parts of a photo that repeat each other's noise."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft
from scipy import ndimage

from spn.prnu.correlation import BLOCK, surface
from spn.prnu.maps.blocks import block_means

SHIFTS = 3  # The number of candidate shifts that are examined in each photo.
# In pixels. At smaller shifts, any photo resembles itself.
LEAST_SHIFT = 24
# The radius of a correlation peak, in pixels.
PEAK_REACH = 3
# The correlation that a clone reaches in windows of 3 x 3 blocks. Unrelated noise stays within
# about 0.15.
LEAST_LIKENESS = 0.25
LEAST_WIDTH = 5  # In blocks. A straight edge also repeats itself, but only along a thin line.
LEAST_BLOCKS = 100
# A clone is rejected if another shift fits this share as well, as it does in tiles and fences.
MOST_RIVAL = 0.4


class Twins(NamedTuple):
    """Two parts of a photo with the same noise.

    Attributes:
        first: Mask of one part's blocks.
        shift: (rows, columns) in pixels from the first part to the second.
        second: Mask of the other part's blocks.
        likeness: The median correlation of their noise.
    """

    first: np.ndarray
    shift: tuple[int, int]
    second: np.ndarray
    likeness: float


def find_twins(grey: np.ndarray, suspicion: np.ndarray) -> Iterator[Twins]:
    """Find cloned parts, searching all shifts at once by autocorrelation.

    `suspicion` gives each block a weight in that search, so that a small clone in a suspect region
    is not drowned by the rest of the photo.
    """
    rows, columns = suspicion.shape
    # Pad with zeros to a size for which the FFT is fast.
    padding = [(0, scipy.fft.next_fast_len(side, True) - side) for side in (rows, columns)]
    grain = np.pad(_grain(grey[: rows * BLOCK, : columns * BLOCK]), BLOCK * np.array(padding))
    fits = _fits(grain, np.pad(suspicion, padding))
    # JPEG's blocks resemble each other at every multiple of their side.
    lattice = np.pad(fits[::BLOCK, ::BLOCK], 1, "wrap")
    fits[::BLOCK, ::BLOCK] -= cv2.medianBlur(lattice, 3)[1:-1, 1:-1]
    _clear(fits, (0, 0), LEAST_SHIFT)
    for shift in _peaks(fits):
        likeness = _likeness(grain, shift)
        first = _largest_part(likeness)
        if first.sum() >= LEAST_BLOCKS and _is_unrivalled(grain, first, shift):
            second = np.roll(first, np.rint(np.divide(shift, BLOCK)).astype(int), (0, 1))
            median = float(np.median(likeness[first]))
            # The search is circular, so a shift past the edge is one the other way.
            beyond = BLOCK * np.argwhere(first).mean(0) + shift >= grain.shape
            down, across = (shift - beyond * grain.shape).tolist()
            yield Twins(first[:rows, :columns], (down, across), second[:rows, :columns], median)


def _grain(grey: np.ndarray) -> np.ndarray:
    """The finest detail, divided by its local strength so that noise counts as much as edges."""
    detail = grey - cv2.blur(grey, (3, 3))
    power = cv2.blur(np.square(detail), (5, 5))
    power += 0.1
    detail /= np.sqrt(power, out=power)
    return detail


def _fits(grain: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The correlation of the weighted blocks with the whole photo, at every shift."""
    bands = grain.reshape(len(weights), BLOCK, -1)
    weighted = bands * weights.astype(np.float32).repeat(BLOCK, 1)[:, None]
    return surface(weighted.reshape(grain.shape), grain)


def _clear(fits: np.ndarray, shift: tuple[int, int], reach: int) -> None:
    """Set the correlation to 0 within `reach` of a shift, and of the opposite shift."""
    around = np.arange(-reach, reach + 1)
    for row, column in (shift, np.negative(shift)):
        fits[np.ix_((row + around) % fits.shape[0], (column + around) % fits.shape[1])] = 0


def _peaks(fits: np.ndarray) -> Iterator[tuple[int, int]]:
    for _ in range(SHIFTS):
        shift = divmod(int(fits.argmax()), fits.shape[1])
        _clear(fits, shift, PEAK_REACH)
        yield shift


def _likeness(grain: np.ndarray, shift: tuple[int, int]) -> np.ndarray:
    """The correlation around each block with the grain at `shift` from it; 0 where it is blank."""
    other = np.roll(grain, np.negative(shift), (0, 1))
    product, *powers = (
        cv2.blur(block_means(a * b), (3, 3))
        for a, b in ((grain, other), (grain, grain), (other, other))
    )
    return product / np.maximum(np.add(*powers) / 2, 0.15)


def _largest_part(likeness: np.ndarray) -> np.ndarray:
    """The mask of the largest connected area in which the `_likeness` is that of a clone."""
    alike = ndimage.binary_opening(likeness > LEAST_LIKENESS, np.ones((LEAST_WIDTH,) * 2))
    labels, count = ndimage.label(alike)
    if not count:
        return alike
    part = labels == 1 + np.bincount(labels[alike] - 1).argmax()
    # The window blurs the outline. The true edge lies where the correlation has fallen by half.
    return ndimage.binary_fill_holes(part & (likeness > np.median(likeness[part]) / 2))


def _is_unrivalled(grain: np.ndarray, part: np.ndarray, shift: tuple[int, int]) -> bool:
    """Whether `part` fits the photo far better at `shift` than at any other shift."""
    fits = _fits(grain, part)
    best = fits[shift]
    _clear(fits, shift, PEAK_REACH)
    _clear(fits, (0, 0), PEAK_REACH)
    return bool(fits.max() < MOST_RIVAL * best)
