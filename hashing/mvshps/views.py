"""The paper's three views. Each maps (n, side, side) float32 pictures to (n, values).

Their random geometry is fixed, because learned projections depend on it.
"""

from functools import cache

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from hashing.keys import PUBLIC_KEY, uniform

VIEWS = {"wavelet": slice(0, 88), "svd": slice(88, 216), "ring": slice(216, 232)}
FEATURES = 232
_POWER_ROUNDS = 12


def all_views(pictures: np.ndarray, pedestal: float) -> np.ndarray:
    """Return (n, FEATURES), laid out as in `VIEWS`."""
    vectors = svd_view(pictures, pedestal=pedestal)
    return np.hstack([wavelet_view(pictures), vectors, ring_view(pictures)])


def wavelet_view(
    pictures: np.ndarray, *, coarse_tiles: int = 16, detail_tiles: int = 8
) -> np.ndarray:
    """Tile means of the coarse Haar band, and tile deviations of the nine detail bands.

    After Venkatesan, Koon, Jakubowski and Moulin (2000).
    """
    coarse, *levels = pywt.wavedec2(pictures, "haar", level=3)
    values = [_means(_tiling(coarse.shape[1], coarse_tiles, 0), coarse)]
    for number, band in enumerate((band for level in levels for band in level), 1):
        tiles = _tiling(band.shape[1], detail_tiles, number)
        values.append(np.sqrt(np.maximum(_means(tiles, band**2) - _means(tiles, band) ** 2, 0)))
    return np.hstack(values)


def svd_view(
    pictures: np.ndarray,
    *,
    first: tuple[int, int] = (16, 32),
    second: tuple[int, int] = (4, 16),
    pedestal: float = 1,
) -> np.ndarray:
    """Leading singular vectors of random squares of a picture made of such vectors.

    After Kozat, Venkatesan and Mihcak (2004). Each stage is (number of squares, their side).
    `pedestal` is added to the picture. Singular vectors have unit length, so with a low one they
    magnify the noise of a dark square.
    """
    # The pedestal makes every block positive, even a black one, so its leading vectors are unique.
    vectors = _leading_vectors(np.maximum(pictures, 0) + pedestal, *first)
    order = np.argsort(uniform(PUBLIC_KEY, "svd order", vectors.shape[1]))
    return _leading_vectors(vectors[:, order].mT, *second).reshape(len(pictures), -1)


def ring_view(pictures: np.ndarray, *, rings: int = 16) -> np.ndarray:
    """Distance of each ring's four standardised moments from those of the mean ring.

    After Tang, Zhang, Li and Zhang (2016).
    """
    ring_of, averaging = _rings(pictures.shape[1], rings)
    mean = _means(averaging, pictures.astype(np.float64))
    centred = pictures.reshape(len(pictures), -1) - mean[:, np.minimum(ring_of, rings - 1)]
    squared = centred**2
    variance, third, fourth = (
        _means(averaging, power) for power in (squared, squared * centred, squared**2)
    )
    divisor = np.where(variance < 1e-6, np.inf, variance)
    moments = np.stack([mean, variance, third / divisor**1.5, fourth / divisor**2])
    moments -= moments.mean(axis=2, keepdims=True)
    return np.linalg.norm(moments / np.maximum(moments.std(axis=2, keepdims=True), 1e-3), axis=0)


def _means(averaging: sparse.csr_array, pictures: np.ndarray) -> np.ndarray:
    return (averaging @ pictures.reshape(len(pictures), -1).T).T


def _averaging(labels: np.ndarray) -> sparse.csr_array:
    """Return the matrix that averages a flat picture over each label."""
    return sparse.csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(labels.size))))


@cache
def _tiling(side: int, count: int, band: int) -> sparse.csr_array:
    """Cut the largest rectangle across its longer side until there are `count`."""
    labels = np.zeros((side, side), int)
    tiles = [labels]
    for fraction in 0.35 + 0.3 * uniform(PUBLIC_KEY, f"tiles {band}", count - 1):
        tiles.sort(key=np.size)
        tile = tiles.pop()
        tile = tile if tile.shape[0] >= tile.shape[1] else tile.T
        cut = np.clip(round(fraction * len(tile)), 1, len(tile) - 1)
        tile[cut:] = len(tiles) + 1
        tiles += [tile[:cut], tile[cut:]]
    return _averaging(labels.ravel())


@cache
def _rings(side: int, count: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Rings of equal area in the inscribed disc. The corners get the unused label `count`."""
    squares = ((np.arange(side) - (side - 1) / 2) / (side / 2)) ** 2
    labels = np.minimum(count * np.add.outer(squares, squares), count).astype(int).ravel()
    return labels, _averaging(labels)[:count]


def _leading_vectors(pictures: np.ndarray, count: int, side: int) -> np.ndarray:
    """Return (n, 2 count, side): the leading left, then right, singular vectors of each square.

    Power iteration finds that one pair of a positive block far sooner than a full SVD.
    """
    squares = sliding_window_view(pictures, (side, side), (1, 2))
    corners = uniform(PUBLIC_KEY, f"svd {side}", count, 2) * squares.shape[1:3]
    blocks = np.ascontiguousarray(squares[:, *corners.astype(int).T])
    right = np.ones((*blocks.shape[:3], 1), blocks.dtype)
    for _ in range(_POWER_ROUNDS):
        left = blocks @ right
        left /= np.linalg.norm(left, axis=2, keepdims=True)
        right = blocks.mT @ left
    right /= np.linalg.norm(right, axis=2, keepdims=True)
    return np.concatenate([left, right], axis=1)[..., 0]
