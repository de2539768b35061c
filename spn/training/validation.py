"""Right-camera and wrong-camera photos on which an extractor is validated."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spn.datasets.crops import common_shape, read_window, tiles
from spn.datasets.simulated import stranger
from spn.datasets.splits import Split, interleave
from spn.evaluation.methods import enrolls_by_wavelet
from spn.evaluation.metrics import separation
from spn.forensics.cameras.enrolment import enroll_with
from spn.forensics.extractors import WaveletExtractor
from spn.prnu.correlation import correlation
from spn.prnu.fingerprint import Extractor, centre

TILE = 128


class Separation(NamedTuple):
    """How well an extractor tells the right camera from wrong ones.

    Attributes:
        right, wrong: The mean correlations of right-camera and of wrong-camera tiles.
        separation: Their difference, divided by the RMS of the wrong-camera correlations.
    """

    right: float
    wrong: float
    separation: float


@dataclass(frozen=True, eq=False)
class ValidationSet:
    """One window, cut from a camera's references, from its other photos and from other cameras'."""

    references: list[np.ndarray]
    right: list[np.ndarray]
    wrong: list[np.ndarray]

    def fingerprint(self, extractor: Extractor) -> np.ndarray:
        if enrolls_by_wavelet(extractor):
            return self._wavelet_fingerprint
        return enroll_with(extractor, self.references).fingerprint

    @functools.cached_property
    def _wavelet_fingerprint(self) -> np.ndarray:
        return enroll_with(WaveletExtractor(), self.references).fingerprint

    def measure(self, extractor: Extractor) -> Separation:
        fingerprint = self.fingerprint(extractor)
        windows = list(tiles(fingerprint.shape, min(TILE, *fingerprint.shape)))
        right, wrong = (
            np.array(
                [
                    correlation(r[w], fingerprint[w])
                    for r in map(extractor.probe, photos)
                    for w in windows
                ]
            )
            for photos in (self.right, self.wrong)
        )
        return Separation(float(right.mean()), float(wrong.mean()), separation(right, wrong))

    @functools.cached_property
    def wavelet(self) -> Separation:
        return self.measure(WaveletExtractor())


def validation_set(own: Split, others: Sequence[Split], side: int, photos: int) -> ValidationSet:
    """The centre of up to `photos` validation photos of this camera, and as many of the others."""
    window = centre(common_shape(*(split.shape for split in (own, *others))), (side, side))
    references = [read_window(shot, window) for shot in own.fingerprint]
    wrong = [
        read_window(shot, window) for shot in interleave([o.validation for o in others])[:photos]
    ]
    return ValidationSet(
        references,
        [read_window(shot, window) for shot in own.validation[:photos]],
        wrong or stranger(references[0].shape[:2], photos),
    )
