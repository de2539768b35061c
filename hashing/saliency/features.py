"""The 53 colour and texture features of each superpixel."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from hashing.saliency.superpixels import Superpixels, rescale

# Filter sizes below are in pixels of a picture with this side.
_FILTER_SIDE = 256


def feature_matrix(rgb: np.ndarray, superpixels: Superpixels) -> np.ndarray:
    """Return (53, N): RGB, hue, saturation, 12 steerable bands and 36 log-Gabor magnitudes."""

    def pooled(maps: np.ndarray) -> np.ndarray:
        return (superpixels.pooling @ maps.reshape(len(maps), -1).T).T

    colour = pooled(np.stack([rescale(channel) for channel in cv2.split(rgb)]))
    colour = 1.5 * (colour - 1.2 * np.median(colour, axis=1, keepdims=True))
    hue, saturation, _ = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))

    spectrum = fft.fft2(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    steerable_filters, gabor_filters = _filters(len(rgb))
    bands = fft.ifft2(spectrum * steerable_filters, overwrite_x=True).imag
    strength = np.sqrt(np.square(bands).mean(axis=(1, 2)))[:, None] + 1e-5
    magnitudes = np.abs(fft.ifft2(spectrum * gabor_filters, overwrite_x=True))
    return np.vstack(
        [
            colour,
            pooled(np.stack([hue / 360 - 0.5, saturation])),
            (33 + 10.5 * pooled(bands) / strength) / 255,
            pooled(magnitudes) / (magnitudes.max(axis=(1, 2))[:, None] + 1e-5),
        ],
        dtype=np.float64,
    )


@cache
def _filters(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequency responses of both filter banks."""
    axis = fft.fftfreq(side)
    down, across = np.meshgrid(axis, axis, indexing="ij")
    radius, angle = np.hypot(down, across), np.arctan2(-down, across)
    frequency = np.maximum(radius * side / _FILTER_SIDE, 1e-9)
    # Third derivatives of a Gaussian stand in for Simoncelli's sp3 pyramid, which steers alike.
    steerable = [
        (2 * np.pi * sigma * frequency * np.cos(angle - direction)) ** 3
        * np.exp(-2 * (np.pi * sigma * frequency) ** 2)
        for sigma in (1, 2, 4)
        for direction in np.arange(4) * np.pi / 4
    ]
    gabor = [
        np.exp(-(np.log(frequency * wavelength) ** 2) / (2 * np.log(0.65) ** 2))
        * (1 + np.cos(np.minimum(6 * np.arccos(np.cos(angle - direction)), np.pi)))
        / (2 + 2 * (radius / 0.45) ** 30)
        for wavelength in (6, 12, 24)
        for direction in np.arange(12) * np.pi / 12
    ]
    # Rounding clears subnormal floats, which are slow.
    return np.round(steerable, 9).astype(np.float32), np.round(gabor, 9).astype(np.float32)
