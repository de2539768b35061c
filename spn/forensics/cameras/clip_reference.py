"""A clip as one reference for a fingerprint."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spn.media.video import Clip, Frame
from spn.parallel import prefetched
from spn.prnu.fingerprint import Extractor
from spn.prnu.guards.visibility import visibility
from spn.storage import StrPath

PIXEL_BUDGET = 64_000_000  # The most pixels that one clip puts through an extractor.
FEWEST_FRAMES, MOST_FRAMES = 16, 256
SAMPLES = 4  # This many frames are kept to show the clip's scenes.
PREDICTED_WEIGHT = 0.6  # A predicted frame repeats some of the noise of those it is predicted from.


class ClipReference(NamedTuple):
    """A clip's digest, a few of its frames, and its sums.

    For each extractor, `terms` holds the weighted sums of `Extractor.reference` over the frames.
    """

    sha256: str
    samples: list[np.ndarray]
    shape: tuple[int, int]
    terms: list[tuple[np.ndarray, np.ndarray | float]]


def frame_budget(shape: tuple[int, int]) -> int:
    """Return how many frames of this size are worth the time that they take."""
    return min(max(PIXEL_BUDGET // math.prod(shape), FEWEST_FRAMES), MOST_FRAMES)


def frame_weight(frame: Frame, learned: np.ndarray | None) -> float:
    """Weigh a frame, favouring I-frames and clear ones. `learned` is a network's residual.

    A network's output grows with its confidence, so its strength predicts a frame's score well.
    A strong wavelet residual is mostly texture, so without a network the pixels are judged.
    """
    if learned is None:
        clarity = (10 * visibility(frame.pixels).weight + 0.05) ** 0.25
    else:
        clarity = float(learned[::3, ::3].std())
    return clarity if frame.is_intra else clarity * PREDICTED_WEIGHT


def weighted_residual(extractor: Extractor, frame: Frame) -> tuple[float, np.ndarray]:
    """Return the frame's weight, and its residual multiplied by that weight."""
    residual = extractor.probe(frame.pixels)
    weight = frame_weight(frame, residual if extractor.weights else None)
    residual *= weight
    return weight, residual


def clip_reference(extractors: Sequence[Extractor], path: StrPath) -> ClipReference:
    """Sum a steady clip's frames on its own grid."""
    clip = Clip(path)
    most = min(frame_budget(clip.shape), clip.length)
    numerators = [np.zeros(clip.shape, np.float32) for _ in extractors]
    denominators: list[np.ndarray | float] = [0.0] * len(extractors)
    samples = []
    for count, frame in enumerate(prefetched(clip.frames(most))):
        if count % math.ceil(most / SAMPLES) == 0:
            samples.append(frame.pixels)
        for number, extractor in enumerate(extractors):
            numerator, denominator = extractor.reference(frame.pixels)
            weight = frame_weight(frame, numerator if extractor.learns_references else None)
            numerators[number] += weight * numerator
            denominators[number] += weight * denominator
    terms = list(zip(numerators, denominators, strict=True))
    return ClipReference(clip.sha256, samples, clip.shape, terms)
