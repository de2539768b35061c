"""How wrong cameras score, and what follows for the probability of a false alarm."""

import math
import sys
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

SPREAD_MARGIN = 1.15
SHARED_MARGIN = 1.5
RETENTION_MARGIN = 0.5
MISSED_SHARE = 0.05


@dataclass(frozen=True)
class Calibration:
    """A wrong camera's block score on N pixels is taken as normal(shared sqrt(N), spread).

    Attributes:
        spread: Deviation of the score, margin included.
        shared: Correlation that different cameras may have in common, margin included.
        retention: Share of its predicted score that the right camera reaches 19 times in 20,
            margin included.
        comparisons: Number of wrong-camera scores behind the fit.
        source: Where those scores came from.
    """

    spread: float
    shared: float
    retention: float
    comparisons: int
    source: str

    def false_alarm(self, score: float, pixels: int, hypotheses: float = 1) -> float:
        """Bound on the chance that any of `hypotheses` wrong alignments scores this high."""
        excess = (score - self.shared * math.sqrt(pixels)) / self.spread
        tail = max(math.erfc(excess / math.sqrt(2)) / 2, sys.float_info.min)  # No chance is 0.
        return min(1.0, hypotheses * tail)

    def needed_score(self, rate: float, pixels: int, hypotheses: float = 1) -> float:
        """The score at which `false_alarm` falls to `rate`."""
        rarity = -NormalDist().inv_cdf(max(rate / hypotheses, sys.float_info.min))
        return self.shared * math.sqrt(pixels) + self.spread * rarity

    def no_looser_than(self, other: "Calibration") -> "Calibration":
        """This calibration, made as cautious as `other` wherever it is not already."""
        return Calibration(
            max(self.spread, other.spread),
            max(self.shared, other.shared),
            min(self.retention, other.retention),
            self.comparisons,
            self.source,
        )


def fit_calibration(
    wrong: list[np.ndarray], pixels: int, reached: np.ndarray, source: str
) -> Calibration:
    """Fit to measured block scores.

    Args:
        wrong: Scores of wrong-camera tiles, one array for each pair of cameras.
        pixels: Pixels in a tile.
        reached: Right-camera scores over their predictions.
        source: A description of the cameras.
    """
    from scipy.special import ndtri

    pooled = np.concatenate(wrong)
    # Take the widest estimate, from the deviation or from any tail that holds ten scores.
    tails = [10.0**-power for power in range(2, 7) if len(pooled) >= 10 ** (power + 1)]
    spread = max(1, pooled.std(), *(np.quantile(pooled, 1 - p) / -ndtri(p) for p in tails))
    # The worst pair counts. Its sampling error is taken off, or a small set would be too strict.
    offset = max(0, *(scores.mean() - 2 * spread / np.sqrt(len(scores)) for scores in wrong))
    usual = np.quantile(reached, MISSED_SHARE) if len(reached) else 0
    return Calibration(
        spread=float(SPREAD_MARGIN * spread),
        shared=float(SHARED_MARGIN * offset / np.sqrt(pixels)),
        retention=float(RETENTION_MARGIN * np.clip(usual, 0, 1)),
        comparisons=len(pooled),
        source=source,
    )
