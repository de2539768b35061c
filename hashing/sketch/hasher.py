"""Comparing a copy with the layers of a signed picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hashing.contract import ChangedBox
from hashing.learned import LearnedComparison
from hashing.regions import changed_regions, suspect_cells
from hashing.sketch.alignment import FINE, AlignedCells, align, place, refine
from hashing.sketch.borders import without_borders
from hashing.sketch.evidence import PLANES, Copy, LayerEvidence, weigh
from hashing.sketch.layers import Layer
from hashing.sketch.network import edit_logits
from hashing.sketch.placement import Placement

# A copy with fewer pixels than this across a cell does not resolve that layer.
LEAST_PIXELS_A_CELL = 1.3
_CALIBRATED_CELLS = 15_000  # The number of cells in the sketches on which the threshold was set.
# In cells. A blurrier copy differs from a layer wherever that has detail, edited or not.
_MOST_BLUR = 0.55
_WIDESPREAD_SHARE, _STRAY_SHARE = 0.3, 0.1
_SCATTERED_PATCHES, _SAME_SHAPES = 12, 0.7


@dataclass(frozen=True, eq=False)
class SketchComparison:
    """The outcome of comparing a copy with a sketch.

    Attributes:
        distance: The visible content differs when this exceeds the model's threshold.
        regions: Where it differs, worst first, in fractions of the signed picture.
        changed: Which cells of the base layer differ.
        alignment: That of the base layer. If the picture was not recognised, it is the copy's
            frame.
        base: The evidence of the base layer, which measures changes to the whole picture.
        shapes_lost: The largest share of any layer's structure that the copy does not show.
        resolution: The copy's pixels across a cell of the base layer.
    """

    distance: float
    regions: tuple[ChangedBox, ...]
    changed: np.ndarray
    alignment: AlignedCells
    base: LayerEvidence
    shapes_lost: float
    resolution: float

    @property
    def widespread(self) -> bool:
        return bool(self.changed.sum() > _WIDESPREAD_SHARE * self.base.visible.sum())

    @property
    def clipped(self) -> bool:
        """Whether nearly all that differs lies in or beside what is blown out or black."""
        near = cv2.dilate(self.base.clipped.astype(np.uint8), np.ones((5, 5))) > 0
        return bool((self.changed & ~near).sum() <= _STRAY_SHARE * self.changed.sum())

    @property
    def filtered(self) -> bool:
        """Whether cells differ all over although they still show the signed shapes."""
        if self.changed.shape != self.alignment.signed.shape:
            return False
        scattered = cv2.connectedComponents(self.changed.astype(np.uint8))[0] > _SCATTERED_PATCHES
        return scattered and self.alignment.share_of(self.changed) > _SAME_SHAPES


class SketchHash(LearnedComparison):
    """The learned comparison. Signing needs no model: `coding.encode` does it."""

    planes = PLANES

    def logits(self, evidence: np.ndarray) -> np.ndarray:
        return edit_logits(self.weights, evidence).astype(float)

    def compare(
        self,
        rgb: np.ndarray,
        layers: Sequence[Layer],
        hints: Sequence[Placement] = (),
        alignment: AlignedCells | None = None,
    ) -> SketchComparison:
        """Judge what the copy shows. Without an alignment, `hints` are tried before any search."""
        copy, luma = Copy(rgb), layers[0].luma
        if alignment is None:
            alignment = align(layers, copy.grey, hints)
            placement = without_borders(alignment, copy.grey)
            if placement.uncovered != alignment.placement.uncovered:
                alignment = refine(luma, copy.grey, placement, FINE)

        regions: list[ChangedBox] = []
        maps, shapes_lost = [], 0.0
        weighed = list(weigh_layers(layers, copy, alignment.placement))
        # More cells are more chances to err, so each then needs stronger evidence.
        looks = np.log(max(sum(each.visible.sum() for each in weighed) / _CALIBRATED_CELLS, 1))
        for evidence in weighed:
            logits = self.logits(evidence.planes) - looks
            maps.append(np.logaddexp(0, logits) * evidence.suspect)
            found = changed_regions(maps[-1], self.threshold)
            shapes_lost = max(shapes_lost, evidence.shapes_lost)
            if len(maps) == 1:
                base = evidence
            elif found and base.blur * len(maps[-1]) / len(luma) > _MOST_BLUR:
                found, shapes_lost = (), 1.0
            regions += found
        return SketchComparison(
            max(float(distances.max()) for distances in maps),
            _merged(regions),
            suspect_cells(maps[0], self.threshold),
            alignment,
            base,
            shapes_lost,
            float(alignment.placement.cell_size(luma.shape, rgb.shape).min()),
        )


def weigh_layers(
    layers: Sequence[Layer], copy: Copy, placement: Placement
) -> Iterator[LayerEvidence]:
    """Yield the evidence of the base layer, and of each finer one that the copy resolves."""
    yield weigh(layers[0], copy, placement)
    for layer in layers[1:]:
        if placement.cell_size(layer.luma.shape, copy.rgb.shape).min() < LEAST_PIXELS_A_CELL:
            return
        rough, fine = (
            place(layer.luma, copy.grey, placement),
            refine(layer.luma, copy.grey, placement, FINE),
        )
        # The verdict knows only the base layer's placement, so a finer fit is used only if it
        # agrees on whether the copy was cropped.
        same_frame = fine.placement.fills(copy.rgb.shape) == placement.fills(copy.rgb.shape)
        if same_frame and fine.misfit < rough.misfit:
            placement = fine.placement
        yield weigh(layer, copy, placement)


def _merged(regions: Sequence[ChangedBox]) -> tuple[ChangedBox, ...]:
    """Join the boxes that overlap, since one edit shows in several layers."""
    merged: list[ChangedBox] = []
    for region in regions:
        while other := next((each for each in merged if _overlap(each, region)), None):
            merged.remove(other)
            region = ChangedBox(
                *(min(region.left, other.left), min(region.top, other.top)),
                *(max(region.right, other.right), max(region.bottom, other.bottom)),
                max(region.distance, other.distance),
            )
        merged.append(region)
    return tuple(sorted(merged, key=lambda region: -region.distance))


def _overlap(a: ChangedBox, b: ChangedBox) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom
