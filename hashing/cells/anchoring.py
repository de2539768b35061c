"""Deciding whether a copy that differs from its hash was edited, or cropped or mirrored."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from hashing.cells.evidence import CellEvidence
from hashing.cells.grid import MODULUS, STEP, THUMBNAIL_SIDE, Grid
from hashing.pixels import RGB_TO_YCC

# Unrelated Kodak photos stay under the first log-odds, and crops of the signed photo under the
# second.
_BEYOND_CHANCE, _BEYOND_CROPS = 12.5, 80.0
# The shift to be ruled out, in thumbnail pixels. `Adjustments.frame_offset` measures less.
_SHIFT = 2.0
_FIT = 0.6  # A cell fits if it lies within this many quantisation steps, plus a margin for noise.
_ZOOMS = 0.92, 0.96, 1.025, 1.045, 1.07, 1.11, 1.17
_CENTRES = np.linspace(0, THUMBNAIL_SIDE - 1, 7)


def is_anchored(
    thumbnail: np.ndarray, grid: Grid, symbols: np.ndarray, evidence: CellEvidence
) -> bool:
    """Whether the copy has the signed frame, so that any difference must be an edit.

    Some textured part must fit its stored cells, and fit better than under any trial zoom or mirror
    image. That comparison is needed because a crop also fits near the one point it leaves in place.
    """
    colour = thumbnail.astype(np.float32, order="C")
    grey = np.tensordot(RGB_TO_YCC[0], colour, 1)
    moved = _SHIFT * np.hypot(*(grid.contrast(slope) for slope in np.gradient(grey))) / STEP
    reach = np.minimum(_FIT + evidence.noise / STEP / 2, 1.5)
    # A textured cell fits by chance about one time in four, but a blank one fits wherever it lies.
    by_chance = np.clip(reach / (moved + 0.5), 2 * reach / MODULUS, 0.9)
    if_fitting, if_missing = np.log(0.9 / by_chance), np.log(0.1 / (1 - by_chance))

    def log_odds(planes: np.ndarray) -> float:
        residual = grid.residual(grid.measure(planes) - evidence.correction, symbols)
        return _best_box(np.where(np.abs(residual) < reach, if_fitting, if_missing))

    own = log_odds(colour)
    if own > _BEYOND_CROPS:
        return True
    return own > _BEYOND_CHANCE and all(log_odds(other) < own for other in _reframings(colour))


def _reframings(colour: np.ndarray) -> Iterator[np.ndarray]:
    yield from (np.flip(colour, axes) for axes in (1, 2, (1, 2)))
    pixels = cv2.merge(list(colour))
    for zoom, x, y in product(_ZOOMS, _CENTRES, _CENTRES):
        warp = np.array([[1 / zoom, 0, x - x / zoom], [0, 1 / zoom, y - y / zoom]])
        undone = cv2.warpAffine(pixels, warp, pixels.shape[:2], borderMode=cv2.BORDER_REPLICATE)
        yield np.stack(cv2.split(undone))


def _best_box(values: np.ndarray) -> float:
    """Return the largest sum over any rectangle."""
    sums = cv2.integral(values)
    strips = (sums[:, None] - sums).reshape(-1, sums.shape[1])
    above = np.tri(len(sums), dtype=bool).ravel()
    return float((strips[above] - np.minimum.accumulate(strips[above], axis=1)).max())
