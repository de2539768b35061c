"""Telling a still image's format from its first bytes, and its usual file names."""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from spn.errors import InputError
from spn.storage import StrPath

_SUFFIXES = """
    .jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .webp .avif .bmp .ppm .pgm .gif .heic .heif .hif
    .3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srw
    .jxl .jp2
"""
PHOTO_SUFFIXES = frozenset(_SUFFIXES.split())
HEAD = 64  # No signature needs more bytes than this.
# The first match counts, since raw files may be TIFFs, and an AVIF has HEIF's brands too.
_SIGNATURES = {
    "raw": rb"II\*\0.{4}CR\x02|(.{8})?(IIII.waR|MMMMRaw)|.{4}ftypcrx |FUJIFILM|IIR[OS]"
    rb"|MMOR|IIU\0|\0MRM|II.{4}HEAPCCDR",
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(.{4})*avi[fs]",
    "HEIF": rb".{4}ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0{3}",
    "PPM": rb"P[1-6]\s+(#|\d+\s+\d+\s)",
    "GIF": rb"GIF8[79]a",
    # These two cannot be decoded. They are known so that they get an error instead of silence.
    "JPEG XL": rb"\0{3}\x0cJXL ",
    "JPEG 2000": rb"\0{3}\x0cjP  |\xff\x4f\xff\x51",
}
_SENSOR_DATA = (32803, 34892)  # TIFF's photometric codes for a mosaic and for linear raw.


def read_head(path: StrPath) -> bytes:
    """Read as much of a file's start as is needed to tell its format."""
    try:
        with Path(path).open("rb") as file:
            return file.read(HEAD)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error


def format_of(head: bytes) -> str | None:
    fitting = (name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL))
    return next(fitting, None)


def is_photo(head: bytes) -> bool:
    return format_of(head) is not None


def holds_sensor_data(tiff: BinaryIO) -> bool:
    """Whether a TIFF is a raw file. Read as a plain TIFF, it would give only its thumbnail."""
    tags, tag = Image.Exif(), ExifTags.Base
    try:
        tags.load_from_fp(tiff)
    except (struct.error, SyntaxError):  # BigTIFF, or damage that the decoder will name.
        return False
    finally:
        tiff.seek(0)
    is_preview = tags.get(tag.NewSubfileType) == 1 or tag.ImageWidth not in tags
    return (
        tag.DNGVersion in tags
        or tags.get(tag.PhotometricInterpretation) in _SENSOR_DATA
        or (is_preview and tag.SubIFDs in tags and tag.Make in tags)
    )
