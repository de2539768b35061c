"""A picture of where a verified copy changed."""

import io

import numpy as np
from PIL import Image, ImageDraw

from hashing.pixels import as_rgb8
from spn.forensics.integrity import Verification
from spn.media.images import ImageLike, read_pixels

_LONGEST_SIDE = 1600
_OUTLINE = "#ff2d55"


def change_picture(image: ImageLike, result: Verification) -> bytes:
    """Return a PNG of the upright copy, its changed regions outlined and the rest dimmed."""
    photo = Image.fromarray(as_rgb8(read_pixels(image, upright=True, at_least=_LONGEST_SIDE)))
    photo.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    zoom = np.tile(np.divide(photo.size, result.shape[::-1]), 2)
    boxes = [
        tuple(np.rint(zoom * (box.left, box.top, box.right, box.bottom)).astype(int).tolist())
        for box in result.regions
    ]
    picture = photo.point(lambda level: level // 2) if boxes else photo
    for box in boxes:
        picture.paste(photo.crop(box), box)
    pen = ImageDraw.Draw(picture)
    for box in boxes:
        pen.rectangle(box, outline=_OUTLINE, width=max(2, max(photo.size) // 300))
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
