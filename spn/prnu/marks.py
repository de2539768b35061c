"""Finding where photos agree because of a date stamp or watermark, and not a sensor."""

import math
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import scipy.fft

from spn.prnu.blocks import block_means
from spn.prnu.correlation import BLOCK
from spn.prnu.sketch import PLAIN_VARIANCE

WINDOWS = (1, 3, 9)  # Blocks across which agreement is pooled.
LEAST_AGREEMENT = 0.03
SIGNIFICANCE = 7.0  # Over the root of the number of products. Noise is not white.
BUSIER = 0.3  # In log variance, than the plainest quarter of the frame.
REACH = 2  # Blocks round a mark into which filters spread it.
CELL = BLOCK // 2  # Pixels. Finer than the lines of small print.
NEAR, FAR = 7, 23  # Cells across which a mark goes on, and across which a scene changes little.
QUIET = 0.4  # The share of the frame on which agreement must also hold.
# The share of agreement that scenes may make uneven. In a group they average out.
GROUP_LEEWAY, PHOTO_LEEWAY = 0.15, 0.3
QUIET_CHANCE = 2.0  # Standard errors allowed on top, up to as much again: doubt is no link.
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


def unevenly_linked(photos: list[int], noise_of: Callable[[int], np.ndarray]) -> list[int]:
    """Those of a group's photos whose agreement with the rest may be a mark's; all, if the group's.

    This needs no mark to be visible: a sensor's pattern is everywhere, and a mark has gaps.
    """
    total = sum(map(noise_of, photos))
    suspects, pooled = [], np.zeros((), np.float32)
    for photo in photos:
        noise = noise_of(photo)
        rest = total - noise
        power = np.sqrt(block_means(noise**2, CELL) * block_means(rest**2, CELL))
        maps = np.stack([block_means(noise * rest, CELL), power])
        pooled = pooled + maps
        if _is_uneven(maps, PHOTO_LEEWAY):
            suspects.append(photo)
    return photos if _is_uneven(pooled, GROUP_LEEWAY) else suspects


def _is_uneven(maps: np.ndarray, leeway: float) -> bool:
    """True if agreement rises and falls with a period, or fails where it is low round about."""
    products, power = maps
    allowed, usual = leeway * abs(products.sum()), products.sum() / (power.sum() + 1e-9)
    excess = products - usual * power
    ripple = excess - cv2.blur(excess, (FAR // 2, FAR // 2))
    if np.abs(scipy.fft.rfft2(ripple)).max() > allowed + PEAK_CHANCE * np.linalg.norm(ripple):
        return True
    near, far = (_around(products, n) / (_around(power, n) + 1e-9) for n in (NEAR, FAR))
    is_quiet = near - far <= np.quantile((near - far)[power > 0], QUIET)
    error = math.sqrt(1 - QUIET) * np.linalg.norm(excess[is_quiet])
    allowed = leeway * abs(usual) * power[is_quiet].sum()
    return bool(-excess[is_quiet].sum() > allowed + min(QUIET_CHANCE * error, allowed))


def _around(plane: np.ndarray, side: int) -> np.ndarray:
    """Sums that leave out each cell and its neighbours, whose noise is partly its own."""
    kernel = np.pad(np.zeros((3, 3), np.float32), side // 2 - 1, constant_values=1)
    return cv2.filter2D(plane, -1, kernel, borderType=cv2.BORDER_CONSTANT)
