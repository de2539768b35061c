"""The noise extractors: the wavelet filter, and networks."""

import functools
import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spn.errors import InputError
from spn.networks.weights import Weights
from spn.prnu.calibration import Calibration
from spn.prnu.cleanup import clean, damp_strong_areas, remove_grid, remove_periodic
from spn.prnu.fingerprint import Extractor, Terms
from spn.prnu.grey import exposure, to_grey
from spn.prnu.wavelet import wavelet_residual
from spn.storage import StrPath

if TYPE_CHECKING:
    from spn.networks.inference import TiledNetwork

MODELS = Path(__file__).parents[1] / "models"
DEFAULT_EXTRACTOR = "universal"
REFERENCE_SIGMA, PROBE_SIGMA = 3.0, 2.0


@functools.cache
def wavelet_calibration() -> Calibration:
    return Calibration(**json.loads((MODELS / "wavelet.json").read_bytes()))


class WaveletExtractor:
    """The classical pipeline of Chen, Fridrich, Goljan and Lukas (2008), on the grey image.

    Args:
        weigh_by_intensity: Correlate W I with K, which is W with I K. The SPN-CNN paper does not.
    """

    name = identity = "wavelet"
    weights = None
    learns_references = False

    def __init__(self, *, weigh_by_intensity: bool = True) -> None:
        self.weigh_by_intensity = weigh_by_intensity
        self.calibration = wavelet_calibration()

    def reference(self, pixels: np.ndarray) -> Terms:
        grey = to_grey(pixels)
        residual, weight = wavelet_residual(grey, REFERENCE_SIGMA), exposure(grey)
        residual *= weight
        return residual, np.square(weight, out=weight)

    def noise(self, term: np.ndarray) -> np.ndarray:
        return remove_grid(damp_strong_areas(term.copy()))

    def finish(self, estimate: np.ndarray) -> np.ndarray:
        return clean(estimate)

    def probe(self, pixels: np.ndarray) -> np.ndarray:
        grey = to_grey(pixels)
        residual = clean(wavelet_residual(grey, PROBE_SIGMA))
        if self.weigh_by_intensity:
            residual *= grey
        return residual


class NetworkExtractor:
    """Probes go through a network. So do reference photos, unless it was trained for one camera."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.calibration = weights, weights.calibration
        self.name = "spn_cnn" if weights.camera or weights.architecture == "DnCNN" else "universal"
        self.identity = weights.digest
        self.learns_references = not weights.camera
        self._wavelet = None if self.learns_references else WaveletExtractor()

    @functools.cached_property
    def _network(self) -> "TiledNetwork":
        from spn.networks.inference import TiledNetwork

        return TiledNetwork(self.weights.build(), reduced_precision=self.weights.reduced_precision)

    def reference(self, pixels: np.ndarray) -> Terms:
        # The output already carries the network's confidence, so photos add with equal weight.
        return self._wavelet.reference(pixels) if self._wavelet else (self.probe(pixels), 1.0)

    def noise(self, term: np.ndarray) -> np.ndarray:
        return self._wavelet.noise(term) if self._wavelet else remove_grid(term)

    def finish(self, estimate: np.ndarray) -> np.ndarray:
        return self._wavelet.finish(estimate) if self._wavelet else remove_periodic(estimate)

    def probe(self, pixels: np.ndarray) -> np.ndarray:
        residual = self._network(pixels)
        return residual if self._wavelet else damp_strong_areas(residual)


def load_extractor(choice: StrPath | None = None) -> Extractor:
    """`"wavelet"`, `"universal"` (the default), `"spn_cnn"`, a weights file or a run folder."""
    choice = DEFAULT_EXTRACTOR if choice is None else choice
    if choice == "wavelet":
        return WaveletExtractor()
    if choice in ("universal", "spn_cnn"):
        return _shipped(str(choice))
    if not Path(choice).exists():
        raise InputError(
            f"the extractor {choice} is not 'universal', 'spn_cnn', 'wavelet' or a file"
        )
    return NetworkExtractor(Weights.load(choice))


def companions(extractor: Extractor) -> list[Extractor]:
    """What reference photos must also go through for a camera to have a classical fingerprint."""
    return [WaveletExtractor()] if extractor.learns_references else []


@functools.cache
def _shipped(name: str) -> NetworkExtractor:
    return NetworkExtractor(Weights.load(MODELS / f"{name}.safetensors"))
