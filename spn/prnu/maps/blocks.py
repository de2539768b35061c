"""A photo and its agreement with a fingerprint, summarised in blocks of 8 x 8 pixels."""

from enum import IntEnum

import cv2
import numpy as np

from spn.prnu.correlation import BLOCK
from spn.prnu.grey import SATURATED, level_scale, to_grey


class Plane(IntEnum):
    """The planes of `summarise`. The first three need a fingerprint, and the rest do not."""

    AGREEMENT = 0  # The normalised correlation of the residual with the fingerprint.
    FINGERPRINT_POWER = 1
    RESIDUAL_POWER = 2
    RED = 3
    GREEN = 4
    BLUE = 5
    DETAIL = 6  # Energy of the finest detail in the grey image.
    CLIPPED = 7  # Share of the samples that are saturated.


def summarise(pixels: np.ndarray, residual: np.ndarray, fingerprint: np.ndarray) -> np.ndarray:
    """Describe each block by the values in `Plane`, as (planes, H // 8, W // 8) float32.

    The residual and the fingerprint must lie on the photo's own pixel grid.
    """
    scale = level_scale(pixels)
    colour = np.atleast_3d(block_means(pixels.astype(np.float32))) * scale
    clipped = np.atleast_3d(block_means((pixels > SATURATED / scale).astype(np.float32)))
    planes = [
        *agreement(residual, fingerprint),
        *np.broadcast_to(colour, (*colour.shape[:2], 3)).transpose(2, 0, 1),
        _detail(to_grey(pixels)),
        clipped.mean(axis=2),
    ]
    return np.array(planes, np.float32)


def agreement(residual: np.ndarray, fingerprint: np.ndarray) -> tuple[np.ndarray, ...]:
    """The first three planes of `summarise`, which depend on the fingerprint and the residual."""
    fingerprint_power = cv2.blur(block_means(np.square(fingerprint)), (3, 3)).clip(0)
    residual_power = block_means(np.square(residual))
    norm = np.sqrt(fingerprint_power * residual_power) + 1e-12
    return block_means(residual * fingerprint) / norm, fingerprint_power, residual_power


def merge_blocks(blocks: np.ndarray) -> np.ndarray:
    """The planes of `summarise` for blocks of twice the side."""

    def norm(planes: np.ndarray) -> np.ndarray:
        return np.sqrt(planes[Plane.FINGERPRINT_POWER] * planes[Plane.RESIDUAL_POWER]) + 1e-12

    products = blocks.copy()
    products[Plane.AGREEMENT] *= norm(blocks)
    size = blocks.shape[2] // 2, blocks.shape[1] // 2
    merged = np.array([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in products])
    merged[Plane.AGREEMENT] /= norm(merged)
    return merged


def block_means(plane: np.ndarray, side: int = BLOCK) -> np.ndarray:
    """Means of whole blocks; a remainder at the bottom or right is dropped."""
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    whole = plane[: rows * side, : columns * side]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def block_products(first: np.ndarray, second: np.ndarray, side: int = BLOCK) -> np.ndarray:
    """The `block_means` of `first * second`, computed in strips to save memory and time."""
    strips = (slice(top, top + 8 * side) for top in range(0, len(first) - side + 1, 8 * side))
    return np.vstack([block_means(first[rows] * second[rows], side) for rows in strips])


def _detail(grey: np.ndarray) -> np.ndarray:
    """The mean square of the diagonal Haar detail in each block, without JPEG's block edges."""
    squares = np.square(cv2.filter2D(grey, -1, np.array([[0.5, -0.5], [-0.5, 0.5]])))
    squares[::BLOCK] = squares[:, ::BLOCK] = 0
    return block_means(squares) * (BLOCK / (BLOCK - 1)) ** 2


def to_pixels(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Enlarge a map with one value for each block to the photo's `shape`, by interpolation."""
    whole = cv2.resize(blocks, None, fx=BLOCK, fy=BLOCK, interpolation=cv2.INTER_LINEAR)
    below, beside = shape[0] - whole.shape[0], shape[1] - whole.shape[1]
    return cv2.copyMakeBorder(whole, 0, below, 0, beside, cv2.BORDER_REPLICATE)
