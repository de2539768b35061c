"""The learned comparison, in NumPy: a few convolutions over the grid of evidence."""

from collections.abc import Mapping

import numpy as np

from hashing.learned import convolved

LAYERS = 4


def edit_logits(weights: Mapping[str, np.ndarray], evidence: np.ndarray) -> np.ndarray:
    """Return each cell's log-odds of an edit, as (rows, columns), from its planes of evidence.

    Each layer sees 3 x 3 cells and the mean over the grid, which tells a rough copy from a clean
    one. Layers after the first add to their input.
    """
    state = evidence
    for layer in range(LAYERS):
        local = convolved(state, weights[f"local.{layer}.weight"])
        overall = weights[f"overall.{layer}.weight"] @ state.mean(axis=(1, 2))
        update = np.maximum(local + (overall + weights[f"overall.{layer}.bias"])[:, None, None], 0)
        state = state + update if layer else update
    return np.tensordot(weights["head.weight"][0], state, 1) + weights["head.bias"]
