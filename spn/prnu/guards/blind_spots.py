"""Finding the parts of a sensor where the reference photos cannot show its pattern."""

from collections.abc import Mapping

import cv2
import numpy as np

from spn.prnu.correlation import BLOCK
from spn.prnu.grey import DARK, SATURATED, to_grey

REACH = 3  # Filters spread a blind spot into this many blocks round it.
# The power of the repeated edges of a faint and of a plain mark, in grey levels squared at half
# size. A sensor's pattern stays far below both.
FAINT_MARK, PLAIN_MARK = 6.0, 50.0


class BlindSpots:
    """Blocks that are clipped or black in every photo, or that show the same marks in most.

    A date stamp or a maker's watermark would enter the fingerprint, and then match every other
    camera that prints it.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._blocks = shape[0] // BLOCK, shape[1] // BLOCK
        self._count = 0
        self._edges = np.zeros([side * BLOCK // 2 for side in self._blocks], np.float32)
        self._power = np.zeros(self._blocks, np.float32)
        self._exposed = np.zeros(self._blocks, bool)

    def add(self, pixels: np.ndarray) -> None:
        """Note where one photo is well exposed, and where it has edges."""
        rows, columns = self._edges.shape
        half = _shrunk(pixels[: 2 * rows, : 2 * columns], (rows, columns))
        level = to_grey(_shrunk(half, self._blocks))
        self._exposed |= (level >= min(DARK, float(np.median(level)) / 4)) & (level <= SATURATED)
        # Edges are unsigned and found in colour, since a stamp may be brighter or darker than its
        # background, or differ only in hue.
        edges = to_grey(cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
        edges -= cv2.blur(edges, (7, 7))
        self._edges += edges
        self._power += _shrunk(np.square(edges, out=edges), self._blocks)
        self._count += 1

    def state(self) -> dict[str, np.ndarray]:
        """Return the arrays that `restore` needs."""
        return {
            "blind.count": np.array([self._count]),
            "blind.edges": self._edges / self._count,
            "blind.power": self._power,
            "blind.exposed": self._exposed,
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go on from an earlier `state`."""
        self._count = int(state["blind.count"][0])
        np.multiply(state["blind.edges"], self._count, out=self._edges, dtype=np.float32)
        self._power[:], self._exposed[:] = state["blind.power"], state["blind.exposed"]

    def mask(self) -> np.ndarray:
        """Return an (H, W) mask that is True in the blind spots."""
        count, power = self._count, self._power / self._count
        repeated = power
        if count > 1:  # This is the mean product of the edges of two different photos.
            repeated = (_shrunk(self._edges**2, self._blocks) - self._power) / (count * (count - 1))
        is_strong = repeated > np.clip(6 * np.median(repeated), FAINT_MARK, PLAIN_MARK)
        # Two photos' textures can agree by chance, so few photos must also be blank elsewhere.
        stands_out = (repeated > 0.3 * power) & (repeated > 20 * np.median(power))
        is_marked = is_strong & (stands_out | (repeated > (0.2 + 1.6 / count) * power))
        blind = cv2.dilate(
            (is_marked | ~self._exposed).astype(np.uint8), np.ones((2 * REACH + 1,) * 2)
        )
        rows, columns = (
            np.minimum(np.arange(side) // BLOCK, last - 1)
            for side, last in zip(self._shape, self._blocks, strict=True)
        )
        return blind.astype(bool)[:, columns][rows]


def _shrunk(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA)
