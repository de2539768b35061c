"""Estimating a fingerprint from a stream of photos, in constant memory."""

from typing import NamedTuple, Protocol

import numpy as np

from spn.prnu.blind_spots import BlindSpots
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


class _Sums:
    """The estimator K = sum(W J) / (sum(J^2) + 1). A weight that is one number stays one."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.numerator = np.zeros(shape, np.float32)
        self.denominator: np.ndarray | float = 1.0

    def add(self, term: np.ndarray, weight: np.ndarray | float) -> None:
        self.numerator += term
        self.denominator += weight

    def fingerprint(self, extractor: Extractor, blind: np.ndarray) -> np.ndarray:
        estimate = self.numerator / self.denominator
        estimate[blind] = 0
        fingerprint = extractor.finish(estimate)
        fingerprint[blind] = 0  # The clean-up spreads into them.
        return fingerprint


class FingerprintEstimator:
    """Sums `extractor.reference` over photos of one shape."""

    def __init__(self, extractor: Extractor, shape: tuple[int, int]) -> None:
        self.extractor = extractor
        self.count = 0
        self._whole = _Sums(shape)
        self._centre = centre(shape, (SAMPLE_SIDE, SAMPLE_SIDE))
        self._halves = [_Sums(self._whole.numerator[self._centre].shape) for _ in range(2)]
        self._blind_spots = BlindSpots(shape)
        self._visible_power = 0.0

    def add(self, pixels: np.ndarray) -> None:
        term, weight = self.extractor.reference(pixels)
        self._whole.add(term, weight)
        central = weight[self._centre] if isinstance(weight, np.ndarray) else weight
        self._halves[self.count % 2].add(term[self._centre], central)
        self._visible_power += visibility(pixels[self._centre]).weight ** 2
        self._blind_spots.add(pixels)
        self.count += 1

    def estimate(self) -> Estimate:
        blind = self._blind_spots.mask()
        return Estimate(
            self._whole.fingerprint(self.extractor, blind), self._strength(blind[self._centre])
        )

    def _strength(self, blind: np.ndarray) -> float:
        """From how well the even and the odd photos agree; 0 when they do not."""
        even, odd = (half.fingerprint(self.extractor, blind) for half in self._halves)
        agreement = correlation(even, odd) - 2 / np.sqrt(even.size)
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
