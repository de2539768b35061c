"""Matches that come from what a probe shares with a reference, and not from the sensor."""

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.extractors import WaveletExtractor
from spn.prnu.cleanup import flatten_peaks
from spn.prnu.copies import cosine, is_copy, suspects
from spn.prnu.correlation import BLOCK, normalised_sum
from spn.prnu.sketch import block_moments, corners, grey_sample, look_alike, sampled, scenery
from spn.search.geometry import Box

# Scores on the sample: of the references that are above suspicion, and of one that stands alone.
CONFIRMING, DOMINANT = 4.0, 6.0
DOMINANCE = 5  # How many times the score of all other references together it must be.


def reference_objection(
    camera: Camera, residual: np.ndarray, pixels: np.ndarray, covered: Box
) -> str | None:
    """Why a match may rest on one reference's own noise or scene, if it may.

    Args:
        camera: One that was imported, or built by research code, knows no references.
        residual: The probe's, placed on the camera's (H, W) grid.
        pixels: The probe, placed likewise.
        covered: The rows and columns that the probe covers.
    """
    if not camera.has_record:
        return None
    window = tuple(
        slice(*np.searchsorted(starts, (span.start, span.stop - BLOCK + 1)))
        for starts, span in zip(corners(camera.shape), covered, strict=True)
    )
    probe = np.ascontiguousarray(sampled(residual)[window])
    if not probe.any():
        return None
    names = [finding.file for finding in camera.findings if finding.used]
    noises, textures = (camera.record[f"references.{key}"] for key in ("noise", "texture"))

    correlations = np.array([cosine(probe, noise[window]) for noise in noises])
    for index, least in suspects(correlations, probe.size):
        if is_copy(probe, _as_probe(camera, noises[index])[window], textures[index][window], least):
            return f"It repeats the reference {names[index]}, so it would match for that alone."

    # A scene leaks into the residual, and the search lines it up whichever camera took it.
    own = scenery(block_moments(grey_sample(pixels))[1][window])
    alike = [_look_alike(own, scenery(texture[window])) for texture in textures]
    best = int(correlations.argmax())

    def score(chosen: list[int]) -> float:
        total = sum((noises[index][window] for index in chosen), np.zeros_like(probe))
        return normalised_sum(np.einsum("ijkl,ijkl->ij", probe, total))

    unlike = [index for index, is_alike in enumerate(alike) if not is_alike]
    if any(alike) and score(unlike) < CONFIRMING:
        return (
            f"It shows the scene of the reference {names[alike.index(True)]} in the same place, "
            "which can pass for the pattern, and the other references do not confirm it."
        )
    if others := [index for index in range(len(noises)) if index != best]:
        alone, rest = score([best]), score(others)
        if rest < CONFIRMING and alone > max(DOMINANT, DOMINANCE * rest):
            return f"It agrees only with the reference {names[best]}, which may be from elsewhere."
    return None


def _look_alike(first: np.ndarray, second: np.ndarray) -> bool:
    pair = np.array([first.ravel(), second.ravel()])
    products = pair @ pair.T / first.size
    return bool(look_alike(products, products.diagonal())[0, 1])


def _as_probe(camera: Camera, noise: np.ndarray) -> np.ndarray:
    """The wavelet flattens a probe's spectrum, and not a reference's."""
    if not isinstance(camera.extractor, WaveletExtractor):
        return noise
    rows, columns = noise.shape[:2]
    mosaic = noise.swapaxes(1, 2).reshape(rows * BLOCK, -1).astype(np.float32)
    return flatten_peaks(mosaic).reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
