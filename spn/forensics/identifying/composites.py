"""Sharing the cost of a step of the search among many cameras.

A composite is the sum of several fingerprints of one size. One search of it tries them all, and
the right camera's score falls with the root of their number. A camera that agrees with the probe
where the composite does is then searched alone, so every score that counts is the camera's own.
"""

import functools
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.planes import StoredPlane
from spn.forensics.policy import POLICY
from spn.prnu.correlation import block_score
from spn.search.placing import independent_side, on_sensor
from spn.search.steps import Alignment, Attempt, Step

PIXELS_AT_ONCE = 100e6  # Of the fingerprints that share one transform of the probe.
SAMPLED_ROWS = 32  # Enough to measure a fingerprint's deviation.

Members = tuple[Camera, ...]
Placements = dict[Camera, Alignment | None]
SearchJob = Callable[[], Placements]


def divide(cameras: Sequence[Camera], share: float, alone: int) -> list[Members]:
    """Deal the cameras into about `share` times as many groups. The first `alone` stay single."""
    rest = cameras[alone:]
    count = min(max(round(len(rest) * share), 1), len(rest))
    return [(camera,) for camera in cameras[:alone]] + [tuple(rest[n::count]) for n in range(count)]


class Composites:
    """Takes steps for groups of cameras, and keeps each group's composite for the next step."""

    def __init__(self) -> None:
        self._sums: dict[Members, np.ndarray] = {}

    def jobs(
        self, step: Step, residual: np.ndarray, groups: Sequence[Members], share: float
    ) -> list[SearchJob]:
        """Split a step into independent jobs, at about `share` of its cost for each camera."""
        if share < step.least_share:
            return [lambda: {camera: None for members in groups for camera in members}]
        # With too few cameras of this size to share a composite, the step itself gets cheaper.
        unspent = share * sum(map(len, groups)) / len(groups)
        run = step.cheaper(unspent) if step.cheaper and unspent < 1 else step.run
        at_once = math.ceil(PIXELS_AT_ONCE / math.prod(groups[0][0].shape))
        return [
            functools.partial(self._take, run, residual, groups[start : start + at_once])
            for start in range(0, len(groups), at_once)
        ]

    def _take(self, run: Attempt, residual: np.ndarray, groups: Sequence[Members]) -> Placements:
        placements: Placements = {}
        for members, found in zip(groups, run(residual, [*map(self._sum, groups)]), strict=True):
            if len(members) == 1:
                placements[members[0]] = found
                continue
            placements |= dict.fromkeys(members)
            for camera in _agreeing(members, residual, found) if found else []:
                (placements[camera],) = run(residual, [camera.fingerprint_levels()])
        return placements

    def _sum(self, members: Members) -> np.ndarray:
        if len(members) == 1:
            return members[0].fingerprint_levels()
        if members not in self._sums:
            total = np.zeros(members[0].shape, np.float32)
            for levels in (camera.fingerprint_levels() for camera in members):
                weight = 1 / (float(levels[:: len(levels) // SAMPLED_ROWS].std()) or math.inf)
                cv2.addWeighted(total, 1, levels, weight, 0, total, cv2.CV_32F)
            self._sums[members] = StoredPlane.of(total).levels()
        return self._sums[members]


def _agreeing(members: Members, residual: np.ndarray, found: Alignment) -> list[Camera]:
    """The members that account for the composite's score."""
    if found.score < POLICY.confirming:
        return []
    placed, side = on_sensor(residual, found, members[0].shape), independent_side(found)
    # Chance spreads a score evenly over the members, while one right camera exceeds the sum's
    # score. Several that share the pattern each fall short of it, so a plain score is enough too.
    least = np.clip(found.score, POLICY.telling, 2 * POLICY.telling)
    return [c for c in members if block_score(placed, c.fingerprint_levels(), side) >= least]
