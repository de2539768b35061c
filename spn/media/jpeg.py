"""What Pillow does not tell about a JPEG: damage that it decodes in silence, and the quality."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import simplejpeg

LOST_RUN = 256  # Zero bytes in a row. A disk sector is 512, and may straddle the header's end.
LONGEST_PADDING = 16  # Some cameras fill the last word of a scan with bytes that mean nothing.

_START, _END, _TABLES, _SCAN = b"\xff\xd8", b"\xff\xd9", 0xC4, 0xDA
_SEQUENTIAL = (0xC0, 0xC1)
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SCAN_FAULTS = ("Corrupt JPEG data", "Inconsistent progression", "Premature end")
_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
# Table K.1 of the JPEG standard, which libjpeg scales to a quality.
# fmt: off
_LUMINANCE = np.array([
    16, 11, 10, 16, 24, 40, 51, 61,  12, 12, 14, 19, 26, 58, 60, 55,
    14, 13, 16, 24, 40, 57, 69, 56,  14, 17, 22, 29, 51, 87, 80, 62,
    18, 22, 37, 56, 68, 109, 103, 77,  24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101,  72, 92, 95, 98, 112, 100, 103, 99,
])
# fmt: on


def quality(table: Sequence[int]) -> int:
    """Return the libjpeg quality whose luminance table is nearest to `table`."""
    settings = np.arange(1, 101)
    percents = np.where(settings < 50, 5000 // settings, 200 - 2 * settings)
    tables = ((_LUMINANCE * percents[:, None] + 50) // 100).clip(1, 255)
    return int(settings[np.abs(tables - np.asarray(table)).sum(axis=1).argmin()])


def decode(data: bytes, shape: tuple[int, int], mode: str) -> tuple[np.ndarray | None, str | None]:
    """Decode a JPEG, and return its pixels and a phrase for any damage to its picture data.

    The pixels are None if libjpeg warned or the colours are not plain. Pillow then decodes them.

    Args:
        shape: The (height, width) wanted, which may be a half, quarter or eighth of the whole.
        mode: Pillow's name for the colours.
    """
    parts = list(_parts(data))
    damage = "a stretch of its picture data is zeroed" if _has_lost_run(parts) else None
    space = {"L": "GRAY", "CMYK": "CMYK"}.get(mode, "RGB")
    try:
        pixels = simplejpeg.decode_jpeg(
            _bare(parts), space, min_height=shape[0], min_width=shape[1], strict=True
        )
    except ValueError as warning:
        is_corrupt = _is_scan_fault(str(warning), parts)
        return None, damage or ("its picture data is corrupt" if is_corrupt else None)
    if mode == "CMYK" or pixels.shape[:2] != shape:
        return None, damage
    return (pixels[..., 0] if mode == "L" else pixels), damage


# A marker, its segment, and for a scan the compressed data that follows.
_Part = tuple[int, bytes, bytes]


def _parts(data: bytes) -> Iterator[_Part]:
    """Yield the parts of the first picture. Phones append more pictures, clips and notes."""
    found = _MARKER.search(data, len(_START))
    while found and found[0] != _END:
        marker, start = found[0][1], found.end()
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        found = _MARKER.search(data, end)
        scan = data[end : found.start() if found else None] if marker == _SCAN else b""
        yield marker, data[start + 2 : end], scan
    if found:
        yield _END[1], b"", b""


def _is_sequential(parts: list[_Part]) -> bool:
    return any(marker in _SEQUENTIAL for marker, _, _ in parts)


def _bare(parts: list[_Part]) -> bytes:
    """Rebuild the picture without harmless oddities in its header.

    libjpeg reports only its first warning, so a harmless one would hide real damage.
    """
    pieces, is_sequential = [_START], _is_sequential(parts)
    for marker, segment, scan in parts:
        if marker == _SCAN and is_sequential:
            segment = segment[:-3] + b"\x00\x3f\x00"  # Some Samsung phones write zeros here.
        elif marker == 0xE0 and segment.startswith(b"JFIF\0"):
            segment = b"JFIF\0\x01" + segment[6:]  # Any other major version draws a warning.
        length = b"" if marker == _END[1] else (len(segment) + 2).to_bytes(2)
        pieces += [bytes((0xFF, marker)), length, segment, scan]
    return b"".join(pieces)


def _is_scan_fault(warning: str, parts: list[_Part]) -> bool:
    if spare := _SPARE_BYTES.search(warning):
        last = next((scan for _, _, scan in reversed(parts) if scan), b"")
        padding = len(last) - len(last.rstrip(b"\0"))
        return int(spare[1]) > padding + LONGEST_PADDING
    return warning.startswith(_SCAN_FAULTS)


def _has_lost_run(parts: list[_Part]) -> bool:
    """Whether a stretch of the data is zeroed, which libjpeg may decode without a warning.

    Zeros repeat each Huffman table's first code. In a real picture that happens only where it is
    blank, and only if that code ends a block or the scan holds nothing but the blocks' means.
    """
    firsts = [s for marker, segment, _ in parts if marker == _TABLES for s in _first_codes(segment)]
    if _is_sequential(parts):
        scans = [scan for _, _, scan in parts if not firsts or any(firsts)]
    else:  # The third byte from the end of a scan's header is its first coefficient.
        scans = [scan for _, segment, scan in parts if any(segment[-3:-2])]
    return any(bytes(LOST_RUN) in scan.rstrip(b"\0") for scan in scans)


def _first_codes(segment: bytes) -> Iterator[int]:
    """Yield the symbol that zeros stand for in each AC table of a segment. 0 ends a block."""
    while len(segment) > 17:
        if segment[0] >> 4:
            yield segment[17]
        segment = segment[17 + sum(segment[1:17]) :]
