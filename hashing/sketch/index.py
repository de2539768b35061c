"""Finding, among very many sketches, the few that a reframed copy may come from."""

from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from hashing.sketch.coding import ICON_SIDE
from hashing.sketch.placement import FRAME, TURNS, Box, Placement, onto
from hashing.sketch.surface import WIDTH

# A picture is indexed by the lowest cosine terms of its middle, which most crops keep.
_MIDDLE, _TERMS = (0.2, 0.8), 6
_SIDE = 96
# The shares that may have been cut off each side.
_CUTS, _DEEP_CUTS = (0.0, 0.05, 0.1, 0.15), (0.0, 0.07, 0.14, 0.21, 0.28, 0.35)
_BLOCK = 2048  # Sketches are scored in blocks of this many, which fit into the cache.
_GROUND_LEVELS = 5
_LEAST_INSET = 0.04  # The smallest picture that is looked for, as a share of the copy's area.

Guess = tuple[int, Placement]


class SketchIndex:
    """Ranks all sketches against all guesses at a copy's framing, in one matrix product."""

    def __init__(self, icons: np.ndarray) -> None:
        """Take (n, ICON_SIDE, ICON_SIDE) from `coding.icons`."""
        cosines = _cosines()
        projection = np.kron(cosines, cosines).T
        self._vectors = _unit(icons.reshape(len(icons), ICON_SIDE**2) @ projection)

    def search(self, grey: np.ndarray, count: int) -> Iterator[list[Guess]]:
        """Yield rankings of `count` sketches and their placements, likeliest framings first."""
        boxes = [*_inset(grey), FRAME]
        views = [_View(grey, box) for box in boxes]
        for view in views:
            yield self._best([(view, _CUTS, TURNS[:1]), (view, (0.0,), TURNS[1:])], count)
        yield self._best([(view, _CUTS, TURNS[1:]) for view in views], count)
        yield self._best([(view, _DEEP_CUTS, TURNS[:2]) for view in views], count)

    def _best(
        self, families: Sequence[tuple["_View", Sequence[float], Sequence[np.ndarray]]], count: int
    ) -> list[Guess]:
        framings = [view.framings(cuts, turn) for view, cuts, turns in families for turn in turns]
        queries, matrices = (np.concatenate(each) for each in zip(*framings, strict=True))
        scores = np.empty(len(self._vectors), np.float32)
        for start in range(0, len(scores), _BLOCK):
            block = slice(start, start + _BLOCK)
            scores[block] = (queries @ self._vectors[block].T).max(axis=0)
        best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
        best = best[np.argsort(-scores[best], kind="stable")]
        chosen = (self._vectors[best] @ queries.T).argmax(axis=1)
        return [(int(n), Placement(matrices[k])) for n, k in zip(best, chosen, strict=True)]


class _View:
    """A box of the copy that may be all of the signed picture, or what a crop left of it."""

    def __init__(self, grey: np.ndarray, box: Box) -> None:
        left, top, right, bottom = np.rint(np.multiply(box, grey.shape[::-1] * 2)).astype(int)
        part = grey[top : max(bottom, top + 1), left : max(right, left + 1)]
        small = cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        self._pixels, self._box = small.astype(np.float32), box

    def framings(self, cuts: Sequence[float], turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the vector and the placement's matrix for each way to cut the four sides."""
        before, after = np.array(list(product(cuts, cuts))).T
        starts, lengths = -before / (1 - before - after), 1 / (1 - before - after)
        cells = (np.arange(ICON_SIDE) + 0.5) / ICON_SIDE
        centres = (starts[:, None] + lengths[:, None] * cells).clip(0, 1)
        offsets = (np.arange(_SIDE) + 0.5) / _SIDE - centres[..., None]
        weights = np.exp(-0.5 * (offsets / (WIDTH * lengths[:, None, None] / ICON_SIDE)) ** 2)
        weights[weights < 1e-9] = 0  # Subnormal floats are slow.
        axes = _cosines() @ (weights / weights.sum(axis=2, keepdims=True)).astype(np.float32)
        terms = (axes @ self._pixels)[:, None] @ axes.transpose(0, 2, 1)
        # A mirror flips the sign of odd terms, and a quarter turn also swaps the axes.
        across, down = turn[:2, :2].sum(axis=1)[:, None] ** np.arange(_TERMS)
        terms *= np.outer(down, across)
        terms = terms.swapaxes(2, 3) if turn[0, 1] else terms

        matrices = np.zeros((len(starts), len(starts), 3, 3))
        matrices[..., 0, 0], matrices[..., 0, 2] = lengths, starts
        matrices[..., 1, 1], matrices[..., 1, 2] = lengths[:, None], starts[:, None]
        matrices[..., 2, 2] = 1
        placements = onto(self._box) @ matrices.reshape(-1, 3, 3) @ turn
        return _unit(terms.reshape(-1, _TERMS**2)), placements


def _cosines() -> np.ndarray:
    """Return (_TERMS, ICON_SIDE) weights over the middle of an icon's axis."""
    edges = np.linspace(0, 1, ICON_SIDE + 1).clip(*_MIDDLE)
    positions = ((edges[1:] + edges[:-1]) / 2 - _MIDDLE[0]) / np.ptp(_MIDDLE)
    shares = np.diff(edges) / np.ptp(_MIDDLE)
    cosines = np.cos(np.pi * np.arange(_TERMS)[:, None] * positions)
    cosines[1:] -= (cosines[1:] @ shares)[:, None]  # Brightness must reach the first term alone.
    return (cosines * shares).astype(np.float32)


def _unit(terms: np.ndarray) -> np.ndarray:
    """Scale to unit length. High frequencies are raised, or sky over ground would dominate."""
    weighted = terms * np.hypot(*np.indices((_TERMS, _TERMS), np.float32)).ravel()
    return weighted / (np.linalg.norm(weighted, axis=1, keepdims=True) + np.float32(1e-6))


def _inset(grey: np.ndarray) -> list[Box]:
    """Return the box of the largest solid patch on a plain ground, if the copy has such a one."""
    step = 1 + max(grey.shape) // 800
    grey = np.ascontiguousarray(grey[::step, ::step])
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    figure = np.abs(grey.astype(int) - np.bincount(rim).argmax()) > _GROUND_LEVELS
    # Opening wipes out lines of text, which are thinner than any picture worth finding.
    kernel = np.ones((2 * (min(grey.shape) // 50) + 1,) * 2, np.uint8)
    solid = cv2.morphologyEx(cv2.medianBlur(figure.astype(np.uint8), 3), cv2.MORPH_OPEN, kernel)
    patches = cv2.connectedComponentsWithStats(solid)[2][1:]
    if not len(patches):
        return []
    left, top, width, height, _ = patches[patches[:, cv2.CC_STAT_AREA].argmax()].tolist()
    rows, columns = grey.shape
    box = left / columns, top / rows, (left + width) / columns, (top + height) / rows
    return [box] if _LEAST_INSET < width * height / grey.size < 0.97 else []
