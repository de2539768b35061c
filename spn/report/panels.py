"""The three pictures of a localization: the photo, its heat map, and the regions laid over it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from spn.forensics.localizing.localization import Localization, Region
from spn.forensics.localizing.reach import RELIABLE
from spn.media.orientation import orient
from spn.report.pictures import shrunk, thumbnail

SIDE = 900
# From the Okabe-Ito palette. Outlines, dashes and hatching repeat each difference without colour.
MISSING, UNKNOWN = "#e69f00", "#0072b2"
# The spacing of hatching and the width of lines, in pixels. A panel prints about 6 cm wide.
HATCH, LINE = 22, 5
# The lightness of this map falls steadily, so it can be read when printed in grey.
_HEAT = colormaps["inferno_r"]
HEAT_STOPS = tuple(to_hex(_HEAT(level)) for level in np.linspace(0, 1, 9))


class Panels(NamedTuple):
    """JPEGs of one size, and their colours for the legend."""

    photo: bytes
    heat: bytes
    overlay: bytes
    scale: tuple[str, ...] = HEAT_STOPS
    missing: str = MISSING
    unknown: str = UNKNOWN


def panels(pixels: np.ndarray, result: Localization, orientation: int) -> Panels:
    """Draw the three pictures, turned upright by the photo's EXIF `orientation`."""
    photo = shrunk(pixels, SIDE)

    def reduced(plane: np.ndarray) -> np.ndarray:
        # Skipping pixels avoids a full-size float copy of a huge map.
        step = max(1, plane.shape[1] // (2 * photo.width))
        whole = Image.fromarray(plane[::step, ::step].astype(np.float32))
        return orient(np.asarray(whole.resize(photo.size, Image.Resampling.BOX)), orientation)

    def boxes(regions: Sequence[Region]) -> list[np.ndarray]:
        return [orient(_box(each, result.mask.shape, photo.size), orientation) for each in regions]

    seen = Image.fromarray(orient(np.asarray(photo), orientation))
    unchecked, missing = reduced(result.reliability) < RELIABLE, reduced(result.mask) > 0.5
    heat = Image.fromarray(_HEAT(reduced(result.probability), bytes=True)[..., :3])
    _hatch(heat, unchecked)

    overlay = seen.convert("L").point(lambda level: 90 + level * 165 // 255).convert("RGB")
    _hatch(overlay, unchecked & ~missing)
    overlay.paste(MISSING, mask=_stencil(missing).point(lambda level: level // 2))
    overlay.paste("black", mask=_stencil(_rim(missing)))
    doubtful = boxes(result.doubtful)
    for box in doubtful:
        _dash(overlay, box & _rim(~np.pad(box, 1))[1:-1, 1:-1])
    _number(overlay, boxes(result.regions) + doubtful)
    return Panels(_jpeg(seen), _jpeg(heat), _jpeg(overlay))


def _jpeg(picture: Image.Image) -> bytes:
    return thumbnail(np.asarray(picture), SIDE)


def _stencil(where: np.ndarray) -> Image.Image:
    return Image.fromarray(where.astype(np.uint8) * 255)


def _rim(area: np.ndarray) -> np.ndarray:
    return (np.asarray(_stencil(area).filter(ImageFilter.BoxBlur(LINE))) > 0) & ~area


def _hatch(picture: Image.Image, where: np.ndarray) -> None:
    stripes = np.indices(where.shape).sum(axis=0) % HATCH < LINE
    picture.paste(UNKNOWN, mask=_stencil(where & stripes))


def _dash(picture: Image.Image, line: np.ndarray) -> None:
    """Draw a dashed line in black on white, which shows on any photo and from any printer."""
    dashes = np.indices(line.shape).sum(axis=0) // HATCH % 2 == 0
    picture.paste("white", mask=_stencil(line))
    picture.paste("black", mask=_stencil(line & dashes))


def _box(region: Region, shape: tuple[int, ...], size: tuple[int, int]) -> np.ndarray:
    """A region's box as a mask, on a copy of the photo that is reduced to `size`."""
    zoom = np.tile(np.divide(size, shape[::-1]), 2)
    left, top, right, bottom = zoom * region.box
    inside = np.zeros(size[::-1], bool)
    inside[int(top) : int(bottom) + 1, int(left) : int(right) + 1] = True
    return inside


def _number(picture: Image.Image, boxes: Sequence[np.ndarray]) -> None:
    """Write each box's number above it, or inside it if the box touches the top."""
    height = max(max(picture.size) // 18, 10)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(height)
    for number, box in enumerate(boxes, 1):
        top, left = divmod(int(box.argmax()), picture.width)
        place = min(left, picture.width - height), max(top - 1.3 * height, 0)
        pen.text(place, str(number), "black", font, stroke_width=LINE - 1, stroke_fill="white")
