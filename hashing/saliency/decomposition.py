"""Split features into a low-rank background and a tree-sparse, smooth foreground, by ADMM."""

import numpy as np

_SPARSITY = 0.35
_SMOOTHNESS = 1.1
_TOLERANCE = 1e-5
_MOST_ROUNDS = 1000


def shrink_singular_values(matrix: np.ndarray, amount: float) -> np.ndarray:
    """Lower each singular value by `amount`, stopping at 0.

    The matrix is short and wide, so its small Gram matrix is much cheaper than an SVD.
    """
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    factors = 1 - amount / np.sqrt(np.maximum(squares, amount**2))
    return (vectors * factors) @ vectors.T @ matrix


def decompose(
    features: np.ndarray, tree: list[np.ndarray], prior: np.ndarray, laplacian: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return L and S with F = L + S, for `|L|_* + a sum_G v_G |S_G| + b tr(S M S')`.

    Args:
        features: F, (features, N).
        tree: For each layer, the node G of each of the N superpixels.
        prior: (N,) in [0, 1]. A node's weight v_G is 1 less its largest prior.
        laplacian: M, (N, N).
    """
    node_weights = []
    for nodes in tree:
        largest = np.zeros(nodes.max() + 1)
        np.maximum.at(largest, nodes, prior)
        node_weights.append(_SPARSITY * (1 - largest))
    # In the Laplacian's eigenbasis, each round's linear system is a division.
    roughness, basis = np.linalg.eigh(2 * _SMOOTHNESS * laplacian)

    low_rank, salient, fit_dual, smooth_dual = np.zeros((4, *features.shape))
    penalty = 0.1
    enough = _TOLERANCE * np.linalg.norm(features)
    for _ in range(_MOST_ROUNDS):
        last_low_rank, last_salient = low_rank, salient
        low_rank = shrink_singular_values(features - salient + fit_dual / penalty, 1 / penalty)
        smooth = (penalty * salient + smooth_dual) @ basis / (roughness + penalty) @ basis.T
        salient = (features - low_rank + smooth + (fit_dual - smooth_dual) / penalty) / 2
        mass, kept = np.abs(salient).sum(axis=0), np.ones(len(prior))
        for nodes, weights in zip(tree, node_weights, strict=True):
            node_mass = np.maximum(np.bincount(nodes, mass * kept), 1e-30)
            kept *= np.maximum(0, 1 - weights / (2 * penalty * node_mass))[nodes]
        salient *= kept

        misfit = features - low_rank - salient
        moves = misfit, low_rank - last_low_rank, salient - last_salient
        if all(np.linalg.norm(move) <= enough for move in moves):
            break
        fit_dual += penalty * misfit
        smooth_dual += penalty * (salient - smooth)
        penalty = min(1.1 * penalty, 1e10)
    return low_rank, salient
