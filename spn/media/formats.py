"""Telling a still image's format from its first bytes, and its usual file names."""

import re
import struct
from typing import BinaryIO

from PIL import ExifTags, Image

# JPEG XL and JPEG 2000 cannot be decoded. They are listed to get an error instead of silence.
_SUFFIXES = """
    .jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .webp .avif .bmp .ppm .pgm .gif .heic .heif .hif
    .3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srw
    .jxl .jp2
"""
PHOTO_SUFFIXES = frozenset(_SUFFIXES.split())
HEAD = 64  # Bytes that any of the patterns needs.
_TIFF = rb"II[*+]\0|MM\0[*+]"
_AVIF = rb".{4}ftyp(.{4})*avi[fs]"
_HEIF = rb".{4}ftyp(hei[cxms]|hev[cxms]|m[is]f1)"
_RAW = rb"II\*\0.{4}CR|.{4}ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|II.{4}HEAPCCDR"
_COMMON = rb"\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP|GIF8[79]a|BM.{4}\0{4}|P[56]\s+\d+\s+\d+\s"
_SENSOR_DATA = (32803, 34892)  # TIFF's photometric codes for a mosaic and for linear raw.


def is_photo(head: bytes) -> bool:
    return _begins(head, _COMMON, _TIFF, _AVIF, _HEIF, _RAW)


def is_heif(head: bytes) -> bool:
    return _begins(head, _HEIF) and not _begins(head, _AVIF)


def is_raw(head: bytes, file: BinaryIO) -> bool:
    """Most raw files are TIFFs, and read as such they would silently give their thumbnail."""
    if _begins(head, _RAW) or not _begins(head, _TIFF):
        return _begins(head, _RAW)
    tags, tag = Image.Exif(), ExifTags.Base
    try:
        tags.load_from_fp(file)
    except (struct.error, SyntaxError):  # BigTIFF, or damage that the decoder will name.
        return False
    finally:
        file.seek(0)
    is_preview = tags.get(tag.NewSubfileType) == 1 or tag.ImageWidth not in tags
    return (
        tag.DNGVersion in tags
        or tags.get(tag.PhotometricInterpretation) in _SENSOR_DATA
        or (is_preview and tag.SubIFDs in tags and tag.Make in tags)
    )


def _begins(head: bytes, *patterns: bytes) -> bool:
    return any(re.match(pattern, head, re.DOTALL) for pattern in patterns)
