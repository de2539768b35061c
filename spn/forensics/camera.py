"""An enrolled camera and its file."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from spn.forensics.extractors import NetworkExtractor, WaveletExtractor
from spn.networks.weights import Weights
from spn.prnu.fingerprint import Extractor
from spn.storage import StrPath, pack, unpack, write_atomically

FORMAT_VERSION = 1
SUFFIX = ".spn"
_NETWORK = "network."


def provisional_name(references: tuple[str, ...]) -> str:
    """What an unnamed camera is called until it is saved, when it takes the stem of its file."""
    return f"camera-{hashlib.sha256(''.join(references).encode()).hexdigest()[:8]}"


def sample_digest(pixels: np.ndarray) -> str:
    """Recognises the same pixels in another file, at a fiftieth of the cost of hashing them all."""
    return hashlib.sha256(pixels[::7, ::7].tobytes()).hexdigest()


@dataclass(frozen=True, eq=False)
class Camera:
    """A sensor's fingerprint, with all that is needed to test a photo against it.

    Attributes:
        name: What results call this camera.
        fingerprint: (H, W) float32 on the stored pixel grid.
        strength: Correlation that a clear photo from this camera should reach; 0 if unknown.
        references: SHA-256 of each reference photo.
        extractor: What probes go through. A network's weights are saved with the camera.
        samples: `sample_digest` of each reference photo.
    """

    name: str
    fingerprint: np.ndarray = field(repr=False)
    strength: float
    references: tuple[str, ...] = field(repr=False)
    extractor: Extractor = field(repr=False)
    samples: tuple[str, ...] = field(default=(), repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width) of the sensor's pixel grid."""
        return self.fingerprint.shape[:2]

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write the camera atomically. An existing file is replaced only with `force`."""
        arrays, network = {"fingerprint": self.fingerprint}, None
        if isinstance(self.extractor, NetworkExtractor):
            weights = self.extractor.weights
            arrays |= {_NETWORK + key: value for key, value in weights.parameters.items()}
            network = weights.fields()
        fields = {
            "name": Path(path).stem
            if self.name == provisional_name(self.references)
            else self.name,
            "strength": self.strength,
            "references": self.references,
            "samples": self.samples,
            "network": network,
        }
        write_atomically(path, pack("camera", FORMAT_VERSION, arrays, fields), force=force)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a camera file, checking its version and checksum."""
        arrays, fields = unpack(path, "camera", FORMAT_VERSION)
        fingerprint = arrays.pop("fingerprint")
        extractor: Extractor = WaveletExtractor()
        if fields["network"]:
            parameters = {key.removeprefix(_NETWORK): value for key, value in arrays.items()}
            extractor = NetworkExtractor(Weights.from_fields(fields["network"], parameters))
        return cls(
            fields["name"],
            fingerprint,
            fields["strength"],
            tuple(fields["references"]),
            extractor,
            tuple(fields["samples"]),
        )
