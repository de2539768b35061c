"""Telling a page of text from a photo, since the short hashes cannot see changes to its words."""

import cv2
import numpy as np

from hashing.pixels import as_rgb8
from hashing.sketch.surface import shrunk, to_grey

_LONGEST_SIDE = 1400
_STROKE = 1 / 80  # The widest stroke of a letter, as a share of the longer side.
_PAPER_LEVELS, _LIGHTING_LEVELS, _INK_LEVELS = 16, 40, 40
_LEAST_PAPER = 0.4  # The share of the picture that must be blank paper.
_LEAST_LINE = 4, 25  # The least height and width of a line of text, in pixels.
_LINE_RATIO = 3


def is_writing(pixels: np.ndarray) -> bool:
    """Whether the picture is mostly even paper, light or dark, whose marks form lines."""
    grey = shrunk(to_grey(as_rgb8(pixels)), _LONGEST_SIDE)
    return _is_dark_on_light(grey) or _is_dark_on_light(255 - grey)


def _is_dark_on_light(grey: np.ndarray) -> bool:
    width = 2 * max(round(_STROKE * max(grey.shape) / 2), 3) + 1
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    depth = paper - grey
    # Paper may be lit unevenly, but unlike a scene it has about one tone without its strokes.
    even = cv2.absdiff(paper, np.full_like(paper, np.median(paper))) < _LIGHTING_LEVELS
    if (even & (depth < _PAPER_LEVELS)).mean() < _LEAST_PAPER:
        return False
    marks = (depth > _INK_LEVELS).astype(np.uint8)
    for axes in (1, 6 * width), (6 * width, 1):  # The rules of a table would join its lines.
        marks -= cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones(np.add(axes, axes) - 1, np.uint8))
    ink = marks & even
    in_lines = max(_ink_in_lines(each, width) for each in (ink, np.ascontiguousarray(ink.T)))
    return bool(in_lines > marks.sum() / 2)


def _ink_in_lines(ink: np.ndarray, gap: int) -> int:
    """Count the ink in long, low and solid runs, once gaps between letters are closed."""
    runs = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, gap), np.uint8))
    # Lines are cut into short pieces, which stay nearly level even if the page is askew.
    runs[:, :: 12 * gap] = 0
    _, labels, stats, _ = cv2.connectedComponentsWithStats(runs)
    _, _, widths, heights, areas = stats.T
    lines = (heights >= _LEAST_LINE[0]) & (
        widths >= np.maximum(_LEAST_LINE[1], _LINE_RATIO * heights)
    )
    lines &= areas > widths * heights / 3
    lines[0] = False
    return int(lines[labels[ink > 0]].sum())
