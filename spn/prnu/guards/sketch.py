"""A fixed sample of a photo's noise, small enough to keep for every reference."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft

from spn.prnu.correlation import BLOCK
from spn.prnu.grey import DARK, SATURATED, to_grey
from spn.prnu.guards.visibility import visibility
from spn.prnu.maps.blocks import block_means
from spn.prnu.rounding import deviation, rounded

MOST_BLOCKS = 6400
STEPS = 20  # Noise is stored as int8, with this many levels to one standard deviation.
PLAIN_VARIANCE = 4.0  # A variance of grey levels below this is noise and not the scene.
SCENE_SCALE = 9  # In cells of a texture map. Broader shading, like vignetting, is ignored.
MOST_SCENE_DETAIL = 0.3  # One cell is capped, so that a date stamp cannot make photos alike.
# Look-alikes have scene detail that correlates this much, and share this much of its power.
ALIKE_CORRELATION, ALIKE_POWER = 0.25, 0.02


class Sketch(NamedTuple):
    """A sample of a photo's 8 x 8 blocks, taken on an even grid over the sensor.

    Attributes:
        noise: (rows, columns, 8, 8) int8, without the patterns that a model's cameras share.
        texture: (rows, columns) float16 variance of the grey levels in and round each block,
            negated where those are dark or saturated.
        visibility: The weight that `visibility` gives the photo.
    """

    noise: np.ndarray
    texture: np.ndarray
    visibility: float


def corners(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the top rows and left columns of the sampled blocks, all on the JPEG grid."""
    rows, columns = shape[0] // BLOCK, shape[1] // BLOCK
    share = min(1.0, math.sqrt(MOST_BLOCKS / (rows * columns)))
    tops, lefts = (
        ((np.arange(count) + 0.5) * side / count).astype(int) * BLOCK
        for side in (rows, columns)
        for count in [max(int(side * share), BLOCK)]
    )
    return tops, lefts


def window(shape: tuple[int, ...], covered: tuple[slice, slice]) -> tuple[slice, ...]:
    """Return the slices of the sampled blocks that lie wholly inside a box of the sensor."""
    return tuple(
        slice(*np.searchsorted(starts, (span.start, span.stop - BLOCK + 1)))
        for starts, span in zip(corners(shape), covered, strict=True)
    )


def sampled(plane: np.ndarray, *, spacing: int = 1) -> np.ndarray:
    """Gather the blocks at the `corners`, as (rows, columns, 8, 8, ...).

    With a `spacing` above 1, the 8 x 8 values are spread out round each block.
    """
    offsets = np.arange(BLOCK) * spacing - BLOCK * (spacing - 1) // 2
    rows, columns = (
        (starts[:, None] + offsets).clip(0, side - 1).ravel()
        for starts, side in zip(corners(plane.shape), plane.shape, strict=False)
    )
    mosaic = plane[rows].take(columns, 1)
    return mosaic.reshape(-1, BLOCK, len(columns) // BLOCK, BLOCK, *plane.shape[2:]).swapaxes(1, 2)


def sketch(residual: np.ndarray, pixels: np.ndarray) -> Sketch:
    """Make the sketch of a photo from its residual and its pixels."""
    level, texture = block_moments(grey_sample(pixels))
    texture[(level < DARK) | (level > SATURATED)] *= -1
    rough_sample = sampled(pixels)[::2, ::2].swapaxes(1, 2)
    seen = visibility(rough_sample.reshape(len(rough_sample) * BLOCK, -1, *pixels.shape[2:]))
    return Sketch(quantised(noise_sample(residual)), texture.astype(np.float16), seen.weight)


def noise_sample(residual: np.ndarray) -> np.ndarray:
    """Sample a residual, and remove what repeats along the rows and columns of blocks."""
    noise = np.ascontiguousarray(sampled(residual))
    noise -= noise.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    return noise


def grey_sample(pixels: np.ndarray) -> np.ndarray:
    """Return a grey mosaic of every second pixel in and round each sampled block."""
    return to_grey(grey_mosaic(pixels))


def grey_mosaic(plane: np.ndarray) -> np.ndarray:
    """Return the pixels of `grey_sample`, without converting them to grey."""
    around = sampled(plane, spacing=2).swapaxes(1, 2)
    return around.reshape(len(around) * BLOCK, -1, *plane.shape[2:])


def block_moments(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and variance of each block."""
    mean, square = block_means(grey), block_means(grey * grey)
    return mean, np.maximum(square - mean**2, 0)


def quantised(noise: np.ndarray) -> np.ndarray:
    """Round noise to int8, with `STEPS` levels to one deviation."""
    spread = deviation(noise)
    return rounded(noise, STEPS / spread if spread > 1e-4 else 0)  # Less is only rounding error.


def spectra(blocks: np.ndarray) -> np.ndarray:
    """Return the DCT of (..., 8, 8) blocks, as (..., 64)."""
    basis = scipy.fft.dct(np.eye(BLOCK, dtype=np.float32), axis=0, norm="ortho")
    return blocks.reshape(*blocks.shape[:-2], -1).astype(np.float32) @ np.kron(basis, basis).T


def plainness(texture: np.ndarray) -> float:
    """Measure, from 0 to 1, how little of a photo's fine detail belongs to the scene."""
    return math.sqrt(np.mean(1 / (1 + np.abs(texture, dtype=np.float32) / PLAIN_VARIANCE)))


def scene_detail(texture: np.ndarray) -> np.ndarray:
    """Map where a photo is busier than its surroundings. A flat field is near 0 all over."""
    busy = np.log(np.abs(texture, dtype=np.float32) + PLAIN_VARIANCE)
    busy -= cv2.blur(busy, (SCENE_SCALE, SCENE_SCALE))
    return busy.clip(-MOST_SCENE_DETAIL, MOST_SCENE_DETAIL)


def look_alike(products: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Find the pairs that show one scene in one place, from their `scene_detail` products.

    A scene leaks into the residual, so such a pair correlates whichever cameras took it.
    """
    roots = np.sqrt(powers)
    return products > np.maximum(ALIKE_CORRELATION * np.outer(roots, roots), ALIKE_POWER)
