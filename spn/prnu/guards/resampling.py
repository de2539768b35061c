"""Detecting that a photo was resized or turned by a small angle, from its pixels alone."""

import cv2
import numpy as np
import scipy.fft

from spn.prnu.cleanup import PERIOD
from spn.prnu.fingerprint import SAMPLE_SIDE, centre
from spn.prnu.grey import to_grey

SURROUNDINGS = 31  # The number of neighbouring frequencies with which a peak is compared.


def resampling_peak(pixels: np.ndarray) -> float:
    """The highest peak in the spectrum of the second derivative, relative to its surroundings.

    Interpolated pixels are smoother than those that fall on an old pixel, and they recur with a
    period (Gallagher 2005). The periods of JPEG and of the colour mosaic are ignored. Chance gives
    a peak of about 13.
    """
    grey = to_grey(pixels[centre(pixels.shape, (SAMPLE_SIDE, SAMPLE_SIDE))])
    grey = grey[: len(grey) // PERIOD * PERIOD, : grey.shape[1] // PERIOD * PERIOD]
    second = np.array([1, -2, 1], np.float32)
    roughness = np.abs(cv2.sepFilter2D(grey, -1, second, second))
    roughness /= cv2.blur(roughness, (PERIOD, PERIOD)) + 0.1
    power = np.abs(scipy.fft.rfft2(roughness - roughness.mean())) ** 2
    power[:: len(grey) // PERIOD, :: grey.shape[1] // PERIOD] = 0
    # Straight edges raise whole rows and columns of the spectrum.
    windows = (SURROUNDINGS, 1), (1, SURROUNDINGS), (SURROUNDINGS // 3,) * 2
    around = [(cv2.blur(power, size) - power / np.prod(size)) for size in windows]
    return float((power / (np.max(around, axis=0) + 1e-6)).max())
