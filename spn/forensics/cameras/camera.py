"""An enrolled camera and its file."""

import hashlib
import json
import weakref
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from spn.archive import Archive, write_archive
from spn.forensics.extractors import NetworkExtractor, WaveletExtractor, companions
from spn.networks.weights import Weights
from spn.prnu.fingerprint import Extractor, FingerprintEstimator
from spn.storage import StrPath, check_sum, reading

FORMAT_VERSION = 1
SUFFIX = ".spn"
_NETWORK = "network."
_networks: weakref.WeakValueDictionary[str, NetworkExtractor] = weakref.WeakValueDictionary()


def provisional_name(references: tuple[str, ...]) -> str:
    """What an unnamed camera is called until it is saved, when it takes the stem of its file."""
    return f"camera-{hashlib.sha256(''.join(references).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Finding:
    """What enrolment made of one photo or clip.

    Attributes:
        file: Its name without the folder, or "array 3".
        sha256: Digest of the file, or of the array's bytes.
        used: Whether it is in the fingerprint.
        issue: None, or one of copy, size, turned, dark, saturated, stray, unconfirmed and scene.
        reason: The issue in a sentence.
        is_clip: Whether it is a video.
    """

    file: str
    sha256: str
    used: bool = True
    issue: str | None = None
    reason: str | None = None
    is_clip: bool = False


@dataclass(frozen=True, eq=False)
class Camera:
    """A sensor's fingerprint, with all that is needed to test a photo against it.

    Attributes:
        name: What results call this camera.
        fingerprint: (H, W) float32 on the stored pixel grid; read-only and mapped once loaded.
        strength: Correlation that a clear photo from this camera should reach; 0 if unknown.
        references: SHA-256 of each reference photo.
        extractor: What probes go through. A network's weights are saved with the camera.
        quality: Share of the fingerprint's power that is pattern and not noise; 0 if unknown.
        findings: One for each photo or clip that was offered, used or not.
        record: The sums that let photos be added, and a sample of each reference's noise.
    """

    name: str
    fingerprint: np.ndarray = field(repr=False)
    strength: float
    references: tuple[str, ...] = field(repr=False)
    extractor: Extractor = field(repr=False)
    quality: float = field(default=0.0, kw_only=True)
    findings: tuple[Finding, ...] = field(default=(), repr=False, kw_only=True)
    record: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False, kw_only=True)

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width) of the sensor's pixel grid."""
        return self.fingerprint.shape[:2]

    @property
    def has_record(self) -> bool:
        """False for a fingerprint that was imported, or cut out of a larger one."""
        return "shape" in self.record and tuple(self.record["shape"]) == self.shape

    def classical(self) -> Self | None:
        """The same references through the wavelet filter; None if the camera has no record of them.

        For a learned camera this takes about as long as filtering one photo, so keep the result.
        """
        if isinstance(self.extractor, WaveletExtractor):
            return self
        wavelet = WaveletExtractor()
        if not companions(self.extractor):
            return replace(self, extractor=wavelet)
        if not self.has_record:
            return None
        estimator = FingerprintEstimator(wavelet, self.shape)
        estimator.restore(self.record)
        return replace(self, extractor=wavelet, **estimator.estimate()._asdict())

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write the camera atomically. An existing file is replaced only with `force`."""
        arrays = {"fingerprint": self.fingerprint.astype(np.float32, copy=False)}
        network = None
        if isinstance(self.extractor, NetworkExtractor):
            weights = self.extractor.weights
            arrays |= {_NETWORK + key: value for key, value in weights.parameters.items()}
            network = {"digest": weights.digest, "fields": weights.fields()}
        if self.has_record:
            arrays |= {key: self.record[key] for key in self.record if _is_of_record(key)}
        is_unnamed = self.name == provisional_name(self.references)
        fields = {
            "name": Path(path).stem if is_unnamed else self.name,
            "strength": float(self.strength),
            "quality": self.quality,
            "references": self.references,
            "findings": [asdict(finding) for finding in self.findings],
            "network": network,
        }
        write_archive(path, "camera", FORMAT_VERSION, arrays, fields, force=force)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Map a camera file. The fingerprint is checked now, and the record when it is used."""
        archive = Archive(path, "camera", FORMAT_VERSION)
        fields = archive.fields
        with reading(path, "camera"):
            return cls(
                fields["name"],
                archive["fingerprint"],
                fields["strength"],
                tuple(fields["references"]),
                _shared_network(archive) if fields["network"] else WaveletExtractor(),
                quality=fields["quality"],
                findings=tuple(Finding(**finding) for finding in fields["findings"]),
                record=archive,
            )


def _is_of_record(key: str) -> bool:
    return key != "fingerprint" and not key.startswith(_NETWORK)


def _shared_network(archive: Archive) -> NetworkExtractor:
    """One extractor serves all cameras with these weights, and only the first's are read."""
    network = archive.fields.pop("network")
    key = json.dumps(network, sort_keys=True)
    if (extractor := _networks.get(key)) is None:
        parameters = {  # Copied, so that other cameras do not depend on this one's file.
            name.removeprefix(_NETWORK): archive[name].copy()
            for name in archive
            if name.startswith(_NETWORK)
        }
        weights = Weights.from_fields(network["fields"], parameters)
        check_sum(archive.path, network["digest"], weights.digest)
        extractor = _networks[key] = NetworkExtractor(weights)
    return extractor
