"""Figures of a detector whose higher scores mean "positive"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import auc, roc_curve

Scores = Sequence[float] | np.ndarray


def separation(positive: Scores, negative: Scores) -> float:
    """The gap between the means, in RMS of the negative scores; 0 if those are all 0."""
    spread = np.sqrt(np.mean(np.square(negative)))
    return float((np.mean(positive) - np.mean(negative)) / spread) if spread else 0.0


class Roc(NamedTuple):
    """False-alarm and detection rates, as the threshold falls."""

    false_alarms: np.ndarray
    detections: np.ndarray

    @classmethod
    def of(cls, positive: Scores, negative: Scores) -> "Roc":
        labels = np.repeat([1, 0], [len(positive), len(negative)])
        return cls(
            *roc_curve(labels, np.concatenate([positive, negative]), drop_intermediate=False)[:2]
        )

    @property
    def auc(self) -> float:
        return float(auc(self.false_alarms, self.detections))

    @property
    def equal_error_rate(self) -> float:
        excess = self.false_alarms - (1 - self.detections)
        return float(np.interp(0, excess, self.false_alarms))

    def detection_at(self, false_alarms: float) -> float:
        """The best detection rate among thresholds that keep to this false-alarm rate."""
        return float(self.detections[self.false_alarms <= false_alarms].max())
