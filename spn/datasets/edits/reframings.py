"""Simulated copies as they turn up online: cut, turned, and inside borders and screenshots."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from spn.datasets.edits.forgeries import random_letters
from spn.datasets.edits.operations import recompress, scale


class Reframing(NamedTuple):
    """A reframed picture, and the 3 x 3 matrix that maps points of the original into it.

    Points are (x, y, 1), in fractions of each picture's width and height.
    """

    pixels: np.ndarray
    matrix: np.ndarray


def crop(photo: np.ndarray, rng: np.random.Generator, most: float = 0.15) -> Reframing:
    """Cut between 2% and `most` off each side."""
    height, width = photo.shape[:2]
    cuts = (rng.uniform(0.02, most, 4) * (width, height, width, height)).astype(int)
    left, top, right, bottom = cuts.tolist()
    return _moved(photo, photo[top : height - bottom, left : width - right], -left, -top)


def mirror(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    return Reframing(cv2.flip(photo, 1), np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]]))


def turn(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    """Turn by one to three quarters."""
    quarters = int(rng.integers(1, 4))
    matrix = np.linalg.matrix_power(np.array([[0.0, 1, 0], [-1, 0, 1], [0, 0, 1]]), quarters)
    return Reframing(np.ascontiguousarray(np.rot90(photo, quarters)), matrix)


def tilt(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    """Rotate by 1 to 12 degrees inside the same frame, which leaves black corners."""
    height, width = photo.shape[:2]
    angle = rng.uniform(1, 12) * rng.choice([-1, 1])
    pixels = np.asarray(Image.fromarray(photo).rotate(angle, Image.Resampling.BICUBIC))
    rotation = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1), (0, 0, 1)])
    size = np.diag([width, height, 1.0])
    return Reframing(pixels, np.linalg.inv(size) @ rotation @ size)


def border(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    """Add a plain border with a caption below."""
    return _surrounded(photo, rng.uniform((0, 0, 0, 0.15), (0.1, 0.3, 0.1, 0.4)), rng)


def screenshot(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    """Crop, and set the rest in a much larger page with lines of text."""
    cut = crop(photo, rng, 0.1)
    page = _surrounded(cut.pixels, rng.uniform((0, 0.2, 0, 0.3), (0.5, 1, 0.5, 1)), rng)
    return Reframing(page.pixels, page.matrix @ cut.matrix)


REFRAMINGS: dict[str, Callable[[np.ndarray, np.random.Generator], Reframing]] = {
    each.__name__: each for each in (crop, mirror, turn, tilt, border, screenshot)
}


def reposted(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shrink by up to 30%, and save as JPEG."""
    return recompress(scale(photo, rng.uniform(0.7, 1), Image.Resampling.LANCZOS), 80)


def _surrounded(photo: np.ndarray, margins: np.ndarray, rng: np.random.Generator) -> Reframing:
    left, top, right, bottom = (margins * min(photo.shape[:2])).astype(int).tolist()
    ground = int(rng.choice([0, 30, 245, 255]))
    page = cv2.copyMakeBorder(
        photo, top, bottom, left, right, cv2.BORDER_CONSTANT, value=[ground] * 3
    )
    pitch = max(min(photo.shape[:2]) // 10, 8)
    below = range(top + len(photo) + pitch * 5 // 4, len(page), pitch)
    for line in *range(pitch, top - pitch, 2 * pitch), *below:
        text, ink = random_letters(int(rng.integers(8, 30)), rng), [255 - ground] * 3
        cv2.putText(page, text, (left + 4, line), cv2.FONT_HERSHEY_SIMPLEX, pitch / 45, ink)
    return _moved(photo, page, left, top)


def _moved(old: np.ndarray, new: np.ndarray, left: int, top: int) -> Reframing:
    """The reframing in which the old picture's corner lies at (left, top) in the new one."""
    matrix = np.array([[old.shape[1], 0, left], [0, old.shape[0], top], [0, 0, 1.0]])
    return Reframing(np.ascontiguousarray(new), matrix / [[new.shape[1]], [new.shape[0]], [1]])
