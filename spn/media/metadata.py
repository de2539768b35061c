"""What a photo says about itself. Anyone can edit it, so it is a claim and never a finding."""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PIL import ExifTags, Image

LONGEST_TEXT = 100
# What Pillow raises on tags that break the format.
BAD_TAGS = (struct.error, SyntaxError, ValueError, TypeError, LookupError, OSError, OverflowError)

_TAG = ExifTags.Base
_CAMERA_FORMATS = ("JPEG", "HEIF", "raw")
_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|gimp|snapseed|picasa|paint|pixelmator|affinity|darktable"
    r"|rawtherapee|capture one|luminar|acdsee|irfanview|magick|instagram|vsco|picsart|\bphotos\b"
    r"|editor",
    re.IGNORECASE,
)
_SCENE_MODES = {2: "portrait", 3: "night"}
_APPLE_RENDERINGS = {2: ("hdr",), 3: ("hdr",), 7: ("portrait", "hdr"), 8: ("portrait",)}
_APPLE_NOTES = {(0x0A, 3): "hdr", (0x14, 2): "portrait"}  # (tag, value) in the maker note.
_XMP_MODES = {
    "portrait": rb"SpecialType[^<]{0,40}(?i:portrait)|GDepth:|GFocus:",
    "night": rb"SpecialType[^<]{0,40}(?i:night)",
    "hdr": rb"hdrgm:Version|HDRGainMap",
}
_MERGED_WHILE_SHOOTING = 3  # A value of EXIF's CompositeImage.


@dataclass(frozen=True)
class Metadata:
    """The tags that bear on a photo's source. No position, serial number or name is ever read.

    Attributes:
        software: The firmware, or the program that last saved the file.
        date: When the photo was taken, by the camera's clock, as "2024-05-17 14:03:59".
        size: The (height, width) that EXIF states, which a resized copy may still carry.
        digital_zoom: 1 for none, and None if the file does not say.
        modes: Those of "portrait", "night" and "hdr" that the tags show. Many phones show none.
        jpeg_quality: The nearest setting on libjpeg's scale of 1 to 100.
        is_original: Whether it looks like a file as a camera wrote it: a camera's format and tags,
            the size that they state, and no editor's name.
    """

    make: str | None = None
    model: str | None = None
    lens: str | None = None
    software: str | None = None
    date: str | None = None
    size: tuple[int, int] | None = None
    digital_zoom: float | None = None
    modes: tuple[str, ...] = ()
    jpeg_quality: int | None = None
    format: str = ""
    is_original: bool = False

    @property
    def device(self) -> str | None:
        """The make and model as one name. Some makers repeat the first in the second."""
        make, model = self.make or "", self.model or ""
        is_repeated = model.lower().startswith(make.lower().partition(" ")[0])
        return (model if is_repeated else f"{make} {model}".strip()) or None


def metadata_of(
    file_format: str,
    shape: tuple[int, int],
    exif: Image.Exif,
    xmp: bytes = b"",
    jpeg_quality: int | None = None,
) -> Metadata:
    """Gather what a decoder found in a header. Tags that make no sense are left out."""
    tags = _tags(exif)
    make, model, software = (_text(tags.get(tag)) for tag in (_TAG.Make, _TAG.Model, _TAG.Software))
    height, width = (_number(tags.get(tag)) for tag in (_TAG.ExifImageHeight, _TAG.ExifImageWidth))
    size = (int(height), int(width)) if height and width else None
    is_original = file_format == "raw" or (
        file_format in _CAMERA_FORMATS
        and bool(make and model)
        and _TAG.ExposureTime in tags
        and sorted(size or shape) == sorted(shape)
        and not _EDITORS.search(software or "")
    )
    return Metadata(
        make=make,
        model=model,
        lens=_text(tags.get(_TAG.LensModel)),
        software=software,
        date=_date(tags.get(_TAG.DateTimeOriginal)),
        size=size,
        digital_zoom=_number(tags.get(_TAG.DigitalZoomRatio)),
        modes=_modes(tags, xmp, is_apple=make == "Apple"),
        jpeg_quality=jpeg_quality,
        format=file_format,
        is_original=is_original,
    )


def _tags(exif: Image.Exif) -> dict[int, Any]:
    tags: dict[int, Any] = {}
    try:
        tags.update(exif)
        tags.update(exif.get_ifd(ExifTags.IFD.Exif))
    except BAD_TAGS:
        pass  # What was read before the fault still holds.
    return tags


def _text(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    printable = "".join(filter(str.isprintable, value.partition("\0")[0]))
    return printable.strip()[:LONGEST_TEXT] or None


def _number(value: Any) -> float | None:
    """Return a positive number, or None. Cameras write 0 or 0/0 for "not used"."""
    try:
        number = float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return number if 0 < number < math.inf else None


def _date(value: object) -> str | None:
    found = re.match(r"([12]\d{3})\D(\d\d)\D(\d\d)\D(\d\d:\d\d:\d\d)", _text(value) or "")
    return "{}-{}-{} {}".format(*found.groups()) if found else None


def _modes(tags: Mapping[int, Any], xmp: bytes, is_apple: bool) -> tuple[str, ...]:
    def code(tag: int) -> int:
        return int(_number(tags.get(tag)) or 0)

    found = {mode for mode, pattern in _XMP_MODES.items() if re.search(pattern, xmp)}
    found.add(_SCENE_MODES.get(code(_TAG.SceneCaptureType), ""))
    if (_text(tags.get(_TAG.Software)) or "").startswith("HDR+"):
        found.add("hdr")
    if is_apple:
        found.update(_APPLE_RENDERINGS.get(code(_TAG.CustomRendered), ()))
        found.update(_apple_modes(tags.get(_TAG.MakerNote)))
        if code(_TAG.CompositeImage) == _MERGED_WHILE_SHOOTING:
            found.add("night")
    return tuple(mode for mode in _XMP_MODES if mode in found)


def _apple_modes(note: object) -> list[str]:
    """Read the modes from Apple's maker note, which is a TIFF directory after 14 bytes."""
    if not (isinstance(note, bytes) and note.startswith(b"Apple iOS")):
        return []
    count = min(int.from_bytes(note[14:16]), len(note[16:]) // 12)
    entries = struct.iter_unpack(">H6xi", note[16 : 16 + 12 * count])
    return [_APPLE_NOTES[entry] for entry in entries if entry in _APPLE_NOTES]
