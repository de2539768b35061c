"""Photographic content for the simulator."""

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import skimage

from hashing.pixels import as_rgb8
from spn.media.images import ImageLike, read_pixels

# Colour photos inside the scikit-image wheel; its other samples are downloaded on first use.
BUNDLED = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
SCENE_SIDE = 1000


@functools.cache
def bundled_scenes() -> tuple[np.ndarray, ...]:
    """Real (H, W, 3) uint8 photos that need no download."""
    folder = Path(skimage.__file__).with_name("data")
    return tuple(read_pixels(folder / name) for name in BUNDLED)


def read_scene(image: ImageLike) -> np.ndarray:
    """A photo as (H, W, 3) uint8, shrunk when large so that its own noise averages out."""
    pixels = as_rgb8(read_pixels(image, at_least=SCENE_SIDE))
    if (scale := SCENE_SIDE / min(pixels.shape[:2])) < 1:
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return pixels


def random_view(
    scenes: Sequence[np.ndarray], shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """A turned, zoomed and re-exposed part of one scene, as float32 RGB in 0..1."""
    scene = scenes[int(rng.integers(len(scenes)))]
    zoom = np.exp(rng.uniform(np.log(0.7), np.log(2.8)))
    # Real photos are full of upright edges, so half the views keep them.
    angle = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4) + rng.normal(0, 2)
    reach = int(np.hypot(*shape) / zoom / 2) + 3
    row, column = (int(rng.integers(side)) for side in scene.shape[:2])
    top, left = max(row - reach, 0), max(column - reach, 0)
    part = scene[top : row + reach, left : column + reach].astype(np.float32)
    centre = float(column - left), float(row - top)
    warp = cv2.getRotationMatrix2D(centre, angle, zoom)
    warp[:, 2] += np.array(shape[::-1]) / 2 - centre
    view = cv2.warpAffine(
        part, warp, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    gains = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.06, 3)) / 255
    return np.clip(cv2.transform(view, np.diag(gains)), 0, 1.2)


def random_flat_field(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """An evenly lit wall or sky with a slight gradient, as float32 RGB in 0..1."""
    colour = rng.uniform(0.4, 0.8) * np.exp(rng.normal(0, 0.1, 3))
    corners = colour * np.exp(rng.normal(0, 0.03, (3, 3, 1)))
    return cv2.resize(corners.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
