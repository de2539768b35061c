"""Marking the maps that this program draws, so that a later scan does not take them for photos."""

import re
import zlib

from spn.storage import beginning

_HEADER = 33  # Bytes of a PNG's signature and first chunk.
_TEXT = b"Software\0spn-forensics map"
_CHUNK = len(_TEXT).to_bytes(4) + b"tEXt" + _TEXT + zlib.crc32(b"tEXt" + _TEXT).to_bytes(4)

MAP = beginning("a map", b"(?=\x89PNG).{%d}%s" % (_HEADER, re.escape(_CHUNK)))


def marked(png: bytes) -> bytes:
    """Add the text chunk by which `MAP` recognises this PNG."""
    return png[:_HEADER] + _CHUNK + png[_HEADER:]
