"""Finding parts of a photo that repeat each other down to their noise."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft
from scipy import ndimage

from spn.prnu.correlation import BLOCK, surface
from spn.prnu.maps.blocks import block_means

SHIFTS = 3  # Tried in each photo.
LEAST_SHIFT = 24
PEAK_REACH = 3
LEAST_LIKENESS = 0.25  # In 3 x 3 blocks, where unrelated grain stays within about 0.15.
LEAST_WIDTH = 5  # Blocks. An edge repeats itself too, but only along a line.
LEAST_BLOCKS = 100
MOST_RIVAL = 0.4  # Tiles, fences and fabrics fit at other shifts too, and a clone does not.


class Twins(NamedTuple):
    """Two parts with the same grain.

    Attributes:
        first: Mask of one part's blocks.
        shift: (rows, columns) in pixels from the first part to the second.
        second: Mask of the other part's blocks.
        likeness: The median correlation of their grain.
    """

    first: np.ndarray
    shift: tuple[int, int]
    second: np.ndarray
    likeness: float


def find_twins(grey: np.ndarray, suspicion: np.ndarray) -> Iterator[Twins]:
    """Search all shifts at once. `suspicion` weighs each block, so that small clones stand out."""
    rows, columns = suspicion.shape
    # Zeros up to a size that the FFT likes.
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
    """The finest detail at even contrast, so that noise counts as much as edges do."""
    detail = grey - cv2.blur(grey, (3, 3))
    power = cv2.blur(np.square(detail), (5, 5))
    power += 0.1
    detail /= np.sqrt(power, out=power)
    return detail


def _fits(grain: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How well the weighted blocks fit the photo at each shift."""
    bands = grain.reshape(len(weights), BLOCK, -1)
    weighted = bands * weights.astype(np.float32).repeat(BLOCK, 1)[:, None]
    return surface(weighted.reshape(grain.shape), grain)


def _clear(fits: np.ndarray, shift: tuple[int, int], reach: int) -> None:
    """Forget a shift, its neighbours and its opposite."""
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
    alike = ndimage.binary_opening(likeness > LEAST_LIKENESS, np.ones((LEAST_WIDTH,) * 2))
    labels, count = ndimage.label(alike)
    if not count:
        return alike
    part = labels == 1 + np.bincount(labels[alike] - 1).argmax()
    # The window blurs the outline, which lies at half the height.
    return ndimage.binary_fill_holes(part & (likeness > np.median(likeness[part]) / 2))


def _is_unrivalled(grain: np.ndarray, part: np.ndarray, shift: tuple[int, int]) -> bool:
    fits = _fits(grain, part)
    best = fits[shift]
    _clear(fits, shift, PEAK_REACH)
    _clear(fits, (0, 0), PEAK_REACH)
    return bool(fits.max() < MOST_RIVAL * best)
