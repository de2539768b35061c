"""The extractors that an evaluation compares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spn.datasets.crops import Window, read_window
from spn.datasets.fingerprints import wavelet_camera
from spn.datasets.splits import Shot, Split, unseen
from spn.errors import MissingDataError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.enrolment import enroll_with
from spn.forensics.extractors import NetworkExtractor, WaveletExtractor, load_extractor
from spn.networks.weights import FILE_NAME, Weights
from spn.prnu.fingerprint import Extractor


def load_methods(
    extractors: Sequence[str], weights: str | Sequence[str] | None
) -> dict[str, Extractor]:
    """The named extractors, then every network found in `weights`, each under a unique name."""
    methods: dict[str, Extractor] = {
        name: WaveletExtractor(weigh_by_intensity=False)
        if name == "wavelet_unweighted"
        else load_extractor(name)
        for name in extractors
    }
    networks = [NetworkExtractor(Weights.load(file)) for file in weight_files(weights)]
    kinds = [network.weights.training.get("method") or network.name for network in networks]
    counts = Counter([*methods, *kinds])
    for kind, network in zip(kinds, networks, strict=True):
        name = kind if counts[kind] == 1 else f"{kind}:{network.weights.camera or 'trained'}"
        repeats = sum(taken.partition("#")[0] == name for taken in methods)
        methods[f"{name}#{repeats + 1}" if repeats else name] = network
    return methods


def weight_files(weights: str | Sequence[str] | None) -> list[Path]:
    """The files that `weights=` names, in the order of `load_methods`."""
    places = weights if isinstance(weights, list | tuple) else [weights] * (weights is not None)
    return [file for place in places for file in _files(str(place))]


def enroll_window(
    extractor: Extractor, shots: Sequence[Shot], window: Window, cache_dir: str | None
) -> Camera:
    """Enroll a camera whose fingerprint covers only one window of the sensor."""
    if enrolls_by_wavelet(extractor):
        whole = wavelet_camera(shots, cache_dir)
        return replace(whole, fingerprint=whole.fingerprint[window].copy(), extractor=extractor)
    return enroll_with(extractor, (read_window(shot, window) for shot in shots))


def enrolls_by_wavelet(extractor: Extractor) -> bool:
    """Whether references go through the wavelet filter, as for a per-camera network too."""
    return isinstance(extractor, WaveletExtractor) or bool(trained_for(extractor))


def trained_for(extractor: Extractor) -> str | None:
    """The camera that a network was trained for; None if the extractor serves all cameras."""
    return extractor.weights.camera if isinstance(extractor, NetworkExtractor) else None


def photos_seen(methods: dict[str, Extractor]) -> set[str]:
    """The digests of all photos that any of the networks was trained or validated on."""
    networks = (method for method in methods.values() if isinstance(method, NetworkExtractor))
    return {digest for network in networks for digest in network.weights.training["photos"]}


def held_out(split: Split, methods: dict[str, Extractor]) -> Split:
    """The split without those of its test photos that a network has seen."""
    if not (test := unseen(split.test, photos_seen(methods))):
        raise MissingDataError(
            f"the networks have seen every test photo of {split.device.name}; use their split_seed"
        )
    return replace(split, test=test)


def _files(place: str) -> list[Path]:
    path = Path(place).expanduser()
    if not (files := sorted(path.rglob(FILE_NAME)) if path.is_dir() else [path]):
        raise MissingDataError(f"there is no {FILE_NAME} in or below {path}")
    return files
