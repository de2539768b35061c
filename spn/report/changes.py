"""A picture of where a verified copy changed."""

import io

import numpy as np
from PIL import ImageDraw

from spn.forensics.signing.results import Box, ChangedRegion, Verification
from spn.media.appearance import Appearance
from spn.report.pictures import shrunk

_LONGEST_SIDE = 1600
_OUTLINE, _FRAME = "#ff2d55", "#00a0e8"
_GROUND = 160  # The grey behind transparent areas. Both black and white text show on it.


def change_picture(copy: Appearance, result: Verification) -> bytes:
    """Return a PNG of the upright copy, with its changes outlined and the rest dimmed.

    If something was added around the signed picture, that picture is outlined too.
    """
    photo = shrunk(copy.over(_GROUND), _LONGEST_SIDE)
    zoom = np.tile(np.divide(photo.size, result.shape[::-1]), 2)

    def scaled(box: Box | ChangedRegion) -> tuple[int, int, int, int]:
        return tuple(
            np.rint(zoom * (box.left, box.top, box.right, box.bottom)).astype(int).tolist()
        )

    boxes = list(map(scaled, result.regions))
    frames = [scaled(result.framing.shown)] if result.framing and result.framing.added else []
    picture = photo.point(lambda level: level // 2) if boxes or frames else photo
    for box in boxes or frames:
        picture.paste(photo.crop(box), box)
    pen, width = ImageDraw.Draw(picture), max(2, max(photo.size) // 300)
    for colour, outlined in (_FRAME, frames), (_OUTLINE, boxes):
        for box in outlined:
            pen.rectangle(box, outline=colour, width=width)
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
