"""How strongly a pattern shows in a photo's shadows and in its midtones.

PRNU multiplies the light, so it fades in the shadows. Grain that software adds does not fade.
"""

from typing import NamedTuple

import cv2
import numpy as np

from spn.prnu.maps.blocks import block_means, block_products

# Only blocks between these grey levels are used. Black clips any pattern, and tone curves flatten
# it in the highlights.
LEVELS = (8, 170)
FEWEST_BLOCKS = 200


class Amplitude(NamedTuple):
    """The strength of a pattern in a set of blocks.

    Attributes:
        level: The blocks' mean grey level.
        value: The grey levels by which the photo changes for one standard deviation of the pattern.
        error: The standard error of `value`.
    """

    level: float
    value: float
    error: float


def in_band(plane: np.ndarray, blur: float) -> np.ndarray:
    """Blur a plane by `blur` pixels, to select its coarser frequencies. 0 leaves it as it is."""
    return cv2.GaussianBlur(plane, (0, 0), blur) if blur else plane


def amplitudes(grey: np.ndarray, fingerprint: np.ndarray, blur: float = 0) -> list[Amplitude]:
    """The amplitudes in the darkest and in the brightest quarter of the usable blocks.

    They are measured on the finest detail that is left after a `blur`, in pixels. The list is empty
    if there are too few usable blocks.
    """
    planes = (in_band(plane, blur) for plane in (grey, fingerprint))
    detail, pattern = (plane - cv2.GaussianBlur(plane, (0, 0), 1 + blur) for plane in planes)
    pattern /= pattern.std() or 1
    levels, weights = block_means(grey), 1 / (block_products(detail, detail) + 1)
    products, powers = (weights * block_products(plane, pattern) for plane in (detail, pattern))
    usable = (levels > LEVELS[0]) & (levels < LEVELS[1]) & (powers > 0)
    if usable.sum() < 4 * FEWEST_BLOCKS:
        return []
    low, high = np.quantile(levels[usable], (0.25, 0.75))
    found = []
    for blocks in (usable & (levels <= low), usable & (levels >= high)):
        power = powers[blocks].sum()
        value = products[blocks].sum() / power
        error = np.linalg.norm(products[blocks] - value * powers[blocks]) / power
        found.append(Amplitude(float(levels[blocks].mean()), float(value), float(error)))
    return found
