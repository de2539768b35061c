"""Finding where photos agree because of a date stamp or watermark, and not a sensor."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import scipy.fft

from spn.prnu.correlation import BLOCK
from spn.prnu.guards.sketch import PLAIN_VARIANCE
from spn.prnu.maps.blocks import block_means

WINDOWS = (1, 3, 9)  # Blocks across which agreement is pooled.
LEAST_AGREEMENT = 0.03
SIGNIFICANCE = 7.0  # Over the root of the number of products. Noise is not white.
BUSIER = 0.3  # In log variance, than the plainest quarter of the frame.
REACH = 2  # Blocks round a mark into which filters spread it.
CELL = BLOCK // 2  # Pixels. Finer than the lines of small print.
SHADING = 11  # Cells. Slower changes of agreement follow the scenes.
PEAK_CHANCE = 4.0  # Deviations that the highest of a spectrum's values reaches by chance.


def shared_marks(photos: Iterator[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Blocks in which photos agree far more than elsewhere, and all show something.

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
    """The product of two planes in each cell, and the most that it could be. Maps may be added."""
    power = np.sqrt(block_means(noise**2, CELL) * block_means(rest**2, CELL))
    return np.stack([block_means(noise * rest, CELL), power])


def ripple(maps: np.ndarray) -> float:
    """The share of agreement that rises and falls with one period, beyond what chance gives.

    This finds tiled print that is too faint to see: a sensor's pattern has no gaps.
    """
    products, power = maps
    excess = products - products.sum() / (power.sum() + 1e-9) * power
    excess -= cv2.blur(excess, (SHADING, SHADING))
    peak = np.abs(scipy.fft.rfft2(excess)).max() - PEAK_CHANCE * np.linalg.norm(excess)
    return max(float(peak / (abs(products.sum()) + 1e-9)), 0.0)
