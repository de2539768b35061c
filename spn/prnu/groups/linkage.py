"""Agglomerative clustering of photos by the correlations of their residuals."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from spn.media.orientation import composed, inverse
from spn.prnu.calibration import Calibration
from spn.prnu.guards.sketch import spectra

# Two groups from one camera correlate with each other as well as they do internally. Groups from
# two devices of one model reach a far smaller share of that.
LEAST_CROSS_RATIO = 0.2
# The correlation within a group is clipped to these bounds. The lower stands in for a single photo,
# which has none, and the upper stops copies of one photo from inflating it.
COHESION = (0.002, 0.05)
CELL = 8  # The side, in blocks, of the areas in which the noise spectrum is taken as constant.


class Links(NamedTuple):
    """The outcome of `link`.

    Attributes:
        labels: Each photo's group. A photo that stays alone has a label of its own.
        scores: Each photo's score against the rest of its group, or its best score if it is alone.
        turns: The EXIF orientation that lines each photo up with its group.
        across: The (T, G, G) scores between the groups of several photos, in the order of their
            labels, with the second group in EXIF orientation t + 1.
    """

    labels: np.ndarray
    scores: np.ndarray
    turns: np.ndarray
    across: np.ndarray


def score_factor(blocks: np.ndarray) -> float:
    """One photo's factor in `score = correlation * first factor * second factor`.

    Between different cameras, that score has a standard deviation of at most 1. Noise that is
    concentrated in a few places and frequencies correlates more by chance, and so gets a smaller
    factor. The Cauchy-Schwarz inequality lets each photo's factor be computed on its own.

    Args:
        blocks: The residual, as (rows, columns, 8, 8).
    """
    rows, columns = (side // CELL for side in blocks.shape[:2])
    power = np.square(spectra(blocks[: rows * CELL, : columns * CELL]))
    profile = power.reshape(rows, CELL, columns, CELL, -1).mean(axis=(1, 3))
    if not profile.any():
        return 0.0
    return float((blocks.size * profile.mean() ** 2 / np.square(profile).mean()) ** 0.25)


def normalised(products: np.ndarray) -> np.ndarray:
    """Turn (T, N, N) inner products into correlations, in place."""
    norms = np.sqrt(np.maximum(products[0].diagonal(), 1e-9))
    products /= norms
    products /= norms[:, None]
    return products


class LinkThreshold(NamedTuple):
    """The score that a link needs.

    Attributes:
        pixels: The number of pixels that are correlated.
        hypotheses: The number of links that are tried.
        rate: The accepted probability that any of them is wrongly made.
    """

    calibration: Calibration
    pixels: int
    hypotheses: int
    rate: float

    @property
    def score(self) -> float:
        return self._offset - float(ndtri(self.rate / max(self.hypotheses, 1)))

    def false_alarm(self, score: float) -> float:
        return min(1.0, max(self.hypotheses, 1) * float(ndtr(self._offset - score)))

    @property
    def _offset(self) -> float:
        return self.calibration.shared * math.sqrt(self.pixels)


def link(
    correlations: np.ndarray,
    score_factors: np.ndarray,
    counted: np.ndarray,
    least: float,
    cross_ratio: float = LEAST_CROSS_RATIO,
) -> Links:
    """Keep merging the two groups whose summed residuals agree best, while they score `least`.

    Args:
        correlations: The (T, N, N) correlations of photo i with photo j in EXIF orientation t + 1.
        score_factors: Each photo's `score_factor`.
        counted: (N, N) bool. False for pairs whose correlation is no evidence of a common camera.
        cross_ratio: The least correlation between two groups, as a share of that within them.
    """
    count = len(score_factors)
    groups = _Groups(correlations, score_factors, counted, cross_ratio)
    table = np.stack([groups.scores(one) for one in range(count)])
    while True:
        one, other = divmod(int(table.argmax()), count)
        if table[one, other] < least:
            break
        groups.merge(one, other)
        table[other] = table[:, other] = 0
        table[one] = table[:, one] = groups.scores(one)
    scores = [
        groups.score_within(photo) if len(groups.members[label]) > 1 else table[photo].max()
        for photo, label in enumerate(groups.labels)
    ]
    return Links(groups.labels, np.array(scores), groups.turns + 1, groups.across())


class _Groups:
    """The groups during `link`. Each stands for the sum of its photos' aligned residuals.

    The sums themselves are never formed: their products follow from the table of correlations.
    """

    def __init__(
        self,
        correlations: np.ndarray,
        score_factors: np.ndarray,
        counted: np.ndarray,
        cross_ratio: float,
    ) -> None:
        self._cross_ratio = cross_ratio
        turns, count, _ = correlations.shape
        self._correlations, self._score_factors, self._counted = (
            correlations,
            score_factors,
            counted,
        )
        self._weights = np.outer(score_factors, score_factors).astype(np.float32) * counted
        np.fill_diagonal(self._weights, 0)
        self._sums = correlations * self._weights
        self._powers = np.ones(count)
        self._sums_within, self._weights_within = np.zeros(count), np.zeros(count)
        self.turns = np.zeros(count, int)
        self._inverse = np.array([inverse(a + 1) - 1 for a in range(turns)])
        self._composed = np.array(
            [[composed(a + 1, b + 1) - 1 for b in range(turns)] for a in range(turns)]
        )
        self.labels = np.arange(count)
        self.members = [[photo] for photo in range(count)]

    def scores(self, group: int) -> np.ndarray:
        """This group's score against each group; 0 where it fails the test of `cross_ratio`."""
        sums = self._sums[:, group].max(axis=0)
        within = self._sums_within / (self._weights_within + 1e-9)
        cohesion = within.clip(*COHESION)
        # Two groups of three or more are seldom both made of copies, so the lower of their internal
        # correlations can be used without clipping.
        within *= np.bincount(self.labels, minlength=len(within)) > 2
        usual = np.maximum(np.sqrt(cohesion[group] * cohesion), np.minimum(within[group], within))
        expected = usual * self._weights[group]
        is_one_camera = sums >= self._cross_ratio * expected
        return (is_one_camera * sums / np.sqrt(self._powers[group] * self._powers)).astype(
            np.float32
        )

    def across(self) -> np.ndarray:
        labels = np.flatnonzero([len(members) > 1 for members in self.members])
        powers = self._powers[labels]
        return self._sums[:, labels[:, None], labels] / np.sqrt(np.outer(powers, powers))

    def merge(self, kept: int, added: int) -> None:
        sums, weights, moved = self._sums, self._weights, self.members[added]
        turn = int(sums[:, kept, added].argmax())
        self.turns[moved] = self._composed[self.turns[moved], turn]
        across = self._aligned(self.members[kept], moved).sum()
        self._powers[kept] += self._powers[added] + 2 * across
        self._sums_within[kept] += self._sums_within[added] + sums[turn, kept, added]
        self._weights_within[kept] += self._weights_within[added] + weights[kept, added]

        sums[:, :, kept] += sums[self._composed[turn], :, added]
        sums[:, kept] = sums[self._inverse, :, kept]
        weights[kept] = weights[:, kept] = weights[kept] + weights[added]
        for table in (sums, weights):
            table[..., added, :] = table[..., added] = table[..., kept, kept] = 0
        self.labels[moved] = kept
        self.members[kept] += moved
        self.members[added] = []

    def score_within(self, photo: int) -> float:
        label = self.labels[photo]
        rest = [other for other in self.members[label] if other != photo]
        agreement = self._aligned([photo], rest)[0]
        weights = (
            self._score_factors[photo] * self._score_factors[rest] * self._counted[photo, rest]
        )
        power = self._powers[label] - 1 - 2 * agreement.sum()
        return float(agreement @ weights / math.sqrt(max(power, 1)))

    def _aligned(self, rows: list[int], columns: list[int]) -> np.ndarray:
        """The correlations between two lists of photos, each turned as it lies in its group."""
        turns = self._composed[self.turns[columns], self._inverse[self.turns[rows]][:, None]]
        return self._correlations[turns, np.array(rows)[:, None], columns]
