"""Estimating a fingerprint from a stream of photos, in constant memory."""

from typing import NamedTuple, Protocol

import numpy as np

from spn.prnu.calibration import Calibration
from spn.prnu.correlation import correlation
from spn.prnu.visibility import visibility

SAMPLE_SIDE = 1024  # The centre on which a fingerprint's strength is measured.
# Heavily compressed flat fields must not promise that any sharper photo will score far higher.
LEAST_VISIBILITY = 0.07


class Extractor(Protocol):
    """A way to get the sensor pattern out of (H, W) or (H, W, 3) integer pixels."""

    name: str
    calibration: Calibration

    def reference(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """One photo's terms in the numerator and the denominator of the fingerprint."""

    def finish(self, estimate: np.ndarray) -> np.ndarray:
        """The fingerprint, cleaned of what other cameras share."""

    def probe(self, pixels: np.ndarray) -> np.ndarray:
        """The (H, W) float32 residual to correlate with a fingerprint."""


class Estimate(NamedTuple):
    """A fingerprint, and the correlation with it that a photo of visibility 1 should reach."""

    fingerprint: np.ndarray
    strength: float


class FingerprintEstimator:
    """Sums `extractor.reference` over photos of one shape: K = sum(W J) / (sum(J^2) + 1)."""

    def __init__(self, extractor: Extractor, shape: tuple[int, int]) -> None:
        self.extractor = extractor
        self.count = 0
        self._sums = np.zeros((2, *shape), np.float32)
        self._centre = centre(shape, (SAMPLE_SIDE, SAMPLE_SIDE))
        self._odd_sums = np.zeros_like(self._sums[:, *self._centre])
        self._visible_power = 0.0

    def add(self, pixels: np.ndarray) -> None:
        for total, odd, term in zip(
            self._sums, self._odd_sums, self.extractor.reference(pixels), strict=True
        ):
            total += term
            if self.count % 2:
                odd += np.broadcast_to(term, total.shape)[self._centre]
        self._visible_power += visibility(pixels[self._centre]).weight ** 2
        self.count += 1

    def estimate(self) -> Estimate:
        return Estimate(self._fingerprint(self._sums), self._strength())

    def _fingerprint(self, sums: np.ndarray) -> np.ndarray:
        return self.extractor.finish(sums[0] / (sums[1] + 1))

    def _strength(self) -> float:
        """From how well the even and the odd photos agree; 0 when they do not."""
        odd, even = self._odd_sums, self._sums[:, *self._centre] - self._odd_sums
        chance = 2 / np.sqrt(odd[0].size)
        agreement = correlation(self._fingerprint(odd), self._fingerprint(even)) - chance
        if agreement <= 0:
            return 0.0
        snr = 2 * agreement / (1 - agreement)
        of_fingerprint, of_one_photo = snr / (snr + 1), snr / (snr + self.count)
        visible = max(np.sqrt(self._visible_power / self.count), LEAST_VISIBILITY)
        return float(np.sqrt(of_fingerprint * of_one_photo) / visible)


def predicted_score(strength: float, visible_weight: float, pixels: int) -> float:
    """The score that a photo from this camera should typically reach."""
    return strength * visible_weight * float(np.sqrt(pixels))


def centre(shape: tuple[int, ...], size: tuple[int, int]) -> tuple[slice, slice]:
    """The central window of at most `size`, starting on the JPEG grid."""
    height, width = min(size[0], shape[0]), min(size[1], shape[1])
    top, left = (shape[0] - height) // 32 * 16, (shape[1] - width) // 32 * 16
    return np.s_[top : top + height, left : left + width]
