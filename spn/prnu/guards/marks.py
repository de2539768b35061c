"""Finding where photos agree because of a date stamp or watermark, and not a sensor."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import scipy.fft

from spn.prnu.correlation import BLOCK
from spn.prnu.guards.sketch import PLAIN_VARIANCE
from spn.prnu.maps.blocks import block_means

WINDOWS = (1, 3, 9)  # Agreement is pooled over squares of this many blocks a side.
LEAST_AGREEMENT = 0.03
# Chance agreement is at most this over the root of the number of products. The figure is high
# because noise is not white.
SIGNIFICANCE = 7.0
BUSIER = 0.3  # A block has detail if its log variance exceeds the lower quartile by this.
REACH = 2  # Filters spread a mark into this many blocks round it.
CELL = BLOCK // 2  # The side of a cell in pixels. It is finer than the lines of small print.
SHADING = 11  # Agreement that changes over more cells than this only follows the scenes.
PEAK_CHANCE = 4.0  # A spectrum's highest value reaches this many deviations by chance.


def shared_marks(photos: Iterator[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Find the blocks in which photos agree far more than elsewhere, and all have detail.

    A sensor's pattern does the opposite: it is clearest where the photos are plain.

    Args:
        photos: Two or more pairs of a residual and its blocks' grey variances, all aligned.
    """
    total, texture = next(photos)
    total, squares, busy, count = total.copy(), total**2, np.log(texture + PLAIN_VARIANCE), 1
    for noise, texture in photos:
        total += noise
        squares += noise**2
        busy += np.log(texture + PLAIN_VARIANCE)
        count += 1
    own, across = block_means(squares, BLOCK), block_means(total**2 - squares, BLOCK) / (count - 1)
    marked = np.zeros(busy.shape, bool)
    for side in WINDOWS:
        products, power, activity = (cv2.blur(x, (side, side)) for x in (across, own, busy / count))
        agreement = products / (power + 0.05 * own.mean() + 1e-9)
        chance = SIGNIFICANCE / (BLOCK * side * math.sqrt(count * (count - 1) / 2))
        is_plain = activity <= np.quantile(activity, 0.25) + BUSIER
        usual = max(np.median(agreement[is_plain]), 0)
        marked |= ~is_plain & (agreement > LEAST_AGREEMENT + 2 * usual + chance)
    return cv2.dilate(marked.astype(np.uint8), np.ones((2 * REACH + 1,) * 2)).astype(bool)


def agreement_maps(noise: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Map the product of two planes in each cell, and the most that the product could be.

    The maps of several photos may be added together.
    """
    power = np.sqrt(block_means(noise**2, CELL) * block_means(rest**2, CELL))
    return np.stack([block_means(noise * rest, CELL), power])


def ripple(maps: np.ndarray) -> float:
    """Measure the share of the agreement that rises and falls periodically, beyond chance.

    This finds tiled print that is too faint to see: a sensor's pattern has no gaps.
    """
    products, power = maps
    excess = products - products.sum() / (power.sum() + 1e-9) * power
    excess -= cv2.blur(excess, (SHADING, SHADING))
    peak = np.abs(scipy.fft.rfft2(excess)).max() - PEAK_CHANCE * np.linalg.norm(excess)
    return max(float(peak / (abs(products.sum()) + 1e-9)), 0.0)
