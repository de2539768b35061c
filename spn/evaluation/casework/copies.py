"""What happens to a photo before it is questioned: a messenger sends it, or someone edits it."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from hashing.pixels import as_rgb8
from spn.datasets.edits.forgeries import forge
from spn.media.images import ImageLike, read_pixels

MESSENGER_SIDE = 1600
MESSENGER_QUALITY = 75
EDITS = {"paste": "insertion", "inpainting": "removal"}
EDITED_AREAS = (0.01, 0.05)
EDITOR_QUALITY = 95
FEATHER = 0.1  # Width of a paste's soft edge, over the root of its area.


def messenger_copy(photo: ImageLike, path: Path) -> Path:
    """Save it upright, shrunk and compressed, with no metadata."""
    image = Image.fromarray(as_rgb8(read_pixels(photo, upright=True)))
    image.thumbnail((MESSENGER_SIDE,) * 2, Image.Resampling.LANCZOS, reducing_gap=None)
    image.save(path, quality=MESSENGER_QUALITY)
    return path


def forged_copy(
    photo: ImageLike, edit: str, donor: ImageLike, rng: np.random.Generator, path: Path
) -> Path | None:
    """Save it with one of `EDITS`, unless no attempt changes it visibly."""
    original, source = (as_rgb8(read_pixels(image)) for image in (photo, donor))
    forgery = forge(original, EDITS[edit], rng, donor=source, areas=EDITED_AREAS)
    if forgery is None:
        return None
    pixels = forgery.pixels
    if edit == "paste":
        depth = cv2.distanceTransform(forgery.mask.astype(np.uint8), cv2.DIST_L2, 5)
        opacity = np.minimum(depth / float(FEATHER * np.sqrt(forgery.mask.sum())), 1)
        pixels = cv2.blendLinear(pixels, original, opacity, 1 - opacity)
    Image.fromarray(pixels).save(path, quality=EDITOR_QUALITY)
    return path
