"""Choosing the pixel grid of a camera among references of several sizes."""

import math
from collections import Counter
from collections.abc import Sequence

from spn.errors import InputError
from spn.forensics.cameras.references import NONE_USABLE, Reference
from spn.forensics.inputs import MIN_SIDE, size_text, too_small

SAME_ASPECT = 0.01  # Aspect ratios this close count as equal, since resizing rounds the sides.


def choose_grid(references: Sequence[Reference]) -> tuple[int, int]:
    """Return the size of the camera originals, however many shrunk copies lie among them."""
    fit = [reference for reference in references if min(reference.shape) >= MIN_SIDE]
    if references and not fit:
        raise InputError(too_small(references[0].label, references[0].shape))
    if not fit:
        raise InputError(NONE_USABLE)
    originals = [reference for reference in fit if reference.metadata.is_original]
    sizes = Counter(tuple(sorted(reference.shape)) for reference in originals or fit)
    size = max(sizes, key=lambda each: (sizes[each], each))
    if not originals:  # A copy is smaller than its original. One lone file may be an enlargement.
        aspect = size[0] / size[1]
        alike = (s for s in sizes if math.isclose(s[0] / s[1], aspect, rel_tol=SAME_ASPECT))
        size = max(each for each in alike if sizes[each] > 1 or each == size)
    ways_up = Counter(r.shape for r in originals or fit if tuple(sorted(r.shape)) == size)
    # Sensors are wider than high, which settles a tie between the two ways up.
    return max(ways_up, key=lambda shape: (ways_up[shape], shape[1]))


def other_size(label: str, shape: tuple[int, int], usual: tuple[int, int]) -> str:
    """Say that a reference does not have the size of the others."""
    return f"{label} is {size_text(shape)}, but the other references are {size_text(usual)}"
