"""Fingerprints to and from prnu-python (`.npy`) and the Binghamton MATLAB code (`.mat`)."""

import hashlib
import io
import math
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spn.errors import FormatError, InputError
from spn.forensics.cameras.camera import Camera, provisional_name
from spn.forensics.cameras.planes import StoredPlane
from spn.forensics.extractors import WaveletExtractor
from spn.forensics.inputs import MIN_SIDE
from spn.media.images import MAX_PIXELS
from spn.prnu.cleanup import clean
from spn.prnu.correlation import correlation
from spn.prnu.grey import LUMA
from spn.storage import StrPath, beginning, check_writable, write_atomically

VARIABLE = "Fingerprint"  # As in the Binghamton examples.
# A fingerprint counts as clean if it correlates this well with its cleaned version. The figure is
# below 1 because a second cleaning still changes a little.
ALREADY_CLEAN = 0.955
_EXPORTS = {
    ".npy": beginning("a NumPy array", rb"\x93NUMPY"),
    ".mat": beginning("a MATLAB file", b"MATLAB"),
}
# A version 4 file has no signature. It starts with a type code under 1100, in either byte order.
_MATLAB_4 = re.compile(rb"[\0-\x33]\0\0\0|\0\0[\3\4].", re.DOTALL)


def export_fingerprint(camera: Camera, path: StrPath, *, force: bool = False) -> None:
    """Write a camera's wavelet fingerprint, as (H, W) float32, for another program.

    Args:
        camera: The camera. One with a learned extractor gives its wavelet fingerprint too.
        path: A `.npy` file for prnu-python, or a `.mat` file for the Binghamton MATLAB code.
        force: Replace an existing file of the same kind.

    Raises:
        InputError: The path has another suffix, or the camera holds no wavelet fingerprint.
        OutputError: The file exists and may not be replaced, or cannot be written.

    Examples:
        >>> spn.export_fingerprint(spn.Camera.load("cameras/alpha.spn"), "alpha.npy")
        >>> np.load("alpha.npy").shape
        (576, 768)
    """
    suffix = Path(path).suffix.lower()
    if suffix not in _EXPORTS:
        raise InputError(f"{path} must end in .npy or .mat")
    check_writable(path, force=force, kind=_EXPORTS[suffix])
    if (classical := camera.classical()) is None:
        raise InputError(f"{camera.name} holds no wavelet fingerprint, which other programs need")
    buffer = io.BytesIO()
    if suffix == ".npy":
        np.save(buffer, classical.fingerprint)
    else:
        import scipy.io

        scipy.io.savemat(buffer, {VARIABLE: classical.fingerprint})
    write_atomically(path, [buffer.getbuffer()], force=force, kind=_EXPORTS[suffix])


def import_fingerprint(
    path: StrPath, *, name: str | None = None, variable: str | None = None
) -> Camera:
    """Make a wavelet camera from another program's fingerprint. Nothing is unpickled.

    Args:
        path: A `.npy` file, or a `.mat` file of any version. It holds one (H, W) plane or three
            colour planes.
        name: What results will call the camera. By default, the stem of the file it is saved to.
        variable: Which array of a `.mat` file to read, if several could be a fingerprint. A field
            of a struct is named as in MATLAB: `camera_model.prnu`.

    Returns:
        A camera that knows nothing of its reference photos, and so never gives `no_match`.

    Raises:
        FormatError: The file is unreadable, is pickled, or holds no fingerprint.
        InputError: The file holds several fingerprints, and `variable` names none of them.

    Examples:
        >>> np.save("theirs.npy", np.random.default_rng(0).standard_normal((192, 256)))
        >>> spn.import_fingerprint("theirs.npy", name="theirs").shape
        (192, 256)
    """
    try:
        with Path(path).open("rb") as file:
            head = file.read(10)
            file.seek(0)
            references = (hashlib.file_digest(file, "sha256").hexdigest(),)
        if head.startswith(b"\x93NUMPY"):
            array = _from_numpy(path)
        elif head.startswith(b"MATLAB") or _MATLAB_4.match(head):
            array = (_from_hdf5 if head.endswith(b"7.3") else _from_matlab)(path, variable)
        else:
            raise FormatError(f"{path} is not a .npy or .mat file, and pickles are never opened")
        fingerprint = _cleaned(path, array)
    except (OSError, EOFError, LookupError, TypeError, ValueError, zlib.error) as error:
        if cause := getattr(error, "strerror", None):
            raise FormatError(f"{path} could not be read: {cause}") from error
        raise FormatError(f"{path} is truncated or damaged: {error}") from error
    name = name or provisional_name(references)
    return Camera(name, StoredPlane.of(fingerprint), 0.0, references, WaveletExtractor())  # type: ignore[arg-type]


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
            names = [
                name
                for name, shape, kind in scipy.io.whosmat(file)
                if _could_be_fingerprint(shape)
                or (kind in ("cell", "struct") and math.prod(shape) <= 3)
            ]
            found = scipy.io.loadmat(file, variable_names=names, simplify_cells=True)
        except scipy.io.matlab.MatReadError as error:
            raise ValueError(error) from error
    arrays = dict(_float_arrays({name: found[name] for name in names}))
    return arrays[_chosen(path, {name: array.shape for name, array in arrays.items()}, variable)]


def _float_arrays(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _float_arrays(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray):
            # `getFingerprint` gives a cell for each colour.
            is_cells = value.dtype == object and value.shape == (3,)
            if is_cells and len({np.shape(plane) for plane in value}) == 1:
                value = np.dstack(list(value))
            if value.dtype.kind == "f":
                yield prefix + name, value


def _from_hdf5(path: StrPath, variable: str | None) -> np.ndarray:
    import h5py

    with h5py.File(path) as file:
        # Links, and data that lies elsewhere, would read other files. `visit` follows no link.
        own: list[str] = []
        file.visit(own.append)
        arrays = {
            name.replace("/", "."): data
            for name in own
            if isinstance(data := file[name], h5py.Dataset)
            and not (data.external or data.is_virtual or name.startswith("#"))
            and data.dtype.kind == "f"
        }
        shapes = {name: data.shape[::-1] for name, data in arrays.items()}
        return arrays[_chosen(path, shapes, variable)][()].T


def _chosen(path: StrPath, shapes: Mapping[str, tuple[int, ...]], variable: str | None) -> str:
    names = [name for name, shape in shapes.items() if _could_be_fingerprint(shape)]
    usual = [name for name in names if name == VARIABLE or name.rpartition(".")[2] == "prnu"]
    if variable in names or (not variable and len(usual) == 1):
        return variable or usual[0]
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
    """Check an imported array, and clean it if it is a raw estimate.

    A raw estimate still holds the patterns of its model, and would match other devices.
    """
    if array.dtype.kind != "f" or not _could_be_fingerprint(array.shape):
        raise _no_fingerprint(path)
    grey = array @ np.array(LUMA) if array.shape[2:] == (3,) else array.reshape(array.shape[:2])
    plane = np.array(grey, np.float32, order="C")
    if not (np.isfinite(deviation := plane.std()) and deviation > 0):
        raise FormatError(f"{path} holds a constant array, or values that are not finite")
    cleaned = clean(plane / deviation) * deviation
    return plane if correlation(cleaned, plane) > ALREADY_CLEAN else cleaned
