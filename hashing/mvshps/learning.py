"""Semi-supervised projections (section 2.2; Wang, Kumar and Chang 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from hashing.mvshps.views import VIEWS

BITS = 64


@dataclass(frozen=True)
class Group:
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


def label_scatter(groups: Sequence[Group]) -> np.ndarray:
    """Return `X S X'` without forming S.

    Within a group, S is +1 between two benign variants and -1 between a benign and a tampered one.
    """
    benign = np.stack([group.benign.sum(axis=0) for group in groups])
    tampered = np.stack([group.tampered.sum(axis=0) for group in groups])
    rows = np.vstack([group.benign for group in groups])
    return benign.T @ benign - rows.T @ rows - benign.T @ tampered - tampered.T @ benign


def semi_supervised(labelled: np.ndarray, covariance: np.ndarray, eta: float) -> np.ndarray:
    """Return the orthonormal W that maximises `tr(W' (X S X' + eta X X') W)`.

    Each term is first scaled to unit norm, so that eta does not depend on the sample counts.
    """
    return leading_eigenvectors(
        labelled / np.linalg.norm(labelled) + eta * covariance / np.linalg.norm(covariance)
    )


def discriminant(groups: Sequence[Group]) -> np.ndarray:
    """Not in the paper: directions along which edits move most against benign changes."""
    benign = np.vstack([group.benign[1:] - group.benign[0] for group in groups])
    tampered = np.vstack([group.tampered - group.benign[0] for group in groups])
    noise = benign.T @ benign / len(benign)
    noise += 1e-3 * np.trace(noise) / len(noise) * np.eye(len(noise))
    return leading_eigenvectors(tampered.T @ tampered, noise)


def leading_eigenvectors(matrix: np.ndarray, metric: np.ndarray | None = None) -> np.ndarray:
    """Return up to BITS columns. The matrix may be indefinite, so an SVD would pick wrong ones."""
    vectors = scipy.linalg.eigh(matrix, metric)[1][:, ::-1][:, :BITS]
    # A fixed sign makes training repeatable.
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(vectors.shape[1])])
