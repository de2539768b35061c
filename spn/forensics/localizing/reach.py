"""Where in a photo an edit would have been found, and how small it could have been."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from spn.forensics.localizing.pattern_map import PatternMap
from spn.forensics.policy import POLICY
from spn.prnu.correlation import BLOCK

RELIABLE = 0.25  # The reliability at which an edit of the stated size is just visible.
WINDOW = 17  # In blocks. The network seldom outlines an edit that is much smaller.


class Reach(NamedTuple):
    """How much of a photo could be checked, and for edits of what size.

    Attributes:
        checked: The share of the photo in which an edit of `POLICY.stated_edit` would have shown.
        stated_edit: The side in pixels of a square edit of that size.
        smallest_edit: The side of the smallest edit that would have shown in half of the checked
            part; None if no part was checked.
    """

    checked: float = 0.0
    stated_edit: int = 0
    smallest_edit: int | None = None


def measure_reach(found: PatternMap) -> tuple[Reach, np.ndarray]:
    """The `Reach` of a map, and each block's reliability from 0 to 1.

    An edit counts as visible if the pattern that it removes would have scored `POLICY.telling`.
    """
    least = WINDOW * found.side
    stated = max(least, round(math.sqrt(POLICY.stated_edit * found.expected.size)))
    # The smaller window stops a dark patch from seeming checked because its surroundings are.
    power = np.minimum(*(cv2.blur(found.expected**2, (side, side)) for side in (least, stated)))
    strength = power.clip(0) * (stated / POLICY.telling) ** 2
    reliability, is_checked = 1 - (1 - RELIABLE) ** strength, strength >= 1
    if not is_checked.any():
        return Reach(0.0, BLOCK * stated), reliability
    smallest = max(least, math.ceil(stated / math.sqrt(np.median(strength[is_checked]))))
    return Reach(float(is_checked.mean()), BLOCK * stated, BLOCK * smallest), reliability
