"""Taking the steps of a search against several cameras, and counting all that was tried."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Evidence, Objection, Obstacle, decide, is_trace
from spn.forensics.identifying.composites import Composites, Members, divide
from spn.forensics.inputs import Progress
from spn.forensics.policy import POLICY
from spn.parallel import read_ahead, serial_blas, thread_count
from spn.search.geometry import Shape
from spn.search.steps import Alignment, Step

Search = Literal["auto", "none", "full"]
Plan = Callable[[Shape, Shape], list[Step]]
# From a camera, a placement and the score that it needs, to the objections against it.
Challenge = Callable[[Camera, Alignment, float], tuple[Objection, ...]]

JOBS_AT_ONCE = 2  # Each job has threads of its own. A second one fills the gaps between them.


class Look(NamedTuple):
    """An alignment, the number of hypotheses that it is charged with, and what follows."""

    alignment: Alignment
    hypotheses: float
    false_alarm: float
    objections: tuple[Objection, ...] = ()

    @property
    def is_opposed(self) -> bool:
        return any(objection.stands for objection in self.objections)


class Inquiry:
    """The best look so far at each camera.

    The n-th look at a camera may spend 1 / (n (n + 1)) of that camera's share of the false-alarm
    rate. These sum to 1, so the rate holds however long the search goes on, and a likely
    placement is not made to pay for the billions of unlikely ones after it. A score above chance
    is challenged at once, and only a match that survives ends the search.

    Args:
        cameras: Those in question.
        search: With `"full"`, every camera takes every step alone, even after another's match.
        rate: The false-alarm probability at which a camera matches.
        progress: Called with the comparisons done and planned in each round of steps.
        is_only_look: Whether there will be one look, which may then spend all of the rate.

    Attributes:
        effort: The least share of a step's full cost that each camera has had. Under `"auto"`,
            many cameras share one budget.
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
        self.best: dict[Camera, Look] = {}
        self.progress: Progress = progress or (lambda done, total: None)
        self.effort = 1.0
        sizes = [math.prod(camera.shape) for camera in cameras]
        self._pixels, self._largest = sum(sizes), max(sizes, default=0)
        self._is_only_look = is_only_look
        self._looks: Counter[Camera] = Counter()

    @property
    def undecided(self) -> list[Camera]:
        """The cameras that are still worth a look."""
        matched = {c for c, look in self.best.items() if self._is_match(c, look)}
        if matched and self.search != "full":
            return []
        return [camera for camera in self.cameras if camera not in matched]

    @property
    def unplaced(self) -> list[Camera]:
        """Those of `undecided` on which the probe has not been found, for whatever cause."""
        placed = {camera for camera, look in self.best.items() if look.false_alarm <= self.rate}
        return [camera for camera in self.undecided if camera not in placed]

    def evidence(self, camera: Camera, obstacle: Obstacle | None = None) -> Evidence:
        look = self.best.get(camera)
        false_alarm, objections = (look.false_alarm, look.objections) if look else (1.0, ())
        return Evidence(camera.name, false_alarm, len(self.cameras), objections, obstacle)

    def is_trace(self, look: Look | None) -> bool:
        return bool(look and is_trace(look.false_alarm, len(self.cameras), self.rate))

    @serial_blas
    def run(
        self,
        plan: Plan,
        shape: Shape,
        residual_for: Callable[[Camera], np.ndarray],
        challenge: Challenge,
        *,
        again: Callable[[Look], bool] | None = None,
    ) -> list[Camera]:
        """Take each step for all cameras before the next. Returns those whose evidence grew.

        A camera whose match was opposed takes part only if `again` says so of that match. A wide
        search would find the same placement over and over, and each time might slip past.
        """

        def taking_part() -> list[Camera]:
            unplaced = set(self.unplaced)
            return [c for c in self.undecided if c in unplaced or (again and again(self.best[c]))]

        groups: dict[tuple[str, Shape], list[Camera]] = defaultdict(list)
        for camera in taking_part():
            groups[camera.extractor.identity, camera.shape].append(camera)
        plans = [
            [(step, group) for step in plan(shape, sensor)] for (_, sensor), group in groups.items()
        ]
        done, total = 0, sum(len(group) for steps in plans for _, group in steps)
        improved = []
        composites = Composites()
        for steps in zip_longest(*plans):
            remaining, jobs, looks = set(taking_part()), [], dict[Camera, int]()
            for step, group in filter(None, steps):
                if group := [camera for camera in group if camera in remaining]:
                    share, divided = self._divide(step, group)
                    jobs += composites.jobs(step, residual_for(group[0]), divided, share)
                    looks |= dict.fromkeys(group, step.looks)
            at_once = min(JOBS_AT_ONCE, thread_count(self._pixels))
            for placements in read_ahead(operator.call, jobs, at_once):
                for camera, found in placements.items():
                    improved += [camera] * self.add(camera, found, challenge, looks=looks[camera])
                done += len(placements)
                self.progress(done, total)
        return improved

    def _divide(self, step: Step, group: list[Camera]) -> tuple[float, list[Members]]:
        """Each camera's share of a step's full cost, and those that must take it together."""
        budget = max(step.budget, self._largest)  # One camera alone always gets the whole step.
        share = 1.0 if self.search == "full" else min(budget / self._pixels, 1)
        if step.alone:
            scores = {camera: look.alignment.score for camera, look in self.best.items()}
            group = sorted(group, key=lambda camera: -scores.get(camera, 0))
        divided = divide(group, share, step.alone)
        self.effort = min(self.effort, share, 1 / max(map(len, divided)))
        return share, divided

    def add(
        self,
        camera: Camera,
        alignment: Alignment | None,
        challenge: Challenge,
        *,
        replaces: bool = False,
        looks: int = 1,
    ) -> bool:
        """Count one look, and say whether it is now the camera's best."""
        look = alignment and self.weigh(camera, alignment, looks)
        best = None if replaces else self.best.get(camera)
        self._looks[camera] += looks
        # The first and likeliest placement stands, unless a later one is more than chance.
        if not look or (best and not self.is_trace(look)):
            return False
        if best and look.false_alarm > self.rate and look.false_alarm >= best.false_alarm:
            return False
        if self.is_trace(look):
            look = self._challenged(camera, look, challenge)
        if best and look.is_opposed and best.false_alarm <= look.false_alarm:
            return False
        self.best[camera] = look
        return True

    def weigh(self, camera: Camera, alignment: Alignment, looks: int = 1) -> Look:
        """What `alignment` would be worth as the camera's next look, or next `looks` together."""
        look = self._looks[camera] + 1
        shares = 1 if self._is_only_look else look * (look + looks) / looks
        hypotheses = float(alignment.placements * shares * len(self.cameras))
        calibration = camera.extractor.calibration
        false_alarm = calibration.false_alarm(alignment.score, alignment.pixels, hypotheses)
        return Look(alignment, hypotheses, false_alarm)

    def _challenged(self, camera: Camera, look: Look, challenge: Challenge) -> Look:
        alignment, calibration = look.alignment, camera.extractor.calibration
        is_match = look.false_alarm <= self.rate
        rate = self.rate if is_match else min(POLICY.trace_rate * len(self.cameras), 0.5)
        needed = calibration.needed_score(rate, alignment.pixels, look.hypotheses)
        look = look._replace(objections=challenge(camera, alignment, needed))
        if look.is_opposed:
            return look
        # An objection that was answered leaves only the score without its cause.
        score = min([alignment.score, *(objection.statistic for objection in look.objections)])
        false_alarm = calibration.false_alarm(score, alignment.pixels, look.hypotheses)
        return look._replace(alignment=alignment._replace(score=score), false_alarm=false_alarm)

    def _is_match(self, camera: Camera, look: Look) -> bool:
        return self.is_trace(look) and decide(self.evidence(camera), self.rate).verdict == "match"
