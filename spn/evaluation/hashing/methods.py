"""The hashes that are compared: ours, their ablations, the paper's baselines, pHash and PDQ."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from hashing import baselines
from hashing.keys import PUBLIC_KEY
from hashing.mvshps.hasher import ABLATIONS, MvShps
from hashing.mvshps.regions import REGIONS, Description, corners, region_features, region_means
from hashing.saliency import saliency_map
from spn.errors import InputError, MissingDataError
from spn.forensics.signing.integrity import sign, verify
from spn.forensics.signing.models import load_model

PEERS = {"phash": "imagehash", "pdq": "pdqhash"}
METHODS = (
    "default",
    "compact",
    "mv_shps",
    "mv_shps_no_saliency",
    "mv_shps_real",
    "mv_shps_binary",
    *(f"mv_shps_{name}" for name in ABLATIONS),
    "wavelet",
    "svd",
    "rpivd",
    "quaternion",
    "phash",
    "pdq",
)


class Picture:
    """RGB pixels, which cache the costly steps that all variants of MV-SHPS share."""

    def __init__(self, pixels: np.ndarray, model: MvShps) -> None:
        self.pixels, self.places = pixels, corners(PUBLIC_KEY, model.layout)
        self._preparation = model.preparation

    @cached_property
    def features(self) -> np.ndarray:
        return region_features(self.pixels, self.places, self._preparation)

    @cached_property
    def saliency(self) -> np.ndarray:
        return saliency_map(self.pixels)

    @cached_property
    def description(self) -> Description:
        return Description(self.features, region_means(self.saliency, self.places))


@dataclass(frozen=True)
class Method:
    """How one method hashes an original, and measures a copy's distance from that hash.

    `size` gives a hash's bytes. `threshold` is the shipped one; without it, the evaluation
    calibrates its own.
    """

    hash: Callable[[Picture], Any]
    distance: Callable[[Any, Picture], float]
    size: Callable[[Any], int]
    threshold: float | None = None


class MethodSet:
    """The methods that were chosen by name.

    Args:
        model: The MV-SHPS model.
        default_model: The model that stands for the method `default`.
        originals: The photos to which the wavelet baseline's quantisation is fitted.
    """

    def __init__(
        self, names: Sequence[str], model: str, default_model: str, originals: Iterable[np.ndarray]
    ) -> None:
        if not names or not set(names) <= set(METHODS):
            raise InputError(f"task.methods must be taken from: {', '.join(METHODS)}")
        stored = load_model(model)
        if not isinstance(stored.hasher, MvShps):
            raise InputError(f"task.model must be an MV-SHPS model, and {model} is not")
        self.mv_shps, self._arrays = stored.hasher, stored.arrays
        self._default_model, self._originals = default_model, originals
        self.methods = {name: self._method(name) for name in names}

    def picture(self, pixels: np.ndarray) -> Picture:
        return Picture(pixels, self.mv_shps)

    def cost(self, name: str, pixels: np.ndarray) -> tuple[int, float]:
        """Return the bytes of a hash, and the median CPU seconds to make it from pixels."""
        method, seconds = self.methods[name], []
        for _ in range(3):
            start = time.process_time()
            code = method.hash(self.picture(pixels))
            seconds.append(time.process_time() - start)
        return method.size(code), float(np.median(seconds))

    def _method(self, name: str) -> Method:
        match name:
            case "default":
                return _signing(self._default_model)
            case "compact":
                return _signing("compact")
            case "mv_shps":
                return replace(_regional(self.mv_shps), threshold=self.mv_shps.threshold)
            case "mv_shps_no_saliency":
                return _regional(replace(self.mv_shps, saliency_weight=0, subject_weight=0))
            case "mv_shps_real":
                return _regional(replace(self.mv_shps, mode="real"))
            case "mv_shps_binary":
                return _regional(replace(self.mv_shps, mode="binary"))
            case "wavelet":
                return _binary(baselines.WaveletHash(self._originals))
            case "svd":
                return _euclidean(baselines.svd_hash)
            case "rpivd":
                return _euclidean(baselines.ring_hash)
            case "quaternion":
                return _euclidean(baselines.quaternion_hash)
            case "phash" | "pdq":
                return _binary(_peer(name))
        projection = self._arrays[name.replace("mv_shps_", "projection.")]
        return _regional(replace(self.mv_shps, projection=projection))


def installed_methods() -> list[str]:
    """All methods, less pHash and PDQ if their optional packages are not installed."""
    return [name for name in METHODS if name not in PEERS or find_spec(PEERS[name])]


def _signing(model: str) -> Method:
    """Use `sign` and `verify` themselves, so that the figures describe what users run."""
    return Method(
        lambda picture: sign(picture.pixels, model=model),
        lambda signature, picture: verify(picture.pixels, signature, model=model).distance,
        lambda signature: len(bytes(signature)),
        load_model(model).hasher.threshold,
    )


def _regional(model: MvShps) -> Method:
    weighted = model.saliency_weight or model.subject_weight

    def encode(picture: Picture) -> bytes:
        if weighted:
            return model.encode(picture.description)
        return model.encode(Description(picture.features, np.zeros(REGIONS)))

    return Method(
        encode,
        lambda code, picture: float(model.region_distances(code, encode(picture)).max()),
        lambda code: len(code) - (0 if weighted else REGIONS),
    )


def _binary(bits: Callable[[np.ndarray], np.ndarray]) -> Method:
    return Method(
        lambda picture: bits(picture.pixels),
        lambda code, picture: float(np.mean(code != bits(picture.pixels))),
        lambda code: code.size // 8,
    )


def _euclidean(values: Callable[[np.ndarray], np.ndarray]) -> Method:
    """Compare by Euclidean distance. A hash with a row for each block is judged by its worst."""
    return Method(
        lambda picture: values(picture.pixels),
        lambda code, picture: float(np.linalg.norm(code - values(picture.pixels), axis=-1).max()),
        lambda code: code.nbytes,
    )


def _peer(name: str) -> Callable[[np.ndarray], np.ndarray]:
    try:
        if name == "phash":
            import imagehash

            return lambda pixels: imagehash.phash(Image.fromarray(pixels), hash_size=32).hash
        import pdqhash
    except ImportError as error:
        raise MissingDataError(
            f"the {name} row needs {error.name}: pip install 'spn-forensics[peers]', "
            "or leave it out of task.methods"
        ) from error
    return lambda pixels: pdqhash.compute(np.array(pixels))[0]
