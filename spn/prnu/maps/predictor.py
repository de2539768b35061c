"""Sliding correlation, and the correlation predictor of Chen, Fridrich, Goljan and Lukas (2008).

This is the localization method of the SPN-CNN paper. Windows are centred every 8 pixels.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import cv2
import numpy as np
import pywt
from scipy import ndimage

from spn.prnu.correlation import BLOCK
from spn.prnu.maps.blocks import block_means

WINDOW = 64
PATCHES = 20_000


def window_means(plane: np.ndarray, window: int = WINDOW) -> np.ndarray:
    """The mean in a window round each block. The cost does not depend on `window`."""
    return cv2.blur(block_means(plane.astype(np.float32)), (window // BLOCK,) * 2)


def sliding_correlation(
    residual: np.ndarray, fingerprint: np.ndarray, window: int = WINDOW
) -> np.ndarray:
    """The normalised correlation in a window round each block."""
    planes = residual, fingerprint, residual**2, fingerprint**2, residual * fingerprint
    w, k, ww, kk, wk = (window_means(plane, window) for plane in planes)
    return (wk - w * k) / np.sqrt(np.maximum((ww - w**2) * (kk - k**2), 1e-24))


def regressors(grey: np.ndarray) -> np.ndarray:
    """The predictor's inputs, (rows, columns, 15): 1, four features, and their products in pairs.

    The features are the paper's: intensity, texture, flatness, and intensity times texture.
    """
    coefficients = pywt.wavedec2(np.pad(grey, 8, "symmetric"), "db4", "periodization", level=2)
    coefficients[0][:] = 0
    highpass = pywt.waverec2(coefficients, "db4", "periodization")[8:, 8:][
        : len(grey), : grey.shape[1]
    ]
    intensity = np.where(grey <= 250, grey / 250, np.exp(-((grey - 250) ** 2) / 6))
    texture = 1 / (1 + _local_variance(highpass))
    flatness = _local_variance(grey) < (0.03 * grey) ** 2
    features = [
        window_means(plane) for plane in (intensity, texture, flatness, intensity * texture)
    ]
    products = [a * b for a, b in combinations_with_replacement(features, 2)]
    return np.dstack([np.ones_like(features[0]), *features, *products])


def _local_variance(plane: np.ndarray) -> np.ndarray:
    return (cv2.blur(plane**2, (5, 5)) - cv2.blur(plane, (5, 5)) ** 2).clip(0) * (25 / 24)


@dataclass(frozen=True)
class Predictor:
    """Predicts the correlation that an untouched window should have, from its content.

    Attributes:
        weights: The least-squares coefficient of each of the `regressors`.
        error: The standard deviation of the prediction's errors.
        chance: The standard deviation of the correlation with a wrong fingerprint.
    """

    weights: np.ndarray
    error: float
    chance: float

    @classmethod
    def fit(
        cls,
        photos: Iterable[tuple[np.ndarray, np.ndarray]],
        count: int,
        fingerprint: np.ndarray,
        rng: np.random.Generator,
    ) -> "Predictor":
        """Fit to `PATCHES` random windows of `count` untouched (grey image, residual) pairs."""
        displaced = np.roll(fingerprint, (WINDOW // 2, WINDOW // 2), (0, 1))
        samples = []
        for grey, residual in photos:
            right, wrong = (sliding_correlation(residual, k) for k in (fingerprint, displaced))
            table = np.dstack([right, wrong, regressors(grey)]).reshape(right.size, -1)
            samples.append(rng.choice(table, min(PATCHES // count, len(table)), replace=False))
        table = np.concatenate(samples, dtype=np.float64)
        weights = np.linalg.lstsq(table[:, 2:], table[:, 0])[0]
        return cls(
            weights, float(np.std(table[:, 2:] @ weights - table[:, 0])), float(table[:, 1].std())
        )

    def locate(
        self, grey: np.ndarray, residual: np.ndarray, fingerprint: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the predicted less the measured correlation, and the mask of altered blocks.

        A block is altered if its correlation is both as low as chance and well below the
        prediction.
        """
        measured = sliding_correlation(residual, fingerprint)
        shortfall = (regressors(grey) @ self.weights).clip(0) - measured
        labels, _ = ndimage.label((measured < 2 * self.chance) & (shortfall > 2.33 * self.error))
        is_large = np.bincount(labels.ravel()) >= (WINDOW // 2 // BLOCK) ** 2
        mask = ndimage.binary_dilation(is_large[labels] & (labels > 0), np.ones((3, 3)))
        return shortfall.astype(np.float32), mask
