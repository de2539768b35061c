"""The one place where photos are read."""

import hashlib
import io
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from spn.errors import InputError
from spn.media.decoders import Decoder, decoder_for
from spn.media.metadata import Metadata
from spn.media.orientation import TRANSPOSING, oriented
from spn.storage import StrPath

ImageLike = StrPath | np.ndarray

MAX_PIXELS = 250_000_000
# What the decoders raise for a file that they cannot read.
DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    SyntaxError,
    ValueError,
    TypeError,
    LookupError,
    struct.error,
)


@dataclass(frozen=True)
class Photo:
    """Decoded pixels and what identifies their source.

    Attributes:
        pixels: (H, W) or (H, W, 3) in RGB order, uint8 or uint16.
        sha256: Digest of the file, or of the array's bytes.
        shape: Full (height, width), even when the pixels were decoded at reduced size.
        label: The path, or "array", for messages.
        metadata: What the file's header says. It is empty for an array.
        damage: A phrase such as "its picture data is corrupt", if a JPEG decoded in spite of
            that. The picture after the damage may be shifted, so no absence can be inferred.
    """

    pixels: np.ndarray
    sha256: str
    shape: tuple[int, int]
    label: str
    metadata: Metadata = field(default_factory=Metadata)
    damage: str | None = None


def read_photo(image: ImageLike, *, upright: bool = False, at_least: int | None = None) -> Photo:
    """Decode a file, or check an array.

    Args:
        image: A path, or an (H, W) or (H, W, 3) array of uint8 or uint16.
        upright: Apply the EXIF orientation. Sensor patterns need the stored grid instead.
        at_least: Let a JPEG decode at a reduced size whose sides are no shorter than this.
    """
    if not isinstance(image, str | os.PathLike):
        pixels = _checked(image)
        return Photo(pixels, *describe(pixels), "array")
    with _opened(image, at_least) as (file, picture):
        metadata = picture.metadata()
        pixels, shape = _decode(picture, upright, at_least)
        return Photo(pixels, _digest(file), shape, str(image), metadata, picture.damage)


def describe(image: ImageLike) -> tuple[str, tuple[int, int]]:
    """Return the SHA-256 and stored (height, width) of an image, without decoding it."""
    if not isinstance(image, str | os.PathLike):
        pixels = _checked(image)
        return hashlib.sha256(pixels.data).hexdigest(), pixels.shape[:2]
    with _opened(image) as (file, picture):
        return _digest(file), picture.shape


def read_shape(path: StrPath) -> tuple[int, int]:
    """Return the stored (height, width), from the header alone."""
    with _opened(path) as (_, picture):
        return picture.shape


def read_metadata(path: StrPath) -> Metadata:
    """Return what a photo's header says about its source. Bad tags are left out."""
    with _opened(path) as (_, picture):
        return picture.metadata()


def read_header(path: StrPath) -> tuple[tuple[int, int], Metadata]:
    """Return `read_shape` and `read_metadata`, opening the file once."""
    with _opened(path) as (_, picture):
        return picture.shape, picture.metadata()


def read_orientation(path: StrPath) -> int:
    """Return the EXIF orientation that turns a photo upright."""
    with _opened(path) as (_, picture):
        return picture.orientation()


def read_pixels(
    image: ImageLike, *, upright: bool = False, at_least: int | None = None
) -> np.ndarray:
    """Return the pixels of `read_photo`, without the cost of a digest."""
    if not isinstance(image, str | os.PathLike):
        return _checked(image)
    with _opened(image, at_least) as (_, picture):
        return _decode(picture, upright, at_least)[0]


def _too_large(label: str) -> InputError:
    return InputError(f"{label} is over the limit of {MAX_PIXELS // 10**6} megapixels")


def _checked(array: object) -> np.ndarray:
    if not isinstance(array, np.ndarray):
        raise InputError(f"an image is a path or a NumPy array, not {type(array).__name__}")
    if array.dtype not in (np.uint8, np.uint16):
        raise InputError(f"an image array must be uint8 or uint16, not {array.dtype}")
    if array.ndim < 2 or array.shape[2:] not in ((), (3,)) or not array.size:
        raise InputError(f"an image array must be (H, W) or (H, W, 3), not {array.shape}")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise _too_large("the array")
    return np.ascontiguousarray(array)


@contextmanager
def _opened(
    path: StrPath, at_least: int | None = None
) -> Iterator[tuple[io.BufferedReader, Decoder]]:
    """Read the header, and turn any failure while the file is open into an `InputError`."""
    try:
        if stat.S_IFMT(Path(path).stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            raise InputError(f"{path} is a pipe or a device, not a file")  # It might never end.
        with Path(path).open("rb") as file:
            picture = decoder_for(file, str(path), at_least)
            if picture.shape[0] * picture.shape[1] > MAX_PIXELS:
                raise _too_large(str(path))
            yield file, picture
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more megapixels than its decoder accepts") from error
    except DAMAGE as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{path} could not be read: {cause}") from error
        raise InputError(f"{path} is truncated or damaged: {str(error).strip()}") from error


def _digest(file: io.BufferedReader) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def _decode(
    picture: Decoder, upright: bool, at_least: int | None
) -> tuple[np.ndarray, tuple[int, int]]:
    pixels = picture.pixels()
    height, width = picture.shape if at_least else pixels.shape[:2]
    orientation = picture.orientation() if upright else 1
    shape = (width, height) if orientation in TRANSPOSING else (height, width)
    return oriented(pixels, orientation), shape
