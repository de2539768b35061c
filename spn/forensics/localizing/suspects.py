"""The regions of a photo that may have been altered, and the tests that each must pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from spn.forensics.localizing.pattern_map import PatternMap
from spn.prnu.clones import find_twins
from spn.prnu.correlation import BLOCK
from spn.search.geometry import Box

# A region lacks the pattern when both the network and a plain test say so.
LEAST_LOGIT = 3.0
LEAST_SHORTFALL = 2.0
MOST_REMAINING = 0.6
MOST_FOUND = 2.5  # Or a quarter of the expected score, since an outline takes in some of its rim.
THRESHOLD_BLOCKS = 96 * 96  # In larger photos the odds are divided among more places.
RELIABLE = 0.25
DOUBTFUL = -1.5  # A margin from here up to 0 makes the photo inconclusive.
LARGE_BLOCKS = 200  # Only the plain test can clear a region as large as this.

# Log-odds, from the pattern alone, that a repeated part must reach to be called a clone. No scene
# repeats its noise, so an exact copy needs only that the pattern does not speak against it.
EXACT_LIKENESS = 0.98
EXACT_ODDS, INEXACT_ODDS = -2.0, 2.0


@dataclass(frozen=True)
class Region:
    """A part of the photo that lacks the pattern. The box is in pixels, with exclusive ends.

    Attributes:
        expected: The score that the pattern should have reached there, in standard deviations.
        found: The score that it reached.
        source: For a clone, the (left, top) of the box that it repeats.
    """

    left: int
    top: int
    right: int
    bottom: int
    expected: float
    found: float
    source: tuple[int, int] | None = None


class Suspect(NamedTuple):
    """A region, which is tampered if it clears its weakest test by a `margin` of 0 or more.

    Attributes:
        box: Its bounds, in blocks.
        inside: Its blocks within `box`.
    """

    margin: float
    region: Region
    box: Box
    inside: np.ndarray


def bare_regions(found: PatternMap, reliability: np.ndarray) -> Iterator[Suspect]:
    """Each region in which the network finds the pattern more likely missing than not."""
    labels, _ = ndimage.label(found.logit > 0, np.ones((3, 3)))
    penalty = math.log(max(1, found.logit.size / found.side**2 / THRESHOLD_BLOCKS))
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        inside = labels[box] == number
        due, reached = _scores(found, box, inside)
        network = float(np.quantile(found.logit[box][inside], 0.9)) - LEAST_LOGIT - penalty
        if inside.sum() >= LARGE_BLOCKS:
            network = max(network, DOUBTFUL)
        plain = min(
            # A score below 0 is chance or a fault of the model, not more absence.
            due - max(reached, 0) - math.sqrt(LEAST_SHORTFALL**2 + 2 * penalty),
            min(MOST_REMAINING * due, max(MOST_FOUND, due / 4)) - reached,
        )
        # Where the plain test is blind, it can neither confirm the network nor overrule it.
        is_blind = due < LEAST_SHORTFALL or reliability[box][inside].mean() < RELIABLE
        margin = min(network, DOUBTFUL if is_blind else plain)
        yield Suspect(margin, Region(*_corners(box), due, reached), box, inside)


def cloned_regions(grey: np.ndarray, found: PatternMap) -> Iterator[Suspect]:
    """Of each two parts with the same noise, the one that the network finds less genuine."""
    for first, shift, second, likeness in find_twins(grey, np.sqrt(special.expit(found.logit))):
        is_first = found.logit[first].mean() >= found.logit[second].mean()
        copy, (down, across) = (first, shift) if is_first else (second, (-shift[0], -shift[1]))
        (box,) = ndimage.find_objects(copy.astype(np.uint8))
        due, reached = _scores(found, box, copy[box])
        bar = EXACT_ODDS if likeness >= EXACT_LIKENESS else INEXACT_ODDS
        left, top, right, bottom = _corners(box)
        region = Region(left, top, right, bottom, due, reached, (left + across, top + down))
        yield Suspect(due * (due / 2 - reached) - bar, region, box, copy[box])


def _scores(found: PatternMap, box: Box, inside: np.ndarray) -> tuple[float, float]:
    """The score that these blocks should reach together, and the one they do."""
    expected = found.expected[box][inside]
    due = float(np.linalg.norm(expected))
    return due, float(expected @ found.score[box][inside]) / due if due else 0.0


def _corners(box: Box) -> tuple[int, int, int, int]:
    rows, columns = box
    return BLOCK * columns.start, BLOCK * rows.start, BLOCK * columns.stop, BLOCK * rows.stop
