"""How a HEIF file says that its picture is to be turned. The EXIF tag need not agree with it."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from spn.media.orientation import composed

# The orientation for each value of a property: quarter turns anticlockwise, and a mirror's axis.
_STEPS = {b"irot": (1, 8, 3, 6), b"imir": (4, 2)}
_VERSION_AND_FLAGS = 4  # Bytes at the start of some boxes.

_Span = tuple[int, int]


def orientation(file: BinaryIO) -> int:
    """Return the turn that libheif gives the primary picture, from its ISO/IEC 23008-12 boxes."""
    top = dict(_boxes(file, (0, file.seek(0, 2))))
    if b"meta" not in top:  # A sequence with no still picture.
        return 1
    start, end = top[b"meta"]
    meta = dict(_boxes(file, (start + _VERSION_AND_FLAGS, end)))
    primary = int.from_bytes(_read(file, meta[b"pitm"])[_VERSION_AND_FLAGS:])
    parts = list(_boxes(file, meta[b"iprp"]))
    properties = list(_boxes(file, dict(parts)[b"ipco"]))
    turned_by = 1
    for table in (_read(file, span) for name, span in parts if name == b"ipma"):
        for name, span in (properties[number - 1] for number in _associated(table, primary)):
            if steps := _STEPS.get(name):
                turned_by = composed(turned_by, steps[_read(file, span)[0] % len(steps)])
    return turned_by


def _boxes(file: BinaryIO, span: _Span) -> Iterator[tuple[bytes, _Span]]:
    """Yield the name of each box, and the span of its contents."""
    start, end = span
    while start + 8 <= end:
        size, name = struct.unpack(">I4s", _read(file, (start, start + 8)))
        if size == 1:
            size = int.from_bytes(file.read(8))
        stop = min(start + size, end) if size >= 8 else end
        yield name, (file.tell(), stop)
        start = stop


def _associated(table: bytes, item: int) -> list[int]:
    """Return the numbers of an item's properties, in the order in which they apply."""
    id_size, size, at = 4 if table[0] else 2, 1 + (table[3] & 1), 8
    while at < len(table):
        owner, count = int.from_bytes(table[at : at + id_size]), table[at + id_size]
        start = at + id_size + 1
        at = start + count * size
        if owner == item:  # The top bit says whether the property is essential, and 0 means none.
            numbers = (int.from_bytes(table[n : n + size]) for n in range(start, at, size))
            return list(filter(None, (number % 2 ** (8 * size - 1) for number in numbers)))
    return []


def _read(file: BinaryIO, span: _Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1] - span[0])
