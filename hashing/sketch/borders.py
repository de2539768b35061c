"""Finding borders that cover the edges of the signed picture, as in a cropped screenshot."""

from dataclasses import replace

import cv2
import numpy as np

from hashing.sketch.alignment import AlignedCells
from hashing.sketch.placement import Placement, from_indices

_LINES_A_CELL = 4
_PLAIN_LEVELS, _PLAIN_SHARE = 6, 0.9
_FOREIGN_LEVELS, _FOREIGN_SHARES = 8, (0.35, 0.2)


def without_borders(alignment: AlignedCells, grey: np.ndarray) -> Placement:
    """Leave out each band along an edge that mostly differs and ends in a line of one colour."""
    placement = alignment.placement
    if placement.fills(grey.shape) or not alignment.visible.any():
        return placement
    rows, columns = (_LINES_A_CELL * n for n in alignment.signed.shape)
    warp = (
        np.linalg.inv(from_indices(grey.shape)) @ placement.matrix @ from_indices((rows, columns))
    )
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(
        grey.astype(np.float32), warp[:2], (columns, rows), flags=flags, borderValue=(-1,)
    )
    foreign = _foreign(alignment).repeat(_LINES_A_CELL, 0).repeat(_LINES_A_CELL, 1)
    left = top = right = bottom = 0.0
    # Each line also crosses the two borders at its ends. The second round leaves those out, and can
    # then ask that less of the line differs.
    for share in _FOREIGN_SHARES:
        across, down = (np.arange(n) / n for n in (columns, rows))
        between = (across >= left) & (across <= 1 - right), (down >= top) & (down <= 1 - bottom)
        shown = (pixels >= 0) & between[0], (pixels >= 0) & between[1][:, None]
        left, top, right, bottom = (
            _depth(share, *(np.rot90(x, quarters) for x in (pixels, shown[quarters % 2], foreign)))
            for quarters in (-1, 0, 1, 2)
        )
    if left + right >= 1 or top + bottom >= 1:
        return placement
    return replace(placement, uncovered=(left, top, 1 - right, 1 - bottom))


def _foreign(alignment: AlignedCells) -> np.ndarray:
    """Return the cells that still differ after the change of tone in agreeing cells is removed."""
    weights = np.sqrt(alignment.agreement.ravel() + 1e-6)
    terms = np.stack([alignment.copy.ravel(), np.ones(weights.size)], axis=1)
    differences = (alignment.signed - alignment.copy).ravel()
    trust = weights
    for _ in range(3):
        tone = np.linalg.lstsq(terms * trust[:, None], differences * trust)[0]
        misses = np.abs(differences - terms @ tone)
        trust = weights / (1 + (misses / _FOREIGN_LEVELS) ** 2)
    return (misses > _FOREIGN_LEVELS).reshape(alignment.signed.shape)


def _depth(share: float, pixels: np.ndarray, visible: np.ndarray, foreign: np.ndarray) -> float:
    """Return the share of the rows, from the top, that a border covers.

    On average, more than `share` of each of its lines must differ.
    """
    lines = np.flatnonzero(visible.any(axis=1))
    if not lines.size:
        return 0.0
    counts = visible[lines].sum(axis=1)
    ordered = np.sort(np.where(visible, pixels, np.inf)[lines], axis=1)
    medians = ordered[np.arange(len(lines)), counts // 2]
    plain = (np.abs(ordered - medians[:, None]) <= _PLAIN_LEVELS).sum(axis=1) / counts
    gains = np.cumsum((foreign & visible)[lines].sum(axis=1) / counts - share)
    gains[plain < _PLAIN_SHARE] = 0
    # The line after the last plain one is still mixed with the border.
    return float(lines[gains.argmax()] + 2) / len(pixels) if gains.max() > 0 else 0.0
