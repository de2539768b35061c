"""Fingerprints to and from prnu-python (`.npy`) and the Binghamton MATLAB code (`.mat`)."""

import hashlib
import io
import math
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from spn.errors import FormatError, InputError
from spn.forensics.cameras.camera import Camera, provisional_name
from spn.forensics.extractors import WaveletExtractor
from spn.forensics.inputs import MIN_SIDE
from spn.media.images import MAX_PIXELS
from spn.prnu.cleanup import clean
from spn.prnu.correlation import correlation
from spn.prnu.grey import LUMA
from spn.storage import StrPath, write_atomically

VARIABLE = "Fingerprint"  # As in the Binghamton examples.
ALREADY_CLEAN = 0.955  # Correlation with its cleaned self. Cleaning twice still changes a little.


def export_fingerprint(camera: Camera, path: StrPath, *, force: bool = False) -> None:
    """Write the camera's wavelet fingerprint, (H, W) float32, as `.npy` or `.mat` by the suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", ".mat"):
        raise InputError(f"{path} must end in .npy or .mat")
    if (classical := camera.classical()) is None:
        raise InputError(f"{camera.name} holds no wavelet fingerprint, which other programs need")
    buffer = io.BytesIO()
    if suffix == ".npy":
        np.save(buffer, classical.fingerprint)
    else:
        import scipy.io

        scipy.io.savemat(buffer, {VARIABLE: classical.fingerprint})
    write_atomically(path, [buffer.getbuffer()], force=force)


def import_fingerprint(
    path: StrPath, *, name: str | None = None, variable: str | None = None
) -> Camera:
    """A wavelet camera from another program's fingerprint. Nothing in the file is unpickled.

    Args:
        path: `.npy`, or `.mat` of any version, holding (H, W) or three colour planes.
        name: What results will call the camera. By default, the stem of the file it is saved to.
        variable: Which of a `.mat` file's, if several could be a fingerprint.
    """
    try:
        with Path(path).open("rb") as file:
            head = file.read(10)
            file.seek(0)
            references = (hashlib.file_digest(file, "sha256").hexdigest(),)
        if head.startswith(b"\x93NUMPY"):
            array = _from_numpy(path)
        elif head.startswith(b"MATLAB"):
            array = (_from_hdf5 if head.endswith(b"7.3") else _from_matlab)(path, variable)
        else:
            raise FormatError(f"{path} is not a .npy or .mat file, and pickles are never opened")
        fingerprint = _cleaned(path, array)
    except (OSError, EOFError, LookupError, TypeError, ValueError, zlib.error) as error:
        if cause := getattr(error, "strerror", None):
            raise FormatError(f"{path} could not be read: {cause}") from error
        raise FormatError(f"{path} is truncated or damaged: {error}") from error
    name = name or provisional_name(references)
    return Camera(name, fingerprint, 0.0, references, WaveletExtractor())


def _from_numpy(path: StrPath) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except ValueError as error:
        if "object" not in str(error).lower():
            raise
        raise FormatError(
            f"{path} holds pickled objects, which could run code; save the plain array instead"
        ) from error


def _from_matlab(path: StrPath, variable: str | None) -> np.ndarray:
    import scipy.io

    with Path(path).open("rb") as file:
        try:
            shapes = {
                # `getFingerprint` gives a cell for each colour.
                name: (MIN_SIDE, MIN_SIDE, 3) if kind == "cell" and math.prod(shape) == 3 else shape
                for name, shape, kind in scipy.io.whosmat(file)
                if kind in ("single", "double", "cell")
            }
            chosen = _chosen(path, shapes, variable)
            array = scipy.io.loadmat(file, variable_names=[chosen])[chosen]
        except scipy.io.matlab.MatReadError as error:
            raise ValueError(error) from error
    return np.dstack(list(array.flat)) if array.dtype == object else array


def _from_hdf5(path: StrPath, variable: str | None) -> np.ndarray:
    import h5py

    with h5py.File(path) as file:
        # Links, and data that lies elsewhere, would read other files of this machine.
        own = (name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink))
        shapes = {
            name: data.shape[::-1]
            for name in own
            if isinstance(data := file[name], h5py.Dataset)
            and not (data.external or data.is_virtual)
            and data.dtype.kind == "f"
        }
        return file[_chosen(path, shapes, variable)][()].T


def _chosen(path: StrPath, shapes: Mapping[str, tuple[int, ...]], variable: str | None) -> str:
    names = [name for name, shape in shapes.items() if _could_be_fingerprint(shape)]
    if (wanted := variable or VARIABLE) in names:
        return wanted
    if not names:
        raise _no_fingerprint(path)
    if variable or len(names) > 1:
        raise InputError(f"{path} holds {', '.join(names)}; choose one with --variable")
    return names[0]


def _could_be_fingerprint(shape: tuple[int, ...]) -> bool:
    is_plane = len(shape) >= 2 and shape[2:] in ((), (1,), (3,))
    return is_plane and min(shape[:2]) >= MIN_SIDE and shape[0] * shape[1] <= MAX_PIXELS


def _no_fingerprint(path: StrPath) -> FormatError:
    return FormatError(
        f"{path} holds no fingerprint: a floating-point array of (H, W) or (H, W, 3), "
        f"from {MIN_SIDE} x {MIN_SIDE} to {MAX_PIXELS // 10**6} megapixels"
    )


def _cleaned(path: StrPath, array: np.ndarray) -> np.ndarray:
    """A raw estimate still holds patterns of its model, and would match other bodies."""
    if array.dtype.kind != "f" or not _could_be_fingerprint(array.shape):
        raise _no_fingerprint(path)
    grey = array @ np.array(LUMA) if array.shape[2:] == (3,) else array.reshape(array.shape[:2])
    plane = np.array(grey, np.float32, order="C")
    if not (np.isfinite(deviation := plane.std()) and deviation > 0):
        raise FormatError(f"{path} holds a constant array, or values that are not finite")
    cleaned = clean(plane / deviation) * deviation
    return plane if correlation(cleaned, plane) > ALREADY_CLEAN else cleaned
