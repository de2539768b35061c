"""Finding the signed picture in a copy, to a small fraction of a cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import cv2
import numpy as np

from hashing.sketch.layers import Layer
from hashing.sketch.placement import TURNS, Placement, Shape
from hashing.sketch.proposals import proposals
from hashing.sketch.surface import Surface, blurred

# The blurs, in cells, at which the fit is run in turn. Wider ones converge from further away.
COARSE_TO_FINE, FINE = (1.2, 0.5, 0.0), (0.0,)
_ROUNDS, _FINAL_ROUNDS = 6, 40
_SETTLED = 0.02  # A fit has converged when it moves by less than this many cells.
_FITTED_CELLS = 20_000
# Rounding to steps of six grey levels leaves this variance in a cell.
_NOISE = 3.0
# This many agreeing cells prove the same picture. Unrelated Kodak photos reach under half of it,
# wherever the search places them.
_CONVINCING_CELLS = 150
_FEATURELESS_CELLS = 25


def agreement(signed: np.ndarray, copy: np.ndarray, noise: float = _NOISE) -> np.ndarray:
    """Return, from 0 to 1, how surely each cell's surroundings show the same thing in both.

    Slopes must correlate along both axes and both diagonals. A horizon or ruled lines, which
    many pictures share, have no slope along one of them.
    """
    pair = np.dstack([signed, copy])
    padded = cv2.copyMakeBorder(pair, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    least = np.ones_like(signed)
    for neighbours in padded[1:-1, 2:], padded[2:, 1:-1], padded[2:, 2:], padded[2:, :-2]:
        one, other = cv2.split(neighbours - pair)
        both, first, second = cv2.split(blurred(cv2.merge([one * other, one**2, other**2]), 2))
        least = np.minimum(least, both / np.sqrt((first + noise) * (second + noise)))
    return ((least - 0.6) / 0.25).clip(0, 1)


def features(signed: np.ndarray, noise: float = _NOISE) -> np.ndarray:
    """Return, from 0 to 1, how far the structure around each cell exceeds the rounding noise."""
    return agreement(signed, signed, 4 * noise)


@dataclass(frozen=True, eq=False)
class AlignedCells:
    """The signed cells, and the copy's cells under one placement.

    `visible` marks the cells that the copy shows.
    """

    placement: Placement
    signed: np.ndarray
    copy: np.ndarray
    visible: np.ndarray

    @cached_property
    def agreement(self) -> np.ndarray:
        return agreement(self.signed, self.copy) * self.visible

    @cached_property
    def matched(self) -> float:
        """The number of cells that agree."""
        return float(self.agreement.sum())

    @cached_property
    def _features(self) -> np.ndarray:
        return features(self.signed)

    @property
    def share(self) -> float:
        """The share of the visible features that agree."""
        return self.share_of(self.visible)

    def share_of(self, cells: np.ndarray) -> float:
        agreeing = np.minimum(self.agreement, self._features)[cells].sum()
        return float(agreeing / max(self._features[cells].sum(), 1))

    @property
    def featureless(self) -> bool:
        """Whether the signed picture has too little structure to be located in a copy."""
        return bool(self._features.sum() < _FEATURELESS_CELLS)

    @property
    def recognised(self) -> bool:
        """Whether more cells agree than by chance: many, or half of a plain picture's few."""
        enough = np.clip(self._features.sum() / 2, _FEATURELESS_CELLS / 2, _CONVINCING_CELLS)
        return bool(self.matched >= enough)

    @property
    def convincing(self) -> bool:
        """Whether so much agrees that it is the same picture, however much else differs."""
        return self.matched >= _CONVINCING_CELLS

    @cached_property
    def misfit(self) -> float:
        """The typical local variance between the two, which a few edited cells hardly move."""
        signed, copy = _band([self.signed, self.copy], self.visible, 0)
        variance = blurred((signed - _gain(signed, copy, self.visible) * copy) ** 2, 1.5) + 1
        return float(np.exp(np.log(variance[self.visible]).mean())) if self.visible.any() else 1e9


def align(
    layers: Sequence[Layer], grey: np.ndarray, hints: Sequence[Placement] = ()
) -> AlignedCells:
    """Return the best place for the signed cells in a grey copy, or else the copy's own frame."""
    luma = layers[0].luma
    frames = _whole_frames(luma, grey)
    if frames[0].featureless:
        return frames[0]
    frame = max(frames, key=lambda each: each.matched)
    best = refine(luma, grey, frame.placement, FINE if frame.share > 0.5 else COARSE_TO_FINE)
    guesses = chain(hints, chain.from_iterable(proposals(layers[-1].luma, grey)))
    while not _is_settled(best, grey.shape) and (guess := next(guesses, None)):
        found = refine(luma, grey, guess, COARSE_TO_FINE)
        best = max(best, found, key=lambda each: each.matched)
    if not best.recognised:
        return frames[0]
    # A few rounds suffice to rank the guesses, but an unfinished fit would look like an edit.
    best = refine(luma, grey, best.placement, FINE, _FINAL_ROUNDS)
    # A free fit drifts on a plain picture, so the copy's own frame wins if it fits about as well.
    frame = place(luma, grey, best.placement.nearest_turn())
    drifted = frame.misfit < 1.1 * best.misfit and frame.matched > 0.9 * best.matched
    return frame if drifted and not best.placement.fills(grey.shape) else best


