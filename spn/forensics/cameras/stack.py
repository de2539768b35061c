"""The residuals of the references, kept on disk while they are compared and aligned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.references import Content, Reference
from spn.forensics.policy import POLICY
from spn.media.orientation import ORIENTATIONS, orient, oriented
from spn.parallel import serial_blas
from spn.prnu.correlation import WIDE_BLOCK, block_score
from spn.prnu.fingerprint import Extractor, Terms
from spn.prnu.groups.linkage import normalised
from spn.prnu.guards.sketch import STEPS, quantised
from spn.prnu.rounding import add_scaled, deviation, peak, rounded
from spn.scratch import Scratch
from spn.search.local import REACH, LocalSearch, Warp, has_room

AMPLE = 10  # A photo that scores this many times the needed score as it lies is not warped.
STILL = 0.995  # A warp that gives this much of its weight to the zero shift moves nothing.
_TURNS = {2: "mirrored", 3: "upside down", 4: "mirrored", 6: "on its side", 8: "on its side"}


class _Rounded(NamedTuple):
    """The key of a plane that was rounded to integers on disk, and the value of one step."""

    key: int
    step: float


@dataclass
class _Keys:
    """Where the arrays of one reference lie on disk. Without `frames`, it is decoded again."""

    terms: dict[str, tuple[_Rounded, _Rounded | float]]
    frames: list[int]
    noise: _Rounded = field(init=False)
    warp: int | None = None


class Stack:
    """Holds each reference's residual on disk, so that it is extracted only once.

    Memory does not grow with the number of references.
    """

    def __init__(self, extractor: Extractor, shape: tuple[int, int]) -> None:
        self._extractor, self._shape = extractor, shape
        self._disk = Scratch()
        self._keys: dict[Reference, _Keys] = {}

    def add(self, reference: Reference, content: Content, terms: Terms) -> None:
        """Store what is needed of a reference, given its `terms` from the extractor."""
        stored = {
            name: (self._put(term), self._put(weight) if isinstance(weight, np.ndarray) else weight)
            for name, (term, weight) in (content.sums | {self._extractor.name: terms}).items()
        }
        frames = content.frames if reference.is_slow_to_load else []
        self._keys[reference] = _Keys(stored, [self._disk.put(frame) for frame in frames])
        self._set_noise(reference, self._extractor.noise(terms[0]))

    def noise(self, reference: Reference, unit: float = 1.0) -> np.ndarray:
        """Return the plane by which a reference is compared, as it lies on the sensor so far."""
        key, step = self._keys[reference].noise
        return self._get(_Rounded(key, step / unit))

    def deviation(self, references: Sequence[Reference]) -> float:
        """Return the mean deviation of the references' noise."""
        return STEPS * float(np.mean([self._keys[each].noise.step for each in references])) or 1.0

    def total(self, references: Sequence[Reference]) -> np.ndarray:
        """Sum the noise of those references that have the sensor's shape."""
        total = np.zeros(self._shape, np.float32)
        for key, step in (self._keys[reference].noise for reference in references):
            if (levels := self._disk[key]).shape == self._shape:
                add_scaled(total, levels, step)
        return total

    def correlations(self, references: Sequence[Reference]) -> np.ndarray:
        """Return the (N, N) correlations between the references' noise."""
        keys = [self._keys[reference].noise.key for reference in references]
        return normalised(self._disk.products(keys)[None])[0]

    @serial_blas
    def align(self, references: Sequence[Reference], base: Camera | None) -> None:
        """Turn and warp each reference to fit the sum of the others, and note its `agreement`."""
        total = self.total(references)
        if references and base and (spread := deviation(base.fingerprint)):
            weight = self.deviation(references) * math.sqrt(len(base.references)) / spread
            total += base.fingerprint * np.float32(weight)
        # Photos on their side come last, when the sum of the others is at its best.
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
        """Read back a reference's frames and stored terms, before any turn or warp."""
        keys = self._keys[reference]
        frames = [self._disk[key] for key in keys.frames] or reference.load(self._extractor).frames
        sums: dict[str, Terms] = {}
        for name, (term, weight) in keys.terms.items():
            sums[name] = (
                self._get(term),
                self._get(weight) if isinstance(weight, _Rounded) else weight,
            )
        return Content(frames, sums)

    def placed(self, reference: Reference, terms: Terms) -> Terms:
        """Move a reference's terms onto the sensor's grid. The smooth weight is only turned."""
        term, weight = terms
        term = oriented(term, reference.turn)
        if (key := self._keys[reference].warp) is not None:
            term = Warp(self._disk[key]).apply(term)
        return term, orient(weight, reference.turn) if isinstance(weight, np.ndarray) else weight

    def _place(self, reference: Reference, noise: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Find the turn and the warp under which `noise` fits the `others`, and return it moved."""
        turns = [turn for turn in ORIENTATIONS if orient(noise, turn).shape == self._shape]
        needed = self._extractor.calibration.needed_score(POLICY.trace_rate, noise.size, len(turns))
        scores = {1: block_score(noise, others)} if 1 in turns else {}
        if scores.get(1, 0) < needed:
            scores |= {
                turn: block_score(oriented(noise, turn), others) for turn in turns if turn != 1
            }
        best = max(scores, key=scores.__getitem__)
        # If no turn shows the pattern, a warp may be hiding it. The photo is then searched as it
        # lies, or in both quarter turns if it lies on its side.
        for turn in [best] if scores[best] >= needed else [1] if 1 in turns else [6, 8]:
            turned = oriented(noise, turn)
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
        key = self._disk.put(quantised(noise))
        self._keys[reference].noise = _Rounded(key, deviation(noise) / STEPS)

    def _put(self, plane: np.ndarray) -> _Rounded:
        """Store a plane in 16 bits. NumPy converts integers much faster than it does float16."""
        step = peak(plane) / np.iinfo(np.int16).max or 1.0
        return _Rounded(self._disk.put(rounded(plane, 1 / step, np.int16)), step)

    def _get(self, plane: _Rounded) -> np.ndarray:
        return np.multiply(self._disk[plane.key], np.float32(plane.step), dtype=np.float32)


def _best_fit(
    noise: np.ndarray, others: np.ndarray, rigid: float, needed: float
) -> tuple[float, Warp | None]:
    """Return the best score, with the warp behind it if that is plainly better than no warp."""
    if not has_room(noise.shape) or rigid >= AMPLE * needed:
        return rigid, None
    search = LocalSearch(noise, others)
    warp = search.for_placing()
    if rigid >= needed and warp.weights[..., REACH, REACH].mean() >= STILL:
        return rigid, None
    warped = block_score(search.for_scoring().apply(noise), others, WIDE_BLOCK)
    is_better = warped >= needed and warped > max(rigid, search.rigid_score)
    return max(rigid, warped), warp if is_better else None
