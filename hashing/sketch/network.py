"""The learned comparison, in NumPy: a few convolutions over the planes of evidence."""

from collections.abc import Mapping

import numpy as np

from hashing.learned import convolved

LAYERS = 4
_BAND_CELLS = 40_000  # Bounds the memory that the windows take.


def edit_logits(weights: Mapping[str, np.ndarray], planes: np.ndarray) -> np.ndarray:
    """Return each cell's log-odds of an edit, as (rows, columns)."""
    height = max(_BAND_CELLS // planes.shape[2], 1)
    bands = []
    for top in range(0, planes.shape[1], height):
        start = max(top - LAYERS, 0)  # Each layer looks one cell further.
        logits = _band_logits(weights, planes[:, start : top + height + LAYERS])
        bands.append(logits[top - start :][:height])
    return np.vstack(bands)


def _band_logits(weights: Mapping[str, np.ndarray], state: np.ndarray) -> np.ndarray:
    for layer in range(LAYERS):
        local = convolved(state, weights[f"layers.{layer}.weight"])
        update = np.maximum(local + weights[f"layers.{layer}.bias"][:, None, None], 0)
        state = state + update if layer else update
    return np.tensordot(weights["head.weight"].ravel(), state, 1) + weights["head.bias"]
