"""Telling a copy of a photo from another exposure, by the noise that the two share.

Two exposures from one camera share only the PRNU. A copy also shares its original's shot noise, and
so correlates with it far better.
"""

import math

import numpy as np

from spn.prnu.correlation import BLOCK
from spn.prnu.guards.sketch import spectra

# The smoothest tenth of the blocks is compared, but no fewer than this many.
SMOOTH_SHARE, FEWEST_BLOCKS = 0.1, 128
# The correlation that a copy must reach: in excess of what the PRNU explains, outright if there is
# no third photo to measure that on, and in the smoothest blocks.
LEAST_EXCESS, WITHOUT_BASELINE, LEAST_WHERE_SMOOTH = 0.05, 0.2, 0.12
# A third photo that correlates better than this may be another copy, and not show the PRNU.
STRONG_PATTERN = 0.35
# As the correlation rises from the first value to the second, the change of spectrum that a copy
# must show falls to nothing.
LIKELY, CERTAIN = 0.6, 0.82
SIGNIFICANCE = 8.0  # A correlation is significant above this value / sqrt(number of pixels).
# Two exposures from one camera differ in spectrum by up to this `_spectral_change`.
SAME_SPECTRUM = 0.42
_FREQUENCY = np.maximum(*np.indices((BLOCK, BLOCK))).ravel()
_IS_COARSE = (_FREQUENCY > 0) & (_FREQUENCY < BLOCK // 2)


def suspects(correlations: np.ndarray, pixels: int) -> list[tuple[int, float]]:
    """The references that a photo may be a copy of, each with the correlation that a copy needs.

    A suspect correlates better than the PRNU explains. How much it explains is read from the other
    references, and from the best of those, in case most are poor or from another camera.
    """
    found = []
    for index in np.argsort(-correlations)[:4]:
        others = np.delete(correlations, index)
        best = others[others < STRONG_PATTERN].max(initial=0)
        pattern = max(np.median(others), best) if len(others) else 0
        excess = min(LEAST_EXCESS + pattern, (1 - pattern) / 2) if len(others) else WITHOUT_BASELINE
        least = pattern + max(excess, SIGNIFICANCE / math.sqrt(pixels))
        if correlations[index] > (pattern + least) / 2:
            found.append((int(index), float(least)))
    return found


def is_copy(noise: np.ndarray, original: np.ndarray, texture: np.ndarray, least: float) -> bool:
    """Whether two sets of (..., 8, 8) blocks hold the same noise.

    Two exposures of a scene share its texture, so only the original's smoothest blocks count. If
    those are textured too, the spectra decide: a copy either keeps nearly all the noise or has
    been through something that changed its spectrum, while a second exposure has fresh noise of
    the same spectrum.
    """
    first, second = (spectra(each).reshape(texture.size, -1) for each in (noise, original))
    powers = [np.einsum("ij,ij->i", each, each) for each in (first, second)]
    # Compression leaves some blocks with no noise at all.
    live = np.flatnonzero(np.logical_and(*(power > 0.1 * power.mean() for power in powers)))
    count = max(int(SMOOTH_SHARE * len(live)), FEWEST_BLOCKS)
    roughness = np.where(np.signbit(texture), np.inf, texture).ravel()
    smooth = live[np.argsort(roughness[live], kind="stable")[:count]]
    if not len(smooth):
        return False
    first, second = first[smooth], second[smooth]
    coarse = first[:, _IS_COARSE], second[:, _IS_COARSE]
    shared = cosine(*coarse)
    if shared < max(least, LEAST_WHERE_SMOOTH, SIGNIFICANCE / math.sqrt(coarse[0].size)):
        return False
    allowed = SAME_SPECTRUM * min((CERTAIN - shared) / (CERTAIN - LIKELY), 1)
    return _spectral_change(first, second) > allowed


def fine_share(noise: np.ndarray) -> float:
    """The share of the blocks' power at high frequencies. A copy has less than its original."""
    power = np.square(spectra(noise)).reshape(-1, BLOCK * BLOCK).sum(axis=0)
    return float(power[_FREQUENCY >= BLOCK // 2].sum() / (power.sum() + 1e-9))


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    first, second = (each.astype(np.float32, copy=False) for each in (first, second))
    norm = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / (norm + 1e-9))


def _spectral_change(first: np.ndarray, second: np.ndarray) -> float:
    """The standard deviation of the log ratio of two power spectra, less its sampling error."""
    powers = [np.square(each[:, 1:]) for each in (first, second)]
    means = [power.mean(axis=0) + 0.05 * power.mean() for power in powers]
    chance = sum((p.var(axis=0) / m**2).mean() for p, m in zip(powers, means, strict=True))
    return math.sqrt(max(np.log(means[0] / means[1]).var() - chance / len(first), 0))
