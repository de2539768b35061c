"""Recognising a probe that is a re-saved, cropped or resized copy of a reference."""

import numpy as np

from spn.forensics.cameras.record import Record
from spn.forensics.policy import POLICY
from spn.prnu.cleanup import flatten_peaks
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.guards.copies import cosine, is_copy, suspects
from spn.prnu.guards.sketch import sampled, window
from spn.search.geometry import Box


def copied_reference(
    record: Record, extractor: Extractor, residual: np.ndarray, covered: Box
) -> list[int]:
    """The number of the reference that the probe is a copy of, as a list of one or none.

    A copy shares all of its original's noise, whereas another exposure shares only the PRNU.
    """
    inside, sketches = window(record.shape, covered), record.sketches
    probe = np.ascontiguousarray(sampled(residual)[inside])
    if not probe.any():
        return []
    correlations = np.array([cosine(probe, each.noise[inside]) for each in sketches])
    *others, best = np.argsort(correlations).tolist()
    if others and correlations[best] >= max(
        POLICY.copy_correlation, POLICY.copy_dominance * correlations[others[-1]]
    ):
        return [best]
    for number, least in suspects(correlations, probe.size):
        noise, texture, _ = sketches[number]
        noise = noise if extractor.weights else _flattened(noise)
        if is_copy(probe, noise[inside], texture[inside], least):
            return [number]
    return []


def _flattened(noise: np.ndarray) -> np.ndarray:
    """Flatten a reference's spectrum as the wavelet extractor does a probe's, so they compare."""
    rows, columns = noise.shape[:2]
    mosaic = noise.swapaxes(1, 2).reshape(rows * BLOCK, -1).astype(np.float32)
    return flatten_peaks(mosaic).reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
