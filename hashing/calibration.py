"""Choosing thresholds from measured distances. A distance above the threshold means tampering."""

import numpy as np


def error_rates(
    similar: np.ndarray, tampered: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares of false alarms and of misses at each threshold."""
    passed = [
        np.searchsorted(np.sort(x), thresholds, "right") / len(x) for x in (similar, tampered)
    ]
    return 1 - passed[0], passed[1]


def _candidates(similar: np.ndarray, tampered: np.ndarray) -> np.ndarray:
    """Return a threshold halfway across each gap between distances, and the largest distance."""
    distances = np.unique(np.concatenate([similar, tampered]))
    return np.append((distances[1:] + distances[:-1]) / 2, distances[-1])


def equal_error_threshold(similar: np.ndarray, tampered: np.ndarray) -> float:
    """The paper's rule: where the two curves of correct decisions cross."""
    thresholds = _candidates(similar, tampered)
    false_alarms, misses = error_rates(similar, tampered, thresholds)
    return float(thresholds[np.argmin(np.maximum(false_alarms, misses))])


def least_error(similar: np.ndarray, tampered: np.ndarray) -> float:
    """Return the mean of the two error rates at the best threshold, chosen with hindsight."""
    rates = error_rates(similar, tampered, _candidates(similar, tampered))
    return float(np.mean(rates, axis=0).min())
