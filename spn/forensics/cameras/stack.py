"""The residuals of the references, kept on disk while they are compared and aligned."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.references import Content, Reference
from spn.forensics.policy import POLICY
from spn.media.orientation import ORIENTATIONS, orient
from spn.prnu.correlation import WIDE_BLOCK, block_score
from spn.prnu.fingerprint import Extractor, Terms
from spn.prnu.groups.linkage import normalised
from spn.prnu.guards.sketch import STEPS, quantised
from spn.scratch import Scratch
from spn.search.local import LocalSearch, Warp, has_room

AMPLE = 10  # A photo that scores this many times a trace as it lies has no need of a warp.
_TURNS = {2: "mirrored", 3: "upside down", 4: "mirrored", 6: "on its side", 8: "on its side"}


@dataclass
class _Keys:
    """Where the arrays of one reference lie on disk. A photo's pixels are decoded again."""

    terms: dict[str, tuple[int, int]]
    frames: list[int]
    noise: int = -1
    deviation: float = 0.0
    warp: int | None = None


class Stack:
    """Each reference goes through the extractor once. Memory does not grow with their number."""

    def __init__(self, extractor: Extractor, shape: tuple[int, int]) -> None:
        self._extractor, self._shape = extractor, shape
        self._disk = Scratch()
        self._keys: dict[Reference, _Keys] = {}

    def add(self, reference: Reference, content: Content, terms: Terms) -> None:
        put, sums = self._disk.put, content.sums | {self._extractor.name: terms}

        def store() -> _Keys:
            stored = {
                name: (put(term.astype(np.float16)), put(np.array([weight], np.float16)))
                for name, (term, weight) in sums.items()
            }
            return _Keys(stored, [put(frame) for frame in content.frames * reference.is_clip])

        with ThreadPoolExecutor(1) as pool:
            storing = pool.submit(store)
            noise = self._extractor.noise(terms[0])
            self._keys[reference] = storing.result()
        self._set_noise(reference, noise)

    def noise(self, reference: Reference) -> np.ndarray:
        """What to compare it by, as it lies on the sensor so far."""
        keys = self._keys[reference]
        return self._disk[keys.noise] * np.float32(keys.deviation / STEPS)

    def deviation(self, references: Sequence[Reference]) -> float:
        """The mean deviation of their noise."""
        return float(np.mean([self._keys[reference].deviation for reference in references])) or 1.0

    def total(self, references: Sequence[Reference]) -> np.ndarray:
        """The sum of the noise of those that lie on the sensor's grid."""
        total = np.zeros(self._shape, np.float32)
        for noise in map(self.noise, references):
            if noise.shape == self._shape:
                total += noise
        return total

    def correlations(self, references: Sequence[Reference]) -> np.ndarray:
        """(N, N), between their noise."""
        keys = [self._keys[reference].noise for reference in references]
        return normalised(self._disk.products(keys)[None])[0]

    def align(self, references: Sequence[Reference], base: Camera | None) -> None:
        """Turn and warp each reference to fit the sum of the others, and note its `agreement`."""
        total = self.total(references)
        if references and base and (deviation := float(base.fingerprint.std())):
            weight = self.deviation(references) * math.sqrt(len(base.references)) / deviation
            total += base.fingerprint * np.float32(weight)
        # Those on their side come last, when the sum of the others is at its best.
        for reference in sorted(references, key=lambda each: each.shape != self._shape):
            noise = self.noise(reference)
            if noise.shape == self._shape:
                total -= noise
            if (placed := self._place(reference, noise, total)) is not noise:
                self._set_noise(reference, placed)
            if placed.shape == self._shape:
                total += placed
            else:
                reference.leave_out(
                    "turned", "It lies on its side, and no turn shows the others' pattern."
                )

    def content(self, reference: Reference) -> Content:
        """Its frames, and the terms that are known, before they are placed."""
        keys = self._keys[reference]
        frames = [self._disk[key] for key in keys.frames] or reference.load(self._extractor).frames
        sums: dict[str, Terms] = {}
        for name, pair in keys.terms.items():
            term, weight = (self._disk[key].astype(np.float32) for key in pair)
            sums[name] = term, weight[0] if weight.size > 1 else weight.item()
        return Content(frames, sums)

    def placed(self, reference: Reference, terms: Terms) -> Terms:
        """Its terms on the sensor's grid. The weight is smooth, so it is only turned."""
        term, weight = terms
        term = np.ascontiguousarray(orient(term, reference.turn))
        if (key := self._keys[reference].warp) is not None:
            term = Warp(self._disk[key]).apply(term)
        return term, orient(weight, reference.turn) if isinstance(weight, np.ndarray) else weight

    def _place(self, reference: Reference, noise: np.ndarray, others: np.ndarray) -> np.ndarray:
        turns = [turn for turn in ORIENTATIONS if orient(noise, turn).shape == self._shape]
        needed = self._extractor.calibration.needed_score(POLICY.trace_rate, noise.size, len(turns))
        scores = {1: block_score(noise, others)} if 1 in turns else {}
        if scores.get(1, 0) < needed:
            scores |= {
                turn: block_score(orient(noise, turn), others) for turn in turns if turn != 1
            }
        best = max(scores, key=scores.__getitem__)
        # Without a clear turn, a warp may still hide the pattern in any way that a camera is held.
        for turn in [best] if scores[best] >= needed else [1] if 1 in turns else [6, 8]:
            turned = np.ascontiguousarray(orient(noise, turn))
            score, warp = _best_fit(turned, others, scores[turn], needed)
            if turn != 1 and score < needed:
                continue
            reference.agreement, reference.turn = score, turn
            if turn != 1:
                how = _TURNS.get(turn, "mirrored and on its side")
                reference.keep("turned", f"It was {how}, and has been turned back.")
            if warp is None:
                return turned if turn != 1 else noise
            self._keys[reference].warp = self._disk.put(warp.weights)
            return warp.apply(turned)
        return noise

    def _set_noise(self, reference: Reference, noise: np.ndarray) -> None:
        keys = self._keys[reference]
        keys.deviation = math.sqrt(np.vdot(noise, noise) / noise.size)
        keys.noise = self._disk.put(quantised(noise))


def _best_fit(
    noise: np.ndarray, others: np.ndarray, rigid: float, needed: float
) -> tuple[float, Warp | None]:
    """The best score, with the warp behind it if that is plainly better than none."""
    if not has_room(noise.shape) or rigid >= AMPLE * needed:
        return rigid, None
    search = LocalSearch(noise, others)
    warped = block_score(search.for_scoring().apply(noise), others, WIDE_BLOCK)
    is_better = warped >= needed and warped > max(rigid, search.rigid_score)
    return max(rigid, warped), search.for_placing() if is_better else None
