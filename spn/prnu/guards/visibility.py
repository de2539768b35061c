"""How well a photo could show any camera's PRNU, judged from its pixels alone."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spn.prnu.correlation import BLOCK
from spn.prnu.grey import DARK, SATURATED, level_scale, to_grey

MOST_BLOCKS = 16_000
# The power of a DCT coefficient that is typical of 8-bit rounding, of sensor noise, and of a scene.
ROUNDING_POWER, NOISE_POWER, SCENE_POWER = 0.5, 1.0, 64.0
# A block is smooth if a smaller share of its coefficients has the size of noise.
LEAST_NOISY_SHARE = 0.03
# A whole photo is smooth if its sharpness and its weight are both below these. Sharpness is the
# power at frequencies 3 to 7 over that at 1 and 2; a plain ramp gives 0.015.
LEAST_SHARPNESS, CLEAR_WEIGHT = 0.03, 0.05
_IS_FINE = np.maximum(*np.indices((BLOCK, BLOCK))).ravel()[1:] >= 3


class Visibility(NamedTuple):
    """How much of a photo can carry the PRNU.

    Attributes:
        weight: From 0 to 1, the RMS of the blocks' weights. The expected score is proportional to
            it.
        dark, saturated, smooth: The shares of the blocks that are of little use for each reason.
    """

    weight: float
    dark: float
    saturated: float
    smooth: float


def visibility(pixels: np.ndarray) -> Visibility:
    """Weigh a sample of JPEG blocks by brightness and by their share of noise-sized coefficients.

    Only those coefficients can hold PRNU. Compression makes a coefficient either 0 or large, and
    texture makes it large.
    """
    step = BLOCK * math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / MOST_BLOCKS) / BLOCK)
    windows = sliding_window_view(pixels, (BLOCK, BLOCK, *pixels.shape[2:]))[::step, ::step]
    samples = windows.reshape(-1, BLOCK * BLOCK, *pixels.shape[2:])
    blocks = to_grey(samples)
    spectra = scipy.fft.dctn(blocks.reshape(-1, BLOCK, BLOCK), axes=(1, 2), norm="ortho")
    power = np.maximum(spectra.reshape(len(blocks), -1)[:, 1:] ** 2 - ROUNDING_POWER, 0)
    noisy = np.mean(power / (power + NOISE_POWER) / (1 + power / SCENE_POWER), axis=1)

    level = blocks.mean(axis=1)
    levels = samples.reshape(len(blocks), -1) * np.float32(level_scale(pixels))
    dark, saturated = level < DARK, np.mean(levels > SATURATED, axis=1) > 0.3
    smooth = (noisy < LEAST_NOISY_SHARE) & ~dark & ~saturated
    # Clipping at black also makes small coefficients, but they hold no PRNU.
    usable = ~saturated & ~smooth & (levels.min(axis=1) > 0)
    weight = np.sqrt(np.mean(np.square(level / 255 * noisy * usable)))
    is_soft = power[:, _IS_FINE].sum() < LEAST_SHARPNESS * power[:, ~_IS_FINE].sum()
    if is_soft and weight < CLEAR_WEIGHT:
        # The photo was enlarged or smoothed. Its small coefficients come from slopes, not noise.
        smooth = ~dark & ~saturated
    return Visibility(float(weight), *(float(part.mean()) for part in (dark, saturated, smooth)))
