"""The inputs of the sketch's network: how a copy differs, once global changes are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hashing.pixels import RGB_TO_YCC
from hashing.sketch.alignment import agreement, features
from hashing.sketch.layers import Layer
from hashing.sketch.placement import Placement
from hashing.sketch.surface import Surface, blurred, halved, to_grey

PLANES = 21
_ROUNDS = 6
_FITTED_CELLS = 6000
_CHROMA_TOLERANCE = 2.0
# In cells. It is added to a denominator, so that a few lost shapes give no large share.
_FEW_SHAPES = 100
_CLIPPED_LEVEL, _BLACK_LEVEL = 25, 8
_COLOUR_MISS = 0.2
_INSIDE_WEIGHT = 0.3

# A harmless change: how it moves each cell, and the standard deviation of its usual amount.
Effect = tuple[np.ndarray, float]


class Copy:
    """An RGB picture, and the traces of processing in its pixels."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.rgb, self.grey = rgb, to_grey(rgb)

    @cached_property
    def _detail(self) -> np.ndarray:
        return cv2.absdiff(self.rgb, cv2.blur(self.rgb, (3, 3)))

    @cached_property
    def clipping(self) -> list[np.ndarray]:
        """The depth of black samples and the height of white ones against their neighbours.

        Impulse noise and clipped sharpening move a cell's mean in proportion.
        """
        return [self._detail * clipped for clipped in (self.rgb <= 2, self.rgb >= 253)]

    @cached_property
    def traces(self) -> np.ndarray:
        """Fine texture, which compression disturbs, white samples, and `clipping` in grey."""
        white = cv2.threshold(self.rgb, 252, 255, cv2.THRESH_BINARY)[1]
        return cv2.merge([to_grey(each) for each in (self._detail, white, *self.clipping)])


@dataclass(frozen=True, eq=False)
class LayerEvidence:
    """How a copy differs from one layer of a sketch.

    Attributes:
        planes: (PLANES, rows, columns) float32 input of the learned comparison.
        visible: The cells that the copy shows. The planes are zero elsewhere.
        suspect: The visible cells near one that lies clearly outside its tolerance. Only these can
            be flagged, since elsewhere the copy may be exactly the picture that was signed.
        clipped: The cells in which the copy is partly white, or black.
        blur: How much blurrier the copy is, as the width of a Gaussian in cells.
        shapes_lost: The share of the signed structure that the copy does not show.
        tone_change, colour_change: The RMS of the fitted global changes, in grey levels.
        greyed: Whether the copy has lost the colours of the signed picture.
    """

    planes: np.ndarray
    visible: np.ndarray
    suspect: np.ndarray
    clipped: np.ndarray
    blur: float
    shapes_lost: float
    tone_change: float
    colour_change: float
    greyed: bool


