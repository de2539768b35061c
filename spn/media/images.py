"""The one place where photos are decoded."""

import hashlib
import io
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import TiffImageFile

from spn.errors import InputError
from spn.storage import StrPath

ImageLike = StrPath | np.ndarray

MAX_PIXELS = 178_000_000  # Just under the size at which Pillow refuses to open a file.
# Pillow's other plugins include some that start external programs.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "PPM", "GIF")
# EXIF orientation -> (transpose, row step, column step), applied in that order.
ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_UNDOES = {6: 8, 8: 6}  # Every other orientation is its own inverse.

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules.
# Damage either raises an error that names the file, or touches only metadata that is not used.
warnings.filterwarnings("ignore", "Corrupt EXIF|Truncated File Read", module="PIL")


@dataclass(frozen=True)
class Photo:
    """Decoded pixels and what identifies their source.

    Attributes:
        pixels: (H, W) or (H, W, 3) in RGB order, uint8 or uint16.
        sha256: Digest of the file, or of the array's bytes.
        shape: Full (height, width), even when the pixels were decoded at reduced size.
        label: The path, or "array", for messages.
    """

    pixels: np.ndarray
    sha256: str
    shape: tuple[int, int]
    label: str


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
    with _opened(image) as (file, picture):
        pixels, shape = _decode(file, picture, upright, at_least)
        return Photo(pixels, _digest(file), shape, str(image))


def describe(image: ImageLike) -> tuple[str, tuple[int, int]]:
    """The SHA-256 and stored (height, width) of an image, without decoding it."""
    if not isinstance(image, str | os.PathLike):
        pixels = _checked(image)
        return hashlib.sha256(pixels.data).hexdigest(), pixels.shape[:2]
    with _opened(image) as (file, picture):
        return _digest(file), _stored_shape(picture)


def read_shape(path: StrPath) -> tuple[int, int]:
    """The stored (height, width), from the header alone."""
    with _opened(path) as (_, picture):
        return _stored_shape(picture)


def read_pixels(
    image: ImageLike, *, upright: bool = False, at_least: int | None = None
) -> np.ndarray:
    """The pixels of `read_photo`, without the cost of a digest."""
    if not isinstance(image, str | os.PathLike):
        return _checked(image)
    with _opened(image) as (file, picture):
        return _decode(file, picture, upright, at_least)[0]


def orient(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of `pixels` with an EXIF orientation (1 to 8) applied."""
    transpose, row_step, column_step = ORIENTATIONS.get(orientation, (False, 1, 1))
    return (pixels.swapaxes(0, 1) if transpose else pixels)[::row_step, ::column_step]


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
def _opened(path: StrPath) -> Iterator[tuple[io.BufferedReader, ImageFile]]:
    """Read the header, and turn any failure while the file is open into an `InputError`."""
    try:
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise InputError(f"{path} is empty")
            image = Image.open(file, formats=FORMATS)
            if image.height * image.width > MAX_PIXELS:
                raise _too_large(str(path))
            is_wide = image.mode == "F" or (image.mode == "I" and image.format != "PPM")
            if is_wide or ExifTags.Base.DNGVersion in getattr(image, "tag_v2", ()):
                raise InputError(f"{path} holds raw, signed or 32-bit samples, which are not read")
            yield file, image
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not an image in a supported format") from error
    except Image.DecompressionBombError as error:
        raise _too_large(str(path)) from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError, struct.error) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{path} could not be read: {cause}") from error
        raise InputError(f"{path} is truncated or damaged: {error}") from error


def _digest(file: io.BufferedReader) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def _stored_shape(image: Image.Image) -> tuple[int, int]:
    if isinstance(image, TiffImageFile):  # Its `size` is already the upright one.
        return image.tag_v2[ExifTags.Base.ImageLength], image.tag_v2[ExifTags.Base.ImageWidth]
    return image.height, image.width


def _decode(
    file: BinaryIO, image: ImageFile, upright: bool, at_least: int | None
) -> tuple[np.ndarray, tuple[int, int]]:
    height, width = _stored_shape(image)
    is_deep_colour = image.mode in ("RGB", "RGBA") and (
        16 in image.tag_v2[ExifTags.Base.BitsPerSample]
        if isinstance(image, TiffImageFile)
        else image.format == "PNG" and ";16" in str(image.tile[0].args)
    )
    if at_least:
        image.draft(None, (at_least, at_least))
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)

    if is_deep_colour:
        pixels = _decode_deep_colour(file, image.format)
    else:
        pixels = _to_array(image)
        if image.format == "TIFF":  # Pillow turns a TIFF upright as it loads it.
            pixels = orient(pixels, _UNDOES.get(orientation) or orientation)
    if upright:
        pixels = orient(pixels, orientation)
        if orientation in (5, 6, 7, 8):
            height, width = width, height
    return np.ascontiguousarray(pixels), (height, width)


def _to_array(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.mode == "P":  # Straight to RGB, a palette with transparency draws a warning.
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _decode_deep_colour(file: BinaryIO, kind: str | None) -> np.ndarray:
    """Pillow would drop the low byte of 16-bit colour, where much of the pattern lies."""
    import imagecodecs

    file.seek(0)
    pixels = (imagecodecs.png_decode if kind == "PNG" else imagecodecs.tiff_decode)(file.read())
    if pixels.shape[-1] > 4:  # A planar TIFF.
        pixels = np.moveaxis(pixels, 0, -1)
    return pixels[..., 0] if pixels.shape[-1] == 2 else pixels[..., :3]
