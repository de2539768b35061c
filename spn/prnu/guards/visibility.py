"""How well a photo could show any sensor pattern, judged from its pixels alone."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spn.prnu.correlation import BLOCK
from spn.prnu.grey import DARK, SATURATED, level_scale, to_grey

MOST_BLOCKS = 16_000
# Powers of a DCT coefficient: left by 8-bit rounding, typical of sensor noise, and of a scene.
ROUNDING_POWER, NOISE_POWER, SCENE_POWER = 0.5, 1.0, 64.0
LEAST_NOISY_SHARE = 0.03
# Power at frequencies 3 to 7 over that at 1 and 2. A plain ramp gives 0.015.
LEAST_SHARPNESS, CLEAR_WEIGHT = 0.03, 0.05
_IS_FINE = np.maximum(*np.indices((BLOCK, BLOCK))).ravel()[1:] >= 3


class Visibility(NamedTuple):
    """The RMS weight of the photo's blocks (0 to 1), and the shares that are of little use."""

    weight: float
    dark: float
    saturated: float
    smooth: float


def visibility(pixels: np.ndarray) -> Visibility:
    """Weigh a sample of JPEG blocks by brightness and by their share of noise-sized coefficients.

    Compression leaves a coefficient either 0 or large, and texture makes it large.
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
    # Clipping at black adds small coefficients too, and no pattern with them.
    usable = ~saturated & ~smooth & (levels.min(axis=1) > 0)
    weight = np.sqrt(np.mean(np.square(level / 255 * noisy * usable)))
    is_soft = power[:, _IS_FINE].sum() < LEAST_SHARPNESS * power[:, ~_IS_FINE].sum()
    if is_soft and weight < CLEAR_WEIGHT:
        # Enlarged or smoothed: its small coefficients are the tails of slopes, not noise.
        smooth = ~dark & ~saturated
    return Visibility(float(weight), *(float(part.mean()) for part in (dark, saturated, smooth)))
