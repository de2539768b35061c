"""Finding how a probe lies on a sensor: turned, mirrored or cropped."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from spn.prnu.correlation import block_score, pce

Search = Literal["auto", "none", "full"]


@dataclass(frozen=True)
class Transform:
    """Takes the probe to the sensor's grid, in this order.

    Attributes:
        mirrored: Flip left and right.
        rotation: Then turn counter-clockwise by 0, 90, 180 or 270 degrees.
        offset: Then put the top left corner at this (row, column) of the sensor.
    """

    mirrored: bool = False
    rotation: int = 0
    offset: tuple[int, int] = (0, 0)

    def turn(self, plane: np.ndarray) -> np.ndarray:
        """A view of an (H, W) probe plane, mirrored and turned."""
        return np.rot90(plane[:, ::-1] if self.mirrored else plane, self.rotation // 90)

    def overlap(
        self, residual: np.ndarray, fingerprint: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The turned residual, and the part of the fingerprint that it covers."""
        turned = self.turn(residual)
        return turned, self._covered(fingerprint, turned.shape)

    def onto_probe(self, fingerprint: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """The part of the fingerprint under a probe of `shape`, on that probe's own grid."""
        covered = self._covered(fingerprint, shape[::-1] if self.rotation % 180 else shape)
        unturned = np.rot90(covered, -self.rotation // 90)
        return np.ascontiguousarray(unturned[:, ::-1] if self.mirrored else unturned)

    def _covered(self, fingerprint: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        top, left = self.offset
        return fingerprint[top : top + shape[0], left : left + shape[1]]


class Alignment(NamedTuple):
    """The best placement, its scores, and how many placements it was the best of."""

    transform: Transform
    pce: float
    score: float
    hypotheses: int


TURNS = [
    Transform(mirrored, rotation) for mirrored in (False, True) for rotation in (0, 90, 180, 270)
]


def align(
    residual: np.ndarray, fingerprint: np.ndarray, *, turns: bool, crops: bool
) -> Alignment | None:
    """The placement with the highest block score, or None if the probe fits nowhere."""
    scores: dict[Transform, float] = {}
    hypotheses = 0
    for turn in TURNS if turns else TURNS[:1]:
        turned = turn.turn(residual)
        slack = fingerprint.shape[0] - turned.shape[0], fingerprint.shape[1] - turned.shape[1]
        if min(slack) < 0 or (any(slack) and not crops):
            continue
        hypotheses += (slack[0] + 1) * (slack[1] + 1)
        placed = replace(turn, offset=pce(turned, fingerprint, slack).shift) if any(slack) else turn
        scores[placed] = block_score(*placed.overlap(residual, fingerprint))
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    return Alignment(best, pce(*best.overlap(residual, fingerprint)).pce, scores[best], hypotheses)
