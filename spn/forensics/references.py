"""Recognising a camera's own reference photos, which would match themselves."""

import numpy as np

from spn.forensics.camera import Camera
from spn.forensics.extractors import WaveletExtractor
from spn.prnu.cleanup import flatten_peaks
from spn.prnu.copies import cosine, is_copy, suspects
from spn.prnu.correlation import BLOCK
from spn.prnu.sketch import corners, sampled


def repeats_reference(camera: Camera, residual: np.ndarray, covered: tuple[slice, slice]) -> bool:
    """Whether a probe is a reference photo, or a re-saved, cropped or resized copy of one.

    Args:
        camera: One that was imported, or built by research code, knows no photos and gives False.
        residual: The probe's, placed on the camera's (H, W) grid.
        covered: The rows and columns that the probe covers.
    """
    if not camera.has_record:
        return False
    window = tuple(
        slice(*np.searchsorted(starts, (start, stop - BLOCK + 1)))
        for starts, span, side in zip(corners(camera.shape), covered, camera.shape, strict=True)
        for start, stop, _ in [span.indices(side)]
    )
    probe = np.ascontiguousarray(sampled(residual)[window])
    if not probe.any():
        return False
    noises, textures = (camera.record[f"references.{key}"] for key in ("noise", "texture"))
    correlations = np.array([cosine(probe, noise[window]) for noise in noises])
    return any(
        is_copy(probe, _as_probe(camera, noises[index])[window], textures[index][window], least)
        for index, least in suspects(correlations, probe.size)
    )


def _as_probe(camera: Camera, noise: np.ndarray) -> np.ndarray:
    """The wavelet flattens a probe's spectrum, and not a reference's."""
    if not isinstance(camera.extractor, WaveletExtractor):
        return noise
    rows, columns = noise.shape[:2]
    mosaic = noise.swapaxes(1, 2).reshape(rows * BLOCK, -1).astype(np.float32)
    return flatten_peaks(mosaic).reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
