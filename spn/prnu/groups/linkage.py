"""Grouping photos by the correlations of their noise."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from spn.media.orientation import composed, inverse
from spn.prnu.calibration import Calibration
from spn.prnu.guards.sketch import spectra

# Two groups of one camera correlate across as much as within. Those of one model, far less.
LEAST_CROSS_RATIO = 0.2
# Bounds on the correlation within a group: what a lone photo is given, and what copies may exceed.
COHESION = (0.002, 0.05)
CELL = 8  # Blocks across which a spectrum is taken as constant.


class Links(NamedTuple):
    """For each photo its group's label, its score against the rest, and its turn in the group.

    A photo that stays alone has a label of its own, and the best score that it reached.
    `across` is (T, G, G): the score of each group of several photos, in the order of their labels,
    with each other one under the EXIF orientation t + 1.
    """

    labels: np.ndarray
    scores: np.ndarray
    turns: np.ndarray
    across: np.ndarray


def score_factor(blocks: np.ndarray) -> float:
    """A factor for each of two photos that takes their correlation to a score of deviation <= 1.

    Noise that is gathered in a few places and frequencies agrees more often by chance. By the
    Cauchy-Schwarz inequality, each photo can be charged for that alone.
    """
    rows, columns = (side // CELL for side in blocks.shape[:2])
    power = np.square(spectra(blocks[: rows * CELL, : columns * CELL]))
    profile = power.reshape(rows, CELL, columns, CELL, -1).mean(axis=(1, 3))
    if not profile.any():
        return 0.0
    return float((blocks.size * profile.mean() ** 2 / np.square(profile).mean()) ** 0.25)


def normalised(products: np.ndarray) -> np.ndarray:
    """(T, N, N) inner products to correlations, in place."""
    norms = np.sqrt(np.maximum(products[0].diagonal(), 1e-9))
    products /= norms
    products /= norms[:, None]
    return products


class Bar(NamedTuple):
    """What a link must reach, if any of so many `hypotheses` may be wrong only at `rate`."""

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
    """Join the two groups whose summed noise agrees best, for as long as they score `least`.

    Args:
        correlations: (T, N, N), of photo i with photo j under the EXIF orientation t + 1.
        score_factors: Each photo's `score_factor`.
        counted: (N, N) bool, the pairs whose correlation is evidence of a camera.
        cross_ratio: How well two groups must correlate across, as a share of how they do within.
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
    """Each group stands for the sum of its photos' noise, all turned the same way."""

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
        """Against every group; 0 where the likeness is only that of two cameras of one model."""
        sums = self._sums[:, group].max(axis=0)
        within = self._sums_within / (self._weights_within + 1e-9)
        cohesion = within.clip(*COHESION)
        # Copies seldom make up both of two larger groups, so the looser one needs no bound.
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
        """The correlations of photos as they lie in their group."""
        turns = self._composed[self.turns[columns], self._inverse[self.turns[rows]][:, None]]
        return self._correlations[turns, np.array(rows)[:, None], columns]
