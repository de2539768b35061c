"""Photos made small enough for a page. They are encoded afresh, so no metadata comes along."""

import io

import numpy as np
from PIL import Image

from hashing.pixels import as_rgb8

GALLERY_SIDE, THUMBNAIL_SIDE, MAP_SIDE = 240, 560, 1200


def shrunk(pixels: np.ndarray, side: int) -> Image.Image:
    """An RGB picture that fits into a square."""
    # Skipping pixels avoids a full copy of a huge photo.
    step = max(1, max(pixels.shape[:2]) // (4 * side))
    picture = Image.fromarray(as_rgb8(pixels[::step, ::step]))
    picture.thumbnail((side, side))
    return picture


def thumbnail(pixels: np.ndarray, side: int = THUMBNAIL_SIDE) -> bytes:
    """A JPEG that fits into a square."""
    buffer = io.BytesIO()
    shrunk(pixels, side).save(buffer, "JPEG", quality=80, optimize=True)
    return buffer.getvalue()


def page_copy(png: bytes) -> bytes:
    """Convert a drawn map to a JPEG for the page, which takes a tenth of the bytes."""
    return thumbnail(np.asarray(Image.open(io.BytesIO(png)).convert("RGB")), MAP_SIDE)


def grey_png(plane: np.ndarray) -> bytes:
    """Values from 0 to 1 as grey levels from 0 to 255, pixel for pixel."""
    buffer = io.BytesIO()
    Image.fromarray(np.rint(255 * plane).astype(np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()
