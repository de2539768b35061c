"""Comparing reference photos with each other, to find copies and strays."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from spn.prnu.calibration import Calibration
from spn.prnu.copies import fine_share, is_copy, suspects
from spn.prnu.fingerprint import LEAST_VISIBILITY
from spn.prnu.linkage import link, normalised, threshold, worth
from spn.prnu.sketch import Sketch, look_alike, plainness, scenery
from spn.scratch import Scratch

FEWEST_AGREEING = 3  # Photos that must share a pattern before another is judged by it.
CONFIRMING = 4.0  # A score, which has a deviation of at most 1 for a wrong camera.


class Doubt(NamedTuple):
    """What to expect of a photo whose sketch does not show the others' pattern.

    Attributes:
        least: The lowest score, on its whole frame, that a photo like it from their camera reaches.
        is_rival: It shares another pattern with as many photos as share theirs.
    """

    least: float
    is_rival: bool


class Screen:
    """Sketches of the references of one camera, by key. The first `known` are beyond question."""

    def __init__(self, calibration: Calibration, record: Mapping[str, np.ndarray]) -> None:
        self._calibration = calibration
        self._noise, self._texture, self._scenery = Scratch(), Scratch(), Scratch()
        self._worths: list[float] = []
        self._visible: list[float] = []
        stored = (record.get(f"references.{name}", ()) for name in Sketch._fields)
        self.known = [self.add(Sketch(*parts)) for parts in zip(*stored, strict=True)]

    def add(self, sketch: Sketch) -> int:
        self._texture.put(sketch.texture)
        self._scenery.put(scenery(sketch.texture))
        self._worths.append(worth(sketch.noise))
        self._visible.append(float(sketch.visibility))
        return self._noise.put(sketch.noise)

    def record(self, keys: list[int]) -> dict[str, np.ndarray]:
        """What a camera keeps of these references."""
        keys = self.known + keys
        return {
            "references.noise": self._noise.stacked(keys),
            "references.texture": self._texture.stacked(keys),
            "references.visibility": np.take(self._visible, keys),
        }

    def copies(self, keys: list[int]) -> dict[int, int]:
        """The original of each copy. The earlier of two is kept, unless it is much more worn."""
        everyone = self.known + keys
        correlations = self._correlations(everyone)
        originals: dict[int, int] = {}
        np.fill_diagonal(correlations, 0)
        # The plainest go first, so that they do not pass for pattern when fainter ones are judged.
        for row in np.argsort(-correlations.max(axis=1)):
            if row < len(self.known):
                continue
            key = everyone[row]
            rest = [n for n, other in enumerate(everyone) if n != row and other not in originals]
            for index, least in suspects(correlations[row, rest], self._noise[key].size):
                if key not in originals and (pair := self._pair(key, everyone[rest[index]], least)):
                    originals[pair[0]] = pair[1]
        for copy, original in originals.items():
            while original in originals:
                originals[copy] = original = originals[original]
        return originals

    def same_scenes(self, keys: list[int]) -> Iterator[tuple[int, int]]:
        """Each photo that looks like an earlier one, with that one."""
        everyone = self.known + keys
        for key, row in zip(everyone, np.tril(self._alike(everyone), -1), strict=True):
            if key not in self.known and row.any():
                yield key, everyone[row.argmax()]

    def doubts(self, keys: list[int], pixels: int) -> dict[int, Doubt]:
        """Those outside the pattern that most photos share. None are, if too few share any."""
        everyone = np.array(self.known + keys)
        correlations = self._correlations(everyone.tolist())
        counted = ~(self._alike(everyone.tolist()) | np.eye(len(everyone), dtype=bool))
        worths, visible = np.take(self._worths, everyone), np.take(self._visible, everyone)
        sampled = self._noise[everyone[0]].size
        linking = threshold(self._calibration, sampled, counted.size)
        labels = link(correlations[None], worths, counted, linking).labels
        labels[np.isin(labels, labels[: len(self.known)])] = -1
        sizes = (labels == labels[:, None]).sum(axis=1)
        in_core = labels == (-1 if self.known else labels[sizes.argmax()])
        if in_core.sum() < FEWEST_AGREEING and not self.known:
            return {}

        def amplitude(group: np.ndarray) -> float:
            """The correlation of one of these photos with their true pattern."""
            within = correlations[np.outer(group, group) & counted]
            return math.sqrt(max(np.median(within), 0)) if len(within) else 0.0

        amplitudes = {label: amplitude(labels == label) for label in set(labels[sizes > 1])}
        of_core = amplitude(in_core)
        # A photo is expected to show no more than the others, and less if it is dimmer or busier.
        usual = max(math.sqrt(np.square(visible[in_core]).mean()), LEAST_VISIBILITY)
        plain = np.array([plainness(self._texture[key]) for key in everyone])
        shares = np.minimum(visible / usual, 1) * np.minimum(plain / np.median(plain[in_core]), 1)
        power = correlations[np.ix_(in_core, in_core)].sum()
        doubts = {}
        for row in range(len(self.known), len(everyone)):
            rest = power - in_core[row] * (2 * correlations[row, in_core].sum() - 1)
            weights = worths[row] * worths * in_core * counted[row] / math.sqrt(max(rest, 1))
            own = self._calibration.retention * of_core * shares[row]
            if not in_core[row]:  # It may show a pattern that it shares with other outsiders.
                own = max(own, amplitudes.get(labels[row], 0) / 2)
            least = own * of_core * weights.sum()
            if correlations[row] @ weights < max(CONFIRMING, least / 4):
                is_rival = not (self.known or in_core[row]) and sizes[row] == in_core.sum()
                doubts[int(everyone[row])] = Doubt(least * math.sqrt(pixels / sampled), is_rival)
        return doubts

    def _pair(self, key: int, other: int, least: float) -> tuple[int, int] | None:
        """(copy, original), if one is a copy of the other."""
        noise = {each: self._noise[each] for each in (key, other)}
        copy, original = max(key, other), min(key, other)
        if original not in self.known and fine_share(noise[copy]) > 1.5 * fine_share(
            noise[original]
        ):
            copy, original = original, copy
        found = is_copy(noise[copy], noise[original], self._texture[original], least)
        return (copy, original) if found else None

    def _correlations(self, keys: list[int]) -> np.ndarray:
        return normalised(self._noise.products(keys)[None])[0]

    def _alike(self, keys: list[int]) -> np.ndarray:
        products = self._scenery.products(keys) / self._scenery[keys[0]].size
        return look_alike(products, products.diagonal())
