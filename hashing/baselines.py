"""The four hashes that the MV-SHPS paper compares with, each over the whole picture.

The wavelet hash is compared by the share of differing bits, the SVD and ring hashes by Euclidean
distance, and the quaternion-style hash by its worst block.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from hashing.keys import PUBLIC_KEY, uniform
from hashing.mvshps.preprocess import lightness, standardise
from hashing.mvshps.views import ring_view, svd_view, wavelet_view
from hashing.pixels import RGB_TO_YCC

_BLOCK = 16


def _grey(pixels: np.ndarray) -> np.ndarray:
    return 255 * cv2.cvtColor(standardise(pixels), cv2.COLOR_RGB2GRAY)[None]


class WaveletHash:
    """Venkatesan et al. (2000), without their Reed-Muller step: 208 statistics in 624 bits."""

    def __init__(self, photos: Iterable[np.ndarray]) -> None:
        """Place each statistic's eight levels at its randomly shifted quantiles over `photos`."""
        statistics = np.stack([self._statistics(photo) for photo in photos], axis=1)
        shifts = uniform(PUBLIC_KEY, "rounding", len(statistics), 1) / 2 - 0.25
        shares = (np.arange(1, 8) + shifts) / 8
        self._bounds = np.stack(list(map(np.quantile, statistics, shares)))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        levels = (self._statistics(pixels)[:, None] > self._bounds).sum(axis=1)
        gray_code = levels ^ (levels >> 1)
        return (gray_code[:, None] & [4, 2, 1]).astype(bool).ravel()

    @staticmethod
    def _statistics(pixels: np.ndarray) -> np.ndarray:
        return wavelet_view(_grey(pixels), coarse_tiles=64, detail_tiles=16)[0]


def svd_hash(pixels: np.ndarray) -> np.ndarray:
    """Kozat et al. (2004): 1,600 float32 values."""
    return svd_view(_grey(pixels), first=(100, 64), second=(20, 40))[0]


def ring_hash(pixels: np.ndarray) -> np.ndarray:
    """Ring partition and invariant vector distance (Tang et al. 2016): 40 integers."""
    distances = ring_view(lightness(standardise(pixels))[None], rings=40)[0]
    return np.rint(100 * distances).astype(np.int16)[np.argsort(uniform(PUBLIC_KEY, "rings", 40))]


def quaternion_hash(pixels: np.ndarray) -> np.ndarray:
    """A stand-in for Yan et al. (2016), whose details we could not read: (256, 7) float32.

    Edges, Y, Cb and Cr form a quaternion picture. Each block keeps its four means and the
    magnitudes of its quaternion Fourier transform at the three lowest frequencies.
    """
    luma, blue, red = cv2.split(standardise(pixels, _BLOCK**2) @ RGB_TO_YCC.T)
    edges = np.hypot(cv2.Sobel(luma, -1, 1, 0), cv2.Sobel(luma, -1, 0, 1)) / 4
    # The left-sided transform about the i axis is two complex transforms.
    halves = np.stack([edges + 1j * luma, blue + 1j * red]).reshape(2, *[_BLOCK] * 4)
    spectra = np.fft.fft2(halves.swapaxes(2, 3), norm="forward")[..., :2, :2].reshape(2, -1, 4)
    means, magnitudes = spectra[..., 0].T, np.linalg.norm(spectra[..., 1:], axis=0)
    return np.hstack([means.real, means.imag, magnitudes], dtype=np.float32)
