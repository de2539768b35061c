"""A picture of where a verified copy changed."""

import io

import numpy as np
from PIL import ImageDraw

from spn.forensics.signing.integrity import Verification
from spn.report.pictures import shrunk

_LONGEST_SIDE = 1600
_OUTLINE = "#ff2d55"


def change_picture(pixels: np.ndarray, result: Verification) -> bytes:
    """Return a PNG of the upright copy, its changed regions outlined and the rest dimmed."""
    photo = shrunk(pixels, _LONGEST_SIDE)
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
