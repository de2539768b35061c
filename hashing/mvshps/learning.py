"""Semi-supervised projections (section 2.2; Wang, Kumar and Chang 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from hashing.mvshps.views import VIEWS

DIGITS = 64
# This share of a view's mean variance is added before whitening, since directions far below it hold
# only noise.
_WHITENING_FLOOR = 0.03


@dataclass(frozen=True)
class RegionSamples:
    """Labelled features of one region of one photo, a row for each variant.

    `benign` starts with the original. `tampered` may have no rows.
    """

    benign: np.ndarray
    tampered: np.ndarray


def standardisation(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the divisor that give every view the same total variance."""
    scale = np.maximum(features.std(axis=0, dtype=np.float64), 1e-6)
    for view in VIEWS.values():
        scale[view] *= np.sqrt(view.stop - view.start)
    return features.mean(axis=0, dtype=np.float64), scale


def whitening(covariance: np.ndarray) -> np.ndarray:
    """Return the symmetric matrix that gives each view, by itself, unit covariance.

    Without it, the learned directions would be spent on brightness and broad shading, which edits
    hardly change.
    """
    blocks = []
    for view in VIEWS.values():
        variances, axes = np.linalg.eigh(covariance[view, view])
        blocks.append(axes / np.sqrt(variances + _WHITENING_FLOOR * variances.mean()) @ axes.T)
    return scipy.linalg.block_diag(*blocks)


def label_scatter(groups: Sequence[RegionSamples], similar_weight: float) -> np.ndarray:
    """Return `X S X'` without forming S.

    S links an original with each variant. Its tampered links add up to -1, and its benign ones to
    `similar_weight`. The diagonal makes every row sum to zero, so that scene content cancels and
    only the differences within a pair remain.
    """
    benign, tampered = _difference_moments(groups)
    return tampered - similar_weight * benign


def semi_supervised(labelled: np.ndarray, covariance: np.ndarray, eta: float) -> np.ndarray:
    """Return the orthonormal W that maximises `tr(W' (X S X' + eta X X') W)`."""
    return leading_eigenvectors(labelled + eta * covariance)


def discriminant(groups: Sequence[RegionSamples]) -> np.ndarray:
    """The directions in which edits are largest relative to benign changes. Not in the paper."""
    benign, tampered = _difference_moments(groups)
    floor = 1e-3 * np.trace(benign) / len(benign)
    return leading_eigenvectors(tampered, benign + floor * np.eye(len(benign)))


def _difference_moments(groups: Sequence[RegionSamples]) -> tuple[np.ndarray, np.ndarray]:
    """Return the second moments of benign, then tampered, variants about their originals."""
    benign = np.vstack([group.benign[1:] - group.benign[0] for group in groups])
    tampered = np.vstack([group.tampered - group.benign[0] for group in groups])
    return benign.T @ benign / len(benign), tampered.T @ tampered / max(len(tampered), 1)


def leading_eigenvectors(matrix: np.ndarray, metric: np.ndarray | None = None) -> np.ndarray:
    """Return up to DIGITS columns. The matrix may be indefinite, which would mislead an SVD."""
    vectors = scipy.linalg.eigh(matrix, metric)[1][:, ::-1][:, :DIGITS]
    # A fixed sign makes training repeatable.
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(vectors.shape[1])])
