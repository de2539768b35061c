"""An enrolled camera and its file."""

import functools
import hashlib
import json
import weakref
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from spn.archive import Archive, Index, write_archive
from spn.forensics.cameras.known_sharing import KnownSharing, known_sharing
from spn.forensics.cameras.planes import StoredPlane, decoded_on_use
from spn.forensics.cameras.record import Record
from spn.forensics.extractors import NetworkExtractor, WaveletExtractor, companions
from spn.forensics.policy import POLICY
from spn.media.metadata import Metadata
from spn.networks.weights import Weights
from spn.prnu.fingerprint import Extractor, FingerprintEstimator
from spn.prnu.guards.repeats import Lag, find_lags
from spn.storage import StrPath, check_sum, reading

FORMAT_VERSION = 2
SUFFIX = ".spn"
_NETWORK, _CONTROL = "network.", "control."
_networks: weakref.WeakValueDictionary[str, NetworkExtractor] = weakref.WeakValueDictionary()

Uniqueness = Literal["tested", "untested", "shared"]


def provisional_name(references: tuple[str, ...]) -> str:
    """Name an unnamed camera until it is saved, when it takes the stem of its file."""
    return f"camera-{hashlib.sha256(''.join(references).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Finding:
    """What enrolment did with one photo or clip.

    Attributes:
        file: The file's name without its folder, or a label such as "array 3".
        sha256: The digest of the file, or of the array's bytes.
        used: Whether it went into the fingerprint.
        issue: None, or one of `copy`, `size`, `turned`, `dark`, `saturated`, `damaged`, `mode`,
            `stray`, `unconfirmed` and `scene`.
        reason: The issue in a sentence, or None.
        is_clip: Whether it is a video.
        metadata: What the file's tags say. It is empty for an array or a clip.

    Examples:
        >>> finding = spn.Camera.load("cameras/alpha.spn").findings[0]
        >>> finding.file, finding.used, finding.issue
        ('0.jpg', True, None)
    """

    file: str
    sha256: str
    used: bool = True
    issue: str | None = None
    reason: str | None = None
    is_clip: bool = False
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Undo `asdict`, after JSON has turned the tuples into lists."""
        stated = fields.pop("metadata", {}).items()
        tags: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stated}
        return cls(**fields, metadata=Metadata(**tags))


@decoded_on_use("fingerprint")
@dataclass(frozen=True)
class Control:
    """The outcome of comparing a camera with another device of its model.

    Attributes:
        name: The name of the other device.
        references: The number of reference photos of the other device.
        score: The block score between the two fingerprints.
        outcome: `shared` if the two have part of their pattern in common, `distinct` if they do
            not, and `too_weak` if the fingerprints are too noisy to tell.
        fingerprint: The other device's fingerprint, in whole steps, if the outcome is `shared`.

    Examples:
        >>> photos = ["references/alpha/0.jpg", "references/alpha/1.jpg"]
        >>> camera = spn.enroll(photos, controls=["cameras/beta.spn"])
        >>> camera.controls[0].name, camera.controls[0].outcome, camera.uniqueness
        ('beta', 'distinct', 'tested')
    """

    name: str
    references: int
    score: float
    outcome: Literal["shared", "distinct", "too_weak"]
    fingerprint: np.ndarray | None = field(default=None, repr=False, compare=False)

    def fields(self) -> dict[str, Any]:
        """Return everything but the fingerprint, as JSON values."""
        return {key: getattr(self, key) for key in ("name", "references", "score", "outcome")}


@decoded_on_use("fingerprint")
@dataclass(frozen=True, eq=False)
class Camera:
    """A sensor's fingerprint, with all that is needed to test a photo against it.

    Get one from `enroll`, `Camera.load` or `import_fingerprint`.

    Attributes:
        name: What results call this camera.
        fingerprint: The estimate of the PRNU, as (H, W) float32 on the stored pixel grid. An
            enrolled or loaded camera keeps it in 8 bits, and decodes it into a read-only array
            when it is asked for.
        strength: How strongly a clear photo from this camera should show the pattern. It is 0 if
            that is unknown.
        references: The SHA-256 of each reference photo.
        extractor: The filter or network that turns a probe into a residual. A network's weights
            are saved with the camera.
        quality: The share of the fingerprint's power that is pattern and not noise. It is 0 if
            that is unknown.
        findings: What enrolment did with each photo or clip that it was given.
        controls: The other devices that the camera was tested against.
        record: What is kept of the references, so that photos can be added and matches can be
            challenged. Its layout is internal. An imported camera has none.

    Examples:
        >>> camera = spn.Camera.load("cameras/alpha.spn")
        >>> camera.name, camera.shape, len(camera.references), camera.uniqueness
        ('alpha', (576, 768), 8, 'untested')
    """

    name: str
    fingerprint: np.ndarray = field(repr=False)
    strength: float
    references: tuple[str, ...] = field(repr=False)
    extractor: Extractor = field(repr=False)
    quality: float = field(default=0.0, kw_only=True)
    findings: tuple[Finding, ...] = field(default=(), repr=False, kw_only=True)
    controls: tuple[Control, ...] = field(default=(), repr=False, kw_only=True)
    record: Record | None = field(default=None, repr=False, kw_only=True)

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of the sensor's pixel grid."""
        return vars(self)["fingerprint"].shape[:2]

    def fingerprint_levels(self, index: Index | None = None) -> np.ndarray:
        """Return the fingerprint, or a part of it, as it is stored: usually int8, without a scale.

        This is much faster than decoding it, and a `block_score` is the same with either.
        """
        if isinstance(plane := vars(self)["fingerprint"], StoredPlane):
            return plane.levels(index)
        return plane if index is None else plane[index]

    @property
    def has_record(self) -> bool:
        """Whether the record fits. An imported or cropped fingerprint has no usable record."""
        return self.record is not None and self.record.shape == self.shape

    @property
    def used_findings(self) -> list[Finding]:
        """The findings of the references that went into the fingerprint, in their order."""
        return [finding for finding in self.findings if finding.used]

    @functools.cached_property
    def lags(self) -> list[Lag]:
        """The shifts at which the fingerprint repeats. A sensor's own pattern has none."""
        return find_lags(self.fingerprint, POLICY.repeat_height)

    @property
    def has_sharing_control(self) -> bool:
        """Whether it holds another device's fingerprint, to subtract what the two share."""
        return any(control.outcome == "shared" for control in self.controls)

    @property
    def _has_distinct_control(self) -> bool:
        return any(control.outcome == "distinct" for control in self.controls)

    @property
    def uniqueness(self) -> Uniqueness:
        """Whether other devices may have part of this camera's pattern.

        It is `shared` if they do, `tested` if a control has none of it, and otherwise `untested`.
        """
        if self.has_sharing_control or self.lags or self.listed():
            return "shared"
        return "tested" if self._has_distinct_control else "untested"

    def listed(self, probes: tuple[Metadata, ...] = ()) -> list[KnownSharing]:
        """Return the known shared patterns that the fingerprint may hold without showing it.

        The metadata of `probes` stands in for that of references which have none.
        """
        stated = [finding.metadata for finding in self.used_findings]
        if not (stated and all(metadata.model for metadata in stated)):
            stated += probes
        is_tested = self._has_distinct_control
        entries = known_sharing(self.shape, stated)
        return [entry for entry in entries if not (entry.repeats or (entry.presumed and is_tested))]

    def classical(self) -> Self | None:
        """Build the fingerprint that the wavelet filter gives for the same references.

        For a learned camera this takes about as long as filtering one photo, so keep the result.

        Returns:
            A wavelet camera, or None if this camera keeps no record of its references.

        Examples:
            >>> spn.Camera.load("cameras/alpha.spn").classical().extractor.name
            'wavelet'
        """
        if not self.extractor.weights:
            return self
        wavelet = WaveletExtractor()
        if not companions(self.extractor):
            return replace(self, extractor=wavelet)
        if not (self.record and self.has_record):
            return None
        estimator = FingerprintEstimator(wavelet, self.shape)
        estimator.restore(self.record.unpacked)
        fingerprint, strength, quality = estimator.estimate()
        plane: Any = StoredPlane.of(fingerprint)
        return replace(
            self, extractor=wavelet, fingerprint=plane, strength=strength, quality=quality
        )

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write the camera to a file, atomically.

        Args:
            path: The file, which by custom ends in `.spn`. A camera without a name takes its stem.
            force: Replace an existing camera file.

        Raises:
            OutputError: The file exists and may not be replaced, or cannot be written.

        Examples:
            >>> spn.Camera.load("cameras/alpha.spn").save("backup.spn")
        """
        if not isinstance(plane := vars(self)["fingerprint"], StoredPlane):
            plane = StoredPlane.of(self.fingerprint)
        arrays = {"fingerprint": plane.levels(), "fingerprint.scale": plane.scale}
        network = None
        if weights := self.extractor.weights:
            arrays |= {_NETWORK + key: value for key, value in weights.parameters.items()}
            network = {"digest": weights.digest, "fields": weights.fields()}
        if self.record and self.has_record:
            kept = self.record.arrays
            arrays |= {key: kept[key] for key in kept if _is_of_record(key)}
        for number, control in enumerate(self.controls):
            if control.fingerprint is not None:
                arrays[f"{_CONTROL}{number}"] = control.fingerprint.astype(np.int8)
        is_unnamed = self.name == provisional_name(self.references)
        fields = {
            "name": Path(path).stem if is_unnamed else self.name,
            "strength": float(self.strength),
            "quality": self.quality,
            "references": self.references,
            "findings": [asdict(finding) for finding in self.findings],
            "controls": [control.fields() for control in self.controls],
            "lags": self.lags,
            "network": network,
        }
        write_archive(path, "camera", FORMAT_VERSION, arrays, fields, force=force)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a camera file. Its arrays are mapped, so this takes little time or memory.

        The fingerprint's checksum is checked now, and the other arrays' when they are first used.

        Args:
            path: A file from `save` or `spn enroll`.

        Returns:
            The camera.

        Raises:
            FormatError: The file is missing, damaged, not a camera, or from a later release.

        Examples:
            >>> spn.Camera.load("cameras/beta.spn").name
            'beta'
        """
        archive = Archive(path, "camera", FORMAT_VERSION)
        fields = archive.fields
        with reading(path, "camera"):
            camera = cls(
                fields["name"],
                StoredPlane(archive, "fingerprint"),  # type: ignore[arg-type]
                fields["strength"],
                tuple(fields["references"]),
                _shared_network(archive) if fields["network"] else WaveletExtractor(),
                quality=fields["quality"],
                findings=tuple(map(Finding.from_fields, fields["findings"])),
                controls=tuple(
                    Control(**control, fingerprint=_plane_if_any(archive, f"{_CONTROL}{number}"))
                    for number, control in enumerate(fields.get("controls", ()))
                ),
                record=Record(archive) if "shape" in archive else None,
            )
            if "lags" in fields:  # A version 1 file has none, so they are found when needed.
                vars(camera)["lags"] = [Lag(*lag) for lag in fields["lags"]]
        return camera


def _is_of_record(key: str) -> bool:
    return not key.startswith(("fingerprint", _NETWORK, _CONTROL))


def _plane_if_any(archive: Archive, name: str) -> Any:
    return StoredPlane(archive, name) if name in archive else None


def _shared_network(archive: Archive) -> NetworkExtractor:
    """Return the one extractor of all cameras with these weights, which are read only once."""
    network = archive.fields.pop("network")
    key = json.dumps(network, sort_keys=True)
    if (extractor := _networks.get(key)) is None:
        parameters = {
            name.removeprefix(_NETWORK): archive[name]
            for name in archive
            if name.startswith(_NETWORK)
        }
        weights = Weights.from_fields(network["fields"], parameters)
        check_sum(archive.path, network["digest"], weights.digest)
        extractor = _networks[key] = NetworkExtractor(weights)
    return extractor