def weigh(layer: Layer, copy: Copy, placement: Placement) -> LayerEvidence:
    """Measure how an aligned copy differs from a layer, beyond what global changes explain."""
    grid, matrix = layer.luma.shape, placement.matrix
    cell, visible = (
        placement.cell_size(grid, copy.rgb.shape),
        placement.visible(grid, copy.rgb.shape),
    )

    def cells(pixels: np.ndarray) -> np.ndarray:
        return Surface(pixels, cell).cells(matrix, grid)

    surface = Surface(copy.grey, cell)
    luma = surface.cells(matrix, grid)
    detail, white, pits, peaks = cv2.split(np.maximum(cells(copy.traces), 0))
    across, down = surface.slopes(matrix, grid)
    slope = np.hypot(across, down)
    noise = 0.7 + 0.04 * detail + 0.15 * (pits + peaks) + 0.03 * slope
    rounding = max(float(layer.tolerance.min()), 3) ** 2 / 3
    agreeing, shapes = (
        agreement(layer.luma, luma, rounding),
        features(layer.luma, rounding) * visible,
    )
    lost = np.maximum(shapes - agreeing, 0)
    trust = visible * (0.05 + agreeing)

    level = luma.clip(0, 255) / 255
    tones = [
        (np.ones_like(luma), 60.0),
        (luma - float(np.median(luma)), 0.1),
        (luma * np.log(level + 0.01) + 80, 0.1),  # gamma
        (luma * (1 - level) * (1 - 2 * level), 0.1),  # S-curve
    ]
    filters = [(pits, 0.5), (peaks, 0.5), (detail, 0.03), (across, 0.03), (down, 0.03)]
    for x, y in (0.5, 0), (0, 0.5), (0.35, 0.35), (0.35, -0.35):  # blur or sharpening
        sides = surface.cells(matrix, grid, (x, y)) + surface.cells(matrix, grid, (-x, -y))
        filters.append((sides - 2 * luma, 0.2))
    # Where no detail was stored the layer is smooth, which says nothing of the copy's sharpness.
    stored = layer.tolerance == layer.tolerance.min()
    fitted = [*tones, *((effect * stored, spread) for effect, spread in filters)]
    amounts = _fit(layer.luma - luma, fitted, layer.tolerance, noise, trust)
    tone, filtering = _total(tones, amounts), _total(filters, amounts[len(tones) :])
    residual = layer.luma - luma - tone - filtering
    excess = residual - residual.clip(-layer.tolerance, layer.tolerance)

    colour, colour_change, greyed = [np.zeros_like(luma)] * 5, 0.0, False
    if layer.chroma is not None:
        ycc = (halved(cv2.transform(cells(x), RGB_TO_YCC)) for x in (copy.rgb, *copy.clipping))
        colour, colour_change, greyed = _colour(layer.chroma, visible, trust, *ycc)

    # The copy's overall noise, estimated from misses that are too small to be edits.
    roughness = np.sqrt(_mean(np.minimum(np.abs(excess), 2), visible))
    planes = [
        np.arcsinh(residual / layer.tolerance),
        np.arcsinh(excess / 2),
        np.arcsinh(excess / noise),
        np.arcsinh(blurred(residual * visible, 2)),
        *colour,
        2 * lost,
        np.log1p(detail) - 1.5,
        np.log1p(slope) - 2,
        np.log1p(pits),
        np.log1p(peaks),
        white / 128,
        level * 2 - 1,
        np.arcsinh(filtering / 2),
        np.log(layer.tolerance / 3),
        np.full_like(luma, 3 * roughness),
        np.full_like(luma, np.log(np.clip(cell.mean(), 1, 8) / 4)),
        np.ones_like(luma),
    ]
    stacked = np.stack(planes, dtype=np.float32) * visible
    shapes_lost = float(lost.sum() / (shapes.sum() + _FEW_SHAPES))
    # Each of the last four effects is a second difference over half a cell.
    blur = float(np.sqrt(max(-sum(amounts[-4:]) / 4, 0)))
    missed = (np.abs(excess) > layer.tolerance / 4) | (colour[2] > _COLOUR_MISS)
    suspect = visible & (cv2.dilate(missed.astype(np.uint8), np.ones((5, 5))) > 0)
    clipped = (white > _CLIPPED_LEVEL) | (luma < _BLACK_LEVEL)
    return LayerEvidence(
        stacked,
        visible,
        suspect,
        clipped,
        blur,
        shapes_lost,
        _rms(tone, visible),
        colour_change,
        greyed,
    )


