"""A cache of wavelet fingerprints, keyed by the contents of the reference photos."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from spn.datasets.splits import Shot
from spn.errors import FormatError
from spn.forensics.cameras.camera import SUFFIX, Camera
from spn.forensics.cameras.enrolment import enroll

METHOD = "wavelet 1"  # Change this whenever the estimate changes.


def wavelet_camera(shots: Sequence[Shot], cache_dir: str | None) -> Camera:
    """Enroll `shots`, or load them from the cache. Of parallel jobs, only one does the work."""
    key = hashlib.sha256(" ".join([METHOD, *sorted(s.sha256 for s in shots)]).encode()).hexdigest()
    path = Path(
        cache_dir or platformdirs.user_cache_dir("spn-forensics"), key + SUFFIX
    ).expanduser()
    with contextlib.suppress(FormatError):  # Writes are atomic, so reading needs no lock.
        return Camera.load(path)
    with FileLock(path.with_suffix(".lock")):
        with contextlib.suppress(FormatError):
            return Camera.load(path)
        camera = enroll((shot.image for shot in shots), extractor="wavelet")
        camera.save(path, force=True)
        return camera
