"""Describing how a copy was reframed: what was cut off, added, mirrored or turned."""

import numpy as np

from hashing.sketch.placement import FRAME, Placement, bounds, corners
from spn.forensics.signing.results import Box, Framing

# Smaller changes are within the alignment's error. They are a share of a side, an angle in degrees,
# and the log of a ratio of scales.
_SIDE_TOLERANCE, _ANGLE_TOLERANCE, _RATIO_TOLERANCE = 0.003, 0.25, 0.015


def framing_of(placement: Placement, aspect_ratio: float, shape: tuple[int, int]) -> Framing:
    """Describe where a signed picture of `aspect_ratio` lies in a copy of `shape`."""
    fills = placement.fills(shape)
    placement = placement.nearest_turn() if fills else placement
    height, width = shape
    linear = np.diag([width, height]) @ placement.matrix[:2, :2] / [aspect_ratio, 1]
    rotation = np.degrees(np.arctan2(-linear[0, 1], linear[1, 1])).item()
    rotation = round(rotation, 1) % 360 if abs(rotation) > _ANGLE_TOLERANCE else 0.0
    stretch = abs(np.log(np.divide(*np.linalg.norm(linear, axis=0))))

    kept = _snapped(placement.kept())
    shown = np.multiply(_snapped(bounds(placement.matrix, placement.kept())), [width, height] * 2)
    left, top, right, bottom = np.rint(shown).astype(int).tolist()
    strips = (
        Box(0, 0, width, top),
        Box(0, top, left, bottom),
        Box(right, top, width, bottom),
        Box(0, bottom, width, height),
    )
    added = tuple(box for box in strips if box.right > box.left and box.bottom > box.top)
    lost = np.abs((placement.matrix @ corners(FRAME))[:2] - 0.5).max() > 0.5 + _SIDE_TOLERANCE
    changes = {
        "cropped": kept != FRAME or lost,
        "surrounded": bool(added),
        "mirrored": np.linalg.det(linear) < 0,
        "turned": rotation != 0,
        "stretched": stretch > _RATIO_TOLERANCE + 1 / min(shape),
    }
    # A frame that moved too little for any of these still counts as cropped, and not as authentic.
    names = tuple(name for name, applies in changes.items() if applies) or ("cropped",) * (
        not fills
    )
    return Framing(names, Box(*kept), Box(left, top, right, bottom), added, rotation, aspect_ratio)


def describe(framing: Framing) -> str:
    """Return a phrase such as "cropped to 70% of its area and mirrored"."""
    kept = framing.kept
    area = (kept.right - kept.left) * (kept.bottom - kept.top)
    words = {
        "cropped": f"cropped to {area:.0%} of its area" if area < 0.99 else "trimmed at its edges",
        "surrounded": "set within other content",
        "turned": f"turned {framing.rotation:g} degrees clockwise",
    }
    *others, last = (words.get(change, change) for change in framing.changes)
    return f"{', '.join(others)} and {last}" if others else last


def _snapped(box: tuple[float, ...]) -> tuple[float, ...]:
    edges = zip(box, FRAME, strict=True)
    return tuple(end if abs(x - end) < _SIDE_TOLERANCE else round(x, 4) for x, end in edges)
