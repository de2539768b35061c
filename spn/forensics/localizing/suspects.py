"""The regions of a photo that may have been altered, and what was measured in each."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage, special

from spn.forensics.localizing.pattern_map import PatternMap
from spn.forensics.localizing.placement import nearby_score
from spn.prnu.correlation import BLOCK
from spn.prnu.maps.clones import find_twins
from spn.search.geometry import Box


@dataclass(frozen=True)
class Region:
    """A box, in pixels of the stored grid, that lacks the camera's pattern or may lack it.

    Attributes:
        left: The first column of the box.
        top: Its first row.
        right: The column after its last.
        bottom: The row after its last.
        expected: The score that the pattern should have reached there, in standard deviations.
        found: The score that it reached.
        source: For a clone, the (left, top) of the box that it repeats, and otherwise None.

    Examples:
        >>> camera = spn.Camera.load("cameras/alpha.spn")
        >>> (region,) = spn.localize("edited/pasted.jpg", camera).regions
        >>> region.left < 620 < region.right, region.found < region.expected
        (True, True)
    """

    left: int
    top: int
    right: int
    bottom: int
    expected: float
    found: float
    source: tuple[int, int] | None = None

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom


@dataclass(frozen=True, eq=False)
class Suspect:
    """A region, with all that the verdict on it rests on.

    Attributes:
        blocks: The mask of its blocks, within `box`.
        box: Its bounds, in blocks.
        share: The share of the photo's area that it covers.
        searched: The number of independent blocks in the whole photo.
        odds: The 90th percentile of the network's log-odds within it.
        surroundings: The score of a band all round it; 0 if it touches the photo's edge.
        likeness: For a clone, the correlation of its noise with that of its source.
        nearby: Its best score when the fingerprint is shifted by a few pixels.
    """

    region: Region
    blocks: np.ndarray = field(repr=False)
    box: Box
    share: float
    searched: float
    odds: float
    surroundings: float = 0.0
    likeness: float = 0.0
    nearby: float = 0.0


def regions_without_pattern(
    found: PatternMap, residual: np.ndarray, placed: np.ndarray
) -> Iterator[Suspect]:
    """Each region in which the network finds the pattern more likely missing than not."""
    labels, _ = ndimage.label(found.logit > 0, np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        blocks = labels[box] == number
        nearby = nearby_score(residual, placed, box, blocks)
        yield replace(_measured(found, box, blocks), nearby=nearby)


def cloned_regions(grey: np.ndarray, found: PatternMap) -> Iterator[Suspect]:
    """For each two parts with the same noise, the one that the network finds likelier altered."""
    for first, shift, second, likeness in find_twins(grey, np.sqrt(special.expit(found.logit))):
        is_first = found.logit[first].mean() >= found.logit[second].mean()
        copy, (down, across) = (first, shift) if is_first else (second, (-shift[0], -shift[1]))
        (box,) = ndimage.find_objects(copy.astype(np.uint8))
        source = BLOCK * box[1].start + across, BLOCK * box[0].start + down
        yield _measured(found, box, copy[box], source, likeness)


def _measured(
    found: PatternMap,
    box: Box,
    blocks: np.ndarray,
    source: tuple[int, int] | None = None,
    likeness: float = 0.0,
) -> Suspect:
    rows, columns = box
    left, top, right, bottom = (
        BLOCK * edge for edge in (columns.start, rows.start, columns.stop, rows.stop)
    )
    return Suspect(
        Region(left, top, right, bottom, *_scores(found, box, blocks), source),
        blocks,
        box,
        share=float(blocks.sum() / found.logit.size),
        searched=found.logit.size / found.side**2,
        odds=float(np.quantile(found.logit[box][blocks], 0.9)),
        surroundings=_surroundings(found, box, blocks),
        likeness=likeness,
    )


def _surroundings(found: PatternMap, box: Box, blocks: np.ndarray) -> float:
    """The score in a band round the region, half as wide as the region is."""
    sides = found.logit.shape
    if any(part.start == 0 or part.stop == side for part, side in zip(box, sides, strict=True)):
        return 0.0
    width = round(np.sqrt(blocks.sum()) / 2)
    rows, columns = (slice(max(part.start - width, 0), part.stop + width) for part in box)
    whole = np.zeros(sides, bool)
    whole[box] = blocks
    inside = whole[rows, columns]
    band = ndimage.maximum_filter(inside, 2 * width + 1) & ~inside
    return _scores(found, (rows, columns), band)[1]


def _scores(found: PatternMap, box: Box, inside: np.ndarray) -> tuple[float, float]:
    """The score that these blocks should reach together, and the score that they do reach."""
    expected = found.expected[box][inside]
    expected_score = float(np.linalg.norm(expected))
    return expected_score, float(
        expected @ found.score[box][inside]
    ) / expected_score if expected_score else 0.0
