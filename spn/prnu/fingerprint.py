"""Estimating a fingerprint from a stream of photos, in constant memory."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from spn.prnu.calibration import Calibration
from spn.prnu.correlation import BLOCK, correlation
from spn.prnu.emphasis import fit_emphasis
from spn.prnu.guards.blind_spots import BlindSpots
from spn.prnu.guards.visibility import visibility

SAMPLE_SIDE = 1024  # A fingerprint's strength is measured on a central square of this side.
# Heavily compressed flat fields must not promise that any sharper photo will score far higher.
LEAST_VISIBILITY = 0.07
MOST_AT_ONCE = 64_000_000  # A photo with more pixels than this is processed in bands.
BAND, BAND_MARGIN = 2048, 128  # In rows. Both fit the grids of JPEG and the wavelet transform.

Terms = tuple[np.ndarray, np.ndarray | float]


class Extractor(Protocol):
    """A way to get the sensor pattern out of (H, W) or (H, W, 3) integer pixels."""

    name: str
    identity: str  # Extractors that give the same residuals have the same identity.
    weights: Any  # A network's weights, or None.
    calibration: Calibration
    learns_references: bool  # If this is False, references go through the wavelet filter.

    def reference(self, pixels: np.ndarray) -> Terms:
        """Return one photo's terms in the numerator and the denominator of the fingerprint."""

    def noise(self, term: np.ndarray) -> np.ndarray:
        """Clean a numerator's term, so that it can be compared with those of other photos."""

    def finish(self, estimate: np.ndarray) -> np.ndarray:
        """Turn the estimate into a fingerprint, by removing what other cameras share."""

    def probe(self, pixels: np.ndarray) -> np.ndarray:
        """Return the (H, W) float32 residual that is correlated with a fingerprint."""


class Estimate(NamedTuple):
    """A fingerprint and how good it is.

    Attributes:
        fingerprint: (H, W) float32.
        strength: The correlation with it that a photo of visibility 1 should reach.
        quality: The share of its power that is pattern and not noise.
    """

    fingerprint: np.ndarray
    strength: float
    quality: float


def reference_terms(extractor: Extractor, pixels: np.ndarray) -> Terms:
    """Call `extractor.reference`, band by band for a huge photo so that it needs less memory."""
    height, width = pixels.shape[:2]
    if height * width <= MOST_AT_ONCE:
        return extractor.reference(pixels)
    term = np.empty((height, width), np.float32)
    weight: np.ndarray | float = np.empty_like(term)
    for top in range(0, height, BAND):
        start = max(top - BAND_MARGIN, 0)
        band, band_weight = extractor.reference(pixels[start : top + BAND + BAND_MARGIN])
        kept = slice(top - start, top - start + BAND)
        term[top : top + BAND] = band[kept]
        if isinstance(band_weight, np.ndarray) and isinstance(weight, np.ndarray):
            weight[top : top + BAND] = band_weight[kept]
        else:
            weight = band_weight
    return term, weight


def terms_within(terms: Terms, window: tuple[slice, slice]) -> Terms:
    """Crop a term and its weight to a window."""
    term, weight = terms
    return term[window], weight[window] if isinstance(weight, np.ndarray) else weight


class _Sums:
    """The two sums of the estimator K = sum(W J) / (sum(J^2) + 1).

    The denominator stays a single number for as long as the weights are single numbers.
    """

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
        fingerprint[blind] = 0  # The clean-up has spread values into the blind spots.
        return fingerprint

    def state(self, key: str) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the quotient, and the root of the weight in each block as a multiple of a step.

        The weight only decides how much later photos count, so it need not be exact.
        """
        yield f"{key}.mean", self.numerator / self.denominator
        weight = np.atleast_2d(self.denominator).astype(np.float32, copy=False)
        blocks = [-(-side // BLOCK) for side in weight.shape]
        root = np.sqrt(cv2.resize(weight, blocks[::-1], interpolation=cv2.INTER_AREA))
        step = root.max(keepdims=True) / 255
        yield f"{key}.root", np.rint(root / step).astype(np.uint8)
        yield f"{key}.step", step

    def restore(self, key: str, state: Mapping[str, np.ndarray]) -> None:
        weight = np.square(state[f"{key}.root"].clip(1) * state[f"{key}.step"])
        if weight.size > 1:
            weight = cv2.resize(weight, self.numerator.shape[::-1])
        self.denominator = weight if weight.size > 1 else weight.item()
        np.multiply(state[f"{key}.mean"], weight, out=self.numerator)


class FingerprintEstimator:
    """Sums `extractor.reference` over photos of one shape.

    Args:
        companions: Further extractors, whose sums are only kept for `all_sums`.
    """

    def __init__(
        self, extractor: Extractor, shape: tuple[int, int], companions: Sequence[Extractor] = ()
    ) -> None:
        self.extractor, self.extractors = extractor, [extractor, *companions]
        self.count = 0
        self._centre = centre(shape, (SAMPLE_SIDE, SAMPLE_SIDE))
        central_shape = tuple(side.stop - side.start for side in self._centre)
        self._whole = {each.name: _Sums(shape) for each in self.extractors}
        # The even and the odd photos are also summed apart, to measure how well they agree.
        self._halves = {name: (_Sums(central_shape), _Sums(central_shape)) for name in self._whole}
        self._blind_spots = BlindSpots(shape)
        self._visible_power = 0.0

    def add(self, terms: Iterable[Terms], frames: Sequence[np.ndarray]) -> None:
        """Add one reference, from its terms for each extractor and the pixels behind them."""
        remaining = iter(terms)
        for name, whole in self._whole.items():
            whole.add(*(pair := next(remaining)))
            self._halves[name][self.count % 2].add(*terms_within(pair, self._centre))
            del pair  # Free these planes before the next are computed.
        for pixels in frames:
            self._visible_power += visibility(pixels[self._centre]).weight ** 2 / len(frames)
            self._blind_spots.add(pixels)
        self.count += 1

    def estimate(self, emphasis: np.ndarray | None = None) -> Estimate:
        """Estimate the fingerprint from the photos so far.

        `emphasis` is a filter to apply to it. Without one, a learned fingerprint fits its own.
        """
        blind = self._blind_spots.mask()
        fingerprint = self._whole[self.extractor.name].fingerprint(self.extractor, blind)
        halves = self._halves[self.extractor.name]
        even, odd = (half.fingerprint(self.extractor, blind[self._centre]) for half in halves)
        if emphasis is None and self.extractor.learns_references:
            emphasis = fit_emphasis(even, odd)
        if emphasis is not None:
            fingerprint = cv2.filter2D(fingerprint, -1, emphasis)
            fingerprint[blind] = 0
        snr = _signal_to_noise(even, odd)
        of_fingerprint, of_one_photo = snr / (snr + 1), snr / (snr + self.count)
        visible = max(np.sqrt(self._visible_power / self.count), LEAST_VISIBILITY)
        strength = float(np.sqrt(of_fingerprint * of_one_photo) / visible)
        return Estimate(fingerprint, strength, of_fingerprint)

    def all_sums(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the named arrays from which `restore` goes on, then drop the companions' sums."""
        yield "totals", np.array([self.count, self._visible_power])
        yield from self._blind_spots.state().items()
        for name, whole in self._whole.items():
            yield from whole.state(name)
            even, odd = self._halves[name]
            yield from even.state(f"{name}.even")
            yield from odd.state(f"{name}.odd")
        self.extractors = [self.extractor]
        self._whole = {self.extractor.name: self._whole[self.extractor.name]}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on from the `all_sums` of an estimator that had at least these extractors."""
        self.count, self._visible_power = int(state["totals"][0]), float(state["totals"][1])
        self._blind_spots.restore(state)
        for name, whole in self._whole.items():
            whole.restore(name, state)
            even, odd = self._halves[name]
            odd.restore(f"{name}.odd", state)
            if f"{name}.even.mean" in state:
                even.restore(f"{name}.even", state)
            else:  # Some files hold sums so exact that this half is left to be derived.
                term, weight = terms_within((whole.numerator, whole.denominator), self._centre)
                rest = np.maximum(weight - odd.denominator, 0, dtype=np.float32)
                even.add(term - odd.numerator, rest)


def _signal_to_noise(even: np.ndarray, odd: np.ndarray) -> float:
    """Estimate the signal-to-noise ratio of the mean of two halves from their correlation."""
    agreement = min(correlation(even, odd) - 2 / math.sqrt(even.size), 0.999)
    return max(2 * agreement / (1 - agreement), 0.0)


def predicted_score(strength: float, visible_weight: float, pixels: int) -> float:
    """Return the score that a photo from this camera should typically reach."""
    return strength * visible_weight * float(np.sqrt(pixels))


def centre(shape: tuple[int, ...], size: tuple[int, int]) -> tuple[slice, slice]:
    """Return the central window of at most `size`, which starts on the JPEG grid."""
    height, width = min(size[0], shape[0]), min(size[1], shape[1])
    top, left = (shape[0] - height) // 32 * 16, (shape[1] - width) // 32 * 16
    return np.s_[top : top + height, left : left + width]
