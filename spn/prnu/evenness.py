"""Telling a sensor's pattern, which shows everywhere, from a mark that two cameras both print."""

import cv2
import numpy as np

from spn.prnu.blocks import block_means
from spn.prnu.correlation import BLOCK, normalised_sum

STRIP = 8 * BLOCK
SURROUNDINGS = (9, 9)  # Blocks.
LEAST_SHARE = 0.38  # Of the whole score. A pattern keeps about 0.63 of it, and text about 0.2.
AMPLE = 8.0  # A score. Where the references were dark, a true pattern keeps a smaller share.


def is_spread_evenly(residual: np.ndarray, fingerprint: np.ndarray) -> bool:
    """Whether the agreement holds in the quieter half of the fingerprint's blocks.

    A watermark adds up over the references, so it is loud in the fingerprint wherever it lies.
    """
    products, power = (_block_products(plane, fingerprint) for plane in (residual, fingerprint))
    if not (known := power > 0).any():
        return False
    usual = cv2.blur(power, SURROUNDINGS)[known] / cv2.blur(known.astype("f4"), SURROUNDINGS)[known]
    products, power = products[known], power[known]
    locally, overall = (
        normalised_sum(products[loudness <= np.median(loudness)])
        for loudness in (power / np.maximum(usual, 1e-30), power)
    )
    least = LEAST_SHARE * normalised_sum(products)
    return locally >= least and overall >= min(least, AMPLE)


def _block_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Strip by strip, which stays in the cache and needs no plane of its own."""
    starts = range(0, len(first) - BLOCK + 1, STRIP)
    return np.vstack([block_means(first[n : n + STRIP] * second[n : n + STRIP]) for n in starts])
