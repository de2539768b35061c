"""What a default signature holds of a file: a sketch of each view, and a digest of later pages."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np

from hashing.pixels import as_rgb8
from hashing.sketch import coding
from hashing.sketch.layers import Layer, layers_of_original
from spn.media.appearance import Appearance

# A transparent picture is signed on white and on black. A change of opacity shows on at least one.
GROUNDS = 255, 0
_HEADER = struct.Struct(">HHB")
_DIGEST_BYTES = 16


@dataclass(frozen=True)
class Views:
    """The signed picture, as a copy is compared with it.

    Attributes:
        layers: The sketch's layers for the picture on white and, if it has transparency, on black.
        several_pages: Whether the file has more than one page or frame.
        later_pages: The digest of those after the first, which may be cut short.
    """

    layers: list[list[Layer]]
    several_pages: bool
    later_pages: bytes

    @classmethod
    def of_original(cls, original: Appearance) -> Self:
        layers = [layers_of_original(rgb) for rgb in pictures(original)]
        return cls(layers, original.several_pages, original.later_pages)

    @classmethod
    def from_bytes(cls, code: bytes) -> Self:
        """Raise ValueError if `encode` cannot have made `code`."""
        if len(code) < _HEADER.size:
            raise ValueError("it is too short")
        first, second, several_pages = _HEADER.unpack_from(code)
        middle, end = _HEADER.size + first, _HEADER.size + first + second
        if len(code) - end not in (0, _DIGEST_BYTES):
            raise ValueError("its length does not fit its parts")
        sketches = [code[_HEADER.size : middle], *[code[middle:end]] * bool(second)]
        return cls(list(map(coding.decode, sketches)), bool(several_pages), code[end:])

    def has_later_pages_of(self, copy: Appearance) -> bool:
        if not (self.several_pages or copy.several_pages):
            return True
        return bool(self.later_pages) and copy.later_pages.startswith(self.later_pages)


def pictures(appearance: Appearance) -> list[np.ndarray]:
    """Return the picture on each of `GROUNDS`, or just once if it is opaque."""
    grounds = GROUNDS[: 1 if appearance.alpha is None else None]
    return [as_rgb8(appearance.over(ground)) for ground in grounds]


def encode(appearance: Appearance) -> bytes:
    views = pictures(appearance)
    budget = coding.MOST_BYTES // len(views)
    first, second, *_ = *(coding.encode(x, budget, appearance.photo.shape) for x in views), b""
    header = _HEADER.pack(len(first), len(second), appearance.several_pages)
    return header + first + second + appearance.later_pages[:_DIGEST_BYTES]


def icon_of(code: bytes) -> bytes:
    """Return the bytes that an index needs, without decoding anything."""
    return code[_HEADER.size :][: coding.ICON_BYTES].ljust(coding.ICON_BYTES, b"\0")
