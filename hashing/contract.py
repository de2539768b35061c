"""The interface of the short hashes, compact and MV-SHPS, which need a copy in the signed frame."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np


@dataclass(frozen=True)
class ChangedBox:
    """A changed box, in fractions of the upright picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float
    distance: float


@dataclass(frozen=True)
class HashComparison:
    """The outcome of comparing a copy with a hash.

    Attributes:
        distance: The copy differs when this exceeds the hasher's threshold.
        regions: Where it differs, worst first. Empty if it does not.
        anchored: Some part matches so exactly that the framing must be the same.
        only_overall: The mean colour differs, and no region does.
        greyed: The copy is grey, and the signed picture was not.
        frame_offset: How far an edge of the frame has clearly moved, as a share of the picture.
            Only offsets of a few percent can be measured; larger ones are not `anchored`.
    """

    distance: float
    regions: tuple[ChangedBox, ...]
    anchored: bool = True
    only_overall: bool = False
    greyed: bool = False
    frame_offset: float = 0.0


class Hasher(Protocol):
    """A short hash of upright pixels, (H, W) or (H, W, 3), uint8 or uint16. A key may be empty."""

    least_side: ClassVar[int]  # A photo may be shrunk this far before it is hashed.

    @property
    def threshold(self) -> float: ...

    def hash(self, pixels: np.ndarray, key: bytes) -> bytes: ...

    def compare(self, pixels: np.ndarray, code: bytes, key: bytes) -> HashComparison:
        """Compare a copy with `code`. Raises ValueError if this hasher cannot have made it."""