def _colour(
    signed: np.ndarray,
    visible: np.ndarray,
    trust: np.ndarray,
    ycc: np.ndarray,
    pits: np.ndarray,
    peaks: np.ndarray,
) -> tuple[list[np.ndarray], float, bool]:
    """Return five planes, how much colour was explained away, and whether the copy is grey."""
    grid = visible.shape
    visible = halved(visible.astype(np.float32)) == 1
    trust = halved(trust) * visible
    luma, blue, red = cv2.split(ycc)
    own, lost = (_rms(np.linalg.norm(x, axis=2), visible) for x in (ycc[..., 1:], signed))
    if own < 0.5 and lost > _CHROMA_TOLERANCE:
        return [np.zeros(grid, np.float32)] * 5, lost, True

    # Chroma is compressed coarsely, so it bleeds where it changes fast.
    curves = [blurred(plane, 1) - plane for plane in (blue, red)]
    edges, clipping = np.hypot(*curves), np.abs(pits).sum(axis=2) + np.abs(peaks).sum(axis=2)
    noise = 0.8 + 0.2 * edges + 0.2 * clipping
    level = luma / 128 - 1
    residuals, changes = [], []
    for index, plane in enumerate((blue, red)):
        casts = [(np.ones_like(luma), 30.0), (level, 5.0), (blue, 0.1), (red, 0.1)]
        effects = [*casts, (plane * level, 0.1), (curves[index], 0.2)]
        effects += [(pits[..., index + 1], 0.5), (peaks[..., index + 1], 0.5)]
        difference = signed[..., index] - plane
        amounts = _fit(difference, effects, np.full_like(noise, _CHROMA_TOLERANCE), noise, trust)
        residuals.append((difference - _total(effects, amounts)) * visible)
        changes.append(_rms(_total(casts, amounts), visible))
    excess = np.hypot(*(np.maximum(np.abs(each) - _CHROMA_TOLERANCE, 0) for each in residuals))
    planes = [
        *(np.arcsinh(each / _CHROMA_TOLERANCE) for each in residuals),
        np.log1p(excess / noise),
        np.log1p(edges),
        np.full_like(luma, 3 * np.sqrt(_mean(np.minimum(excess, 2), visible))),
    ]
    return (
        [cv2.resize(plane, grid[::-1]) for plane in planes],
        float(np.linalg.norm(changes)),
        False,
    )


def _fit(
    difference: np.ndarray,
    effects: Sequence[Effect],
    tolerance: np.ndarray,
    noise: np.ndarray,
    trust: np.ndarray,
) -> list[float]:
    """Return each effect's amount by reweighted ridge regression, which ignores edited cells.

    Plain paper is rounded the same way everywhere, which would bias least squares. So what
    counts most is how far a cell lies outside its tolerance.
    """
    chosen = np.flatnonzero(trust)[:: 1 + trust.size // _FITTED_CELLS]
    if not chosen.size:
        return [0.0] * len(effects)
    terms = np.stack([effect.ravel()[chosen] for effect, _ in effects], dtype=float)
    difference, tolerance, noise, trust = (
        x.ravel()[chosen] for x in (difference, tolerance, noise, trust)
    )
    variance = tolerance**2 / 3 + noise**2
    prior, residual = np.diag([spread**-2 for _, spread in effects]), difference
    for _ in range(_ROUNDS):
        # After a strong change of tone every cell starts far off, so the scale starts wide.
        surprise = residual**2 / variance
        typical = np.exp(np.average(np.log1p(surprise), weights=trust)) - 1
        influence = trust / (1 + (surprise / (6 * max(typical, 1))) ** 2)
        inside = influence * _INSIDE_WEIGHT / variance
        outside = influence * (np.abs(residual) > tolerance) / noise**2
        pull = inside * difference + outside * (difference - np.sign(residual) * tolerance)
        amounts = np.linalg.solve(terms * (inside + outside) @ terms.T + prior, terms @ pull)
        residual = difference - amounts @ terms
    return amounts.tolist()


def _total(effects: Sequence[Effect], amounts: Sequence[float]) -> np.ndarray:
    return np.sum([amount * x for (x, _), amount in zip(effects, amounts, strict=False)], axis=0)


def _mean(plane: np.ndarray, visible: np.ndarray) -> float:
    return float(plane[visible].sum() / max(visible.sum(), 1))


def _rms(plane: np.ndarray, visible: np.ndarray) -> float:
    return float(np.sqrt(_mean(plane**2, visible)))
