"""Finding where photos agree because of a date stamp or watermark, and not a sensor."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from spn.prnu.correlation import BLOCK
from spn.prnu.sketch import PLAIN_VARIANCE

WINDOWS = (1, 3, 9)  # Blocks across which agreement is pooled.
LEAST_AGREEMENT = 0.03
SIGNIFICANCE = 7.0  # Over the root of the number of products. Noise is not white.
BUSIER = 0.3  # In log variance, than the plainest quarter of the frame.
REACH = 2  # Blocks round a mark into which filters spread it.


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
    own, across = (
        cv2.resize(plane, busy.shape[::-1], interpolation=cv2.INTER_AREA)
        for plane in (squares, (total**2 - squares) / (count - 1))
    )
    marked = np.zeros(busy.shape, bool)
    for side in WINDOWS:
        products, power, activity = (cv2.blur(x, (side, side)) for x in (across, own, busy / count))
        agreement = products / (power + 0.05 * own.mean() + 1e-9)
        chance = SIGNIFICANCE / (BLOCK * side * math.sqrt(count * (count - 1) / 2))
        is_plain = activity <= np.quantile(activity, 0.25) + BUSIER
        usual = max(np.median(agreement[is_plain]), 0)
        marked |= ~is_plain & (agreement > LEAST_AGREEMENT + 2 * usual + chance)
    return cv2.dilate(marked.astype(np.uint8), np.ones((2 * REACH + 1,) * 2)).astype(bool)
