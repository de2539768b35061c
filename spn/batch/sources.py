"""Describing cameras and networks, so that others can check that they have the same."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from spn.forensics.cameras.camera import Camera
from spn.prnu.fingerprint import Extractor
from spn.report.contents import Source
from spn.storage import file_digest


def camera_sources(cameras: Mapping[Path, Camera]) -> list[Source]:
    """Describe each camera file, and then the networks that those cameras hold."""
    files = [
        Source(
            "Camera",
            str(file),
            file_digest(file),
            f"{camera.name}: {camera.shape[1]} x {camera.shape[0]}, "
            f"{camera.extractor.name} extractor, reference files: {len(camera.references)}",
        )
        for file, camera in cameras.items()
    ]
    return files + network_sources(camera.extractor for camera in cameras.values())


def network_sources(extractors: Iterable[Extractor]) -> list[Source]:
    """Describe each distinct network. The wavelet filter has no weights, and is left out."""
    networks = {each.weights.digest: each for each in extractors if each.weights}
    return [
        Source(
            "Extractor", each.name, digest, f"{each.weights.architecture}; digest of its weights"
        )
        for digest, each in networks.items()
    ]
