"""All that a viewer sees in a file: its first picture, that one's transparency, and later pages."""

import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from spn.errors import InputError
from spn.media.images import DAMAGE, MAX_PIXELS, ImageLike, Photo, read_photo

MOST_PAGES = 2_000
# The further pictures in a JPEG or a raw file are previews and gain maps, which nobody leafs to.
_LAYERED = ("PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "HEIF")


@dataclass(frozen=True)
class Appearance:
    """The upright first picture, and what else the file shows.

    Attributes:
        alpha: (H, W) uint8 opacity, or None if every pixel is opaque.
        several_pages: Whether further pages or frames follow.
        later_pages: SHA-256 of their visible pixels. It is empty if there are none, or more
            than `MOST_PAGES` or `MAX_PIXELS` in all.
    """

    photo: Photo
    alpha: np.ndarray | None = None
    several_pages: bool = False
    later_pages: bytes = b""

    def over(self, ground: int) -> np.ndarray:
        """Return the picture as it looks on a background of this grey level, from 0 to 255."""
        pixels = self.photo.pixels
        if self.alpha is None:
            return pixels
        eight_bits = pixels if pixels.itemsize == 1 else (pixels >> 8).astype(np.uint8)
        picture = Image.fromarray(eight_bits).convert("RGB")
        paper = Image.new("RGB", picture.size, (ground,) * 3)
        return np.asarray(Image.composite(picture, paper, Image.fromarray(self.alpha)))


def read_appearance(image: ImageLike, *, at_least: int | None = None) -> Appearance:
    """Read a file or an array. A JPEG may be decoded at a reduced size, as in `read_photo`."""
    photo = read_photo(image, upright=True, at_least=at_least)
    if isinstance(image, np.ndarray) or photo.metadata.format not in _LAYERED:
        return Appearance(photo)
    try:
        with Path(image).open("rb") as file:
            pages = _pages(file, photo.metadata.format)
            alpha = _alpha(next(pages))
            if alpha is not None and alpha.shape != photo.shape:
                raise ValueError("its transparency does not fit its pixels")
            return Appearance(photo, alpha, *_digest(pages))
    except Image.DecompressionBombError as error:
        raise InputError(f"{image} has a page that is too large to be read") from error
    except DAMAGE as error:
        raise InputError(f"{image} has a damaged page or transparency: {error}") from error


def _pages(file: BinaryIO, name: str) -> Iterator[Image.Image]:
    """Yield each page, the main one first. Pillow decodes one only when its pixels are used."""
    if name == "HEIF":
        import pillow_heif

        pictures = pillow_heif.open_heif(file)
        for index in sorted(range(len(pictures)), key=lambda n: n != pictures.primary_index):
            picture = pictures[index]
            if np.prod(picture.size) > MAX_PIXELS:
                raise Image.DecompressionBombError
            if index == pictures.primary_index and not picture.has_alpha:
                yield Image.new("L", (1, 1))  # Only its opacity is wanted, so it is not decoded.
            else:
                yield Image.frombytes(
                    picture.mode, picture.size, picture.data, "raw", picture.mode, picture.stride
                )
        return
    image = Image.OPEN[name][0](file, "")  # `Image.open` would apply Pillow's lower pixel limit.
    while True:
        yield image
        try:
            image.seek(image.tell() + 1)
        except EOFError:
            return


def _alpha(page: Image.Image) -> np.ndarray | None:
    if not page.has_transparency_data:
        return None
    alpha = np.asarray(ImageOps.exif_transpose(page).convert("RGBA").getchannel("A"))
    return alpha if alpha.min() < 255 else None


def _digest(pages: Iterator[Image.Image]) -> tuple[bool, bytes]:
    """Return whether there are any pages, and their digest if they are within the limits."""
    digest, count, pixels = hashlib.sha256(), 0, 0
    for count, page in enumerate(pages, 1):
        pixels += page.width * page.height
        if count >= MOST_PAGES or pixels > MAX_PIXELS:
            return True, b""
        # Conversion would clip deep grey to white. Premultiplying blanks what is invisible.
        deep = page.mode[0] in "IF"
        shown = page.tobytes() if deep else page.convert("RGBA").convert("RGBa").tobytes()
        digest.update(struct.pack(">II", *page.size) + shown)
    return count > 0, digest.digest() if count else b""