def place(luma: np.ndarray, grey: np.ndarray, placement: Placement) -> AlignedCells:
    surface = Surface(grey, placement.cell_size(luma.shape, grey.shape))
    return _read(luma, surface, placement, grey.shape)


def refine(
    luma: np.ndarray,
    grey: np.ndarray,
    start: Placement,
    bands: Sequence[float],
    rounds: int = _ROUNDS,
) -> AlignedCells:
    """Fit an affine map by Gauss-Newton steps, in which cells that differ get almost no weight."""
    placement = start
    for band in bands:
        surface = Surface(grey, placement.cell_size(luma.shape, grey.shape))
        for _ in range(rounds):
            step = _step(luma, surface, placement, grey.shape, band)
            moved = Placement(placement.matrix @ step, start.uncovered)
            if not 0.5 < np.linalg.det(moved.matrix) / (np.linalg.det(start.matrix) or 1) < 2:
                break
            placement = moved
            if np.abs(step - np.eye(3)).max() * max(luma.shape) < _SETTLED * (1 + 4 * band):
                break
    return _read(luma, surface, placement, grey.shape)


def _is_settled(alignment: AlignedCells, copy: Shape) -> bool:
    """Whether to stop searching. Less agreement is needed if the fit fills the copy's frame."""
    enough = 0.5 if alignment.placement.fills(copy) else 0.85
    return alignment.recognised and alignment.share >= enough


def _whole_frames(luma: np.ndarray, grey: np.ndarray) -> list[AlignedCells]:
    """Return the copy's own frame, then its mirror images and turns."""
    placements = [Placement(turn) for turn in TURNS]
    upright, sideways = (
        Surface(grey, placements[index].cell_size(luma.shape, grey.shape)) for index in (0, 2)
    )
    return [
        _read(luma, sideways if each.matrix[0, 1] else upright, each, grey.shape)
        for each in placements
    ]


def _read(luma: np.ndarray, surface: Surface, placement: Placement, copy: Shape) -> AlignedCells:
    cells = surface.cells(placement.matrix, luma.shape)
    return AlignedCells(placement, luma, cells, placement.visible(luma.shape, copy))


def _band(planes: Sequence[np.ndarray], visible: np.ndarray, width: float) -> Sequence[np.ndarray]:
    """Band-pass the planes to structure of about this width, using only the visible cells."""
    mask = visible.astype(np.float32)
    masked = cv2.merge([*(plane * mask for plane in planes), mask + np.float32(1e-6)])
    fine, coarse = blurred(masked, width) if width else masked, blurred(masked, 1.5 + 1.5 * width)
    band = fine[..., :-1] / fine[..., -1:] - coarse[..., :-1] / coarse[..., -1:]
    return cv2.split(band * mask[..., None])


def _gain(signed: np.ndarray, copy: np.ndarray, weights: np.ndarray) -> float:
    energies = [float((weights * plane**2).sum()) + 1e-6 for plane in (signed, copy)]
    return float(np.clip(np.sqrt(energies[0] / energies[1]), 0.4, 2.5))


def _step(
    luma: np.ndarray, surface: Surface, placement: Placement, copy_shape: Shape, width: float
) -> np.ndarray:
    """Return the small map of the signed picture's frame that best reduces the difference."""
    now = _read(luma, surface, placement, copy_shape)
    slopes = surface.slopes(placement.matrix, luma.shape)
    signed, copy, across, down = _band([luma, now.copy, *slopes], now.visible, width)
    gain = 1.0
    for _ in range(2):
        residual = signed - gain * copy
        variance = blurred(residual**2, 1.5) + _NOISE / (1 + width) ** 2
        # A border's hard edge would still pull the fit, so cells that differ far more than the
        # signed picture varies are weighted down a second time.
        weights = now.visible / variance / (1 + variance / (blurred(signed**2, 1.5) + _NOISE)) ** 2
        gain = _gain(signed, copy, weights)

    chosen = np.flatnonzero(now.visible)[:: 1 + luma.size // _FITTED_CELLS]
    rows, columns = np.divmod(chosen, luma.shape[1])
    positions = np.stack(
        [(columns + 0.5) / luma.shape[1] - 0.5, (rows + 0.5) / luma.shape[0] - 0.5, 1 + 0 * rows]
    )
    effects = gain * np.vstack([slope.ravel()[chosen] * positions for slope in (across, down)])
    weighted = effects * weights.ravel()[chosen]
    moves = np.linalg.solve(weighted @ effects.T + np.eye(6), weighted @ residual.ravel()[chosen])
    moves = moves.reshape(2, 3) / np.array(luma.shape[::-1])[:, None]
    moves[:, 2] -= moves[:, :2].sum(axis=1) / 2
    return np.eye(3) + np.vstack([moves, np.zeros(3)])
