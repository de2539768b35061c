"""Taking the steps of a search against several cameras, and counting all that was tried."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.extractors import identity
from spn.forensics.inputs import Progress
from spn.search.geometry import Shape
from spn.search.steps import Alignment, Step

Search = Literal["auto", "none", "full"]
Plan = Callable[[Shape, Shape], list[Step]]

SUSPICION_RATE = 1e-4  # A score rarer than this is too high to call the pattern absent.
CAMERAS_AT_ONCE = 16


class Evidence(NamedTuple):
    """An alignment, the number of hypotheses that it is charged with, and what follows."""

    alignment: Alignment
    hypotheses: float
    false_alarm: float


class Inquiry:
    """The best evidence so far for each camera.

    The n-th look at a camera may spend 1 / (n (n + 1)) of that camera's share of the false-alarm
    rate. These sum to 1, so the rate holds however long the search goes on, and a likely
    placement is not made to pay for the billions of unlikely ones after it.

    Args:
        cameras: Those in question.
        search: With `"full"`, a match does not end the search for the other cameras.
        rate: The false-alarm probability at which a camera matches.
        progress: Called with the comparisons done and planned in each round of steps.
        is_only_look: Whether there will be one look, which may then spend all of the rate.
    """

    def __init__(
        self,
        cameras: Sequence[Camera],
        search: Search,
        rate: float,
        progress: Progress | None,
        *,
        is_only_look: bool = False,
    ) -> None:
        self.cameras, self.search, self.rate = cameras, search, rate
        self.evidence: dict[Camera, Evidence] = {}
        self.progress: Progress = progress or (lambda done, total: None)
        self._is_only_look = is_only_look
        self._looks: Counter[Camera] = Counter()

    @property
    def undecided(self) -> list[Camera]:
        """The cameras that are still worth a look."""
        matched = {c for c, found in self.evidence.items() if found.false_alarm <= self.rate}
        if matched and self.search != "full":
            return []
        return [camera for camera in self.cameras if camera not in matched]

    def run(
        self, plan: Plan, shape: Shape, residual_for: Callable[[Camera], np.ndarray]
    ) -> list[Camera]:
        """Take each step for all cameras before the next. Returns those whose evidence grew."""
        groups: dict[tuple[str, Shape], list[Camera]] = defaultdict(list)
        for camera in self.undecided:
            groups[identity(camera.extractor), camera.shape].append(camera)
        plans = [
            [(step, group) for step in plan(shape, sensor)] for (_, sensor), group in groups.items()
        ]
        done, total = 0, sum(len(group) for steps in plans for _, group in steps)
        improved = []
        for steps in zip_longest(*plans):
            undecided = set(self.undecided)
            for step, group in filter(None, steps):
                group = [camera for camera in group if camera in undecided]
                for start in range(0, len(group), CAMERAS_AT_ONCE):
                    some = group[start : start + CAMERAS_AT_ONCE]
                    found = step(residual_for(some[0]), [camera.fingerprint for camera in some])
                    improved += [c for c, own in zip(some, found, strict=True) if self.add(c, own)]
                    done += len(some)
                    self.progress(done, total)
        return improved

    def add(self, camera: Camera, alignment: Alignment | None, *, replaces: bool = False) -> bool:
        """Count one look, and say whether its result is now the camera's evidence."""
        found = alignment and self.weigh(camera, alignment)
        best = None if replaces else self.evidence.get(camera)
        self._looks[camera] += 1
        # The first and likeliest placement stands, unless a later one is more than chance.
        if not found or (best and found.false_alarm >= min(best.false_alarm, SUSPICION_RATE)):
            return False
        self.evidence[camera] = found
        return True

    def weigh(self, camera: Camera, alignment: Alignment) -> Evidence:
        """What `alignment` would be worth as the camera's next look."""
        look = self._looks[camera] + 1
        shares = 1 if self._is_only_look else look * (look + 1)
        hypotheses = float(alignment.placements * shares * len(self.cameras))
        calibration = camera.extractor.calibration
        false_alarm = calibration.false_alarm(alignment.score, alignment.pixels, hypotheses)
        return Evidence(alignment, hypotheses, false_alarm)
