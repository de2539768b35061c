"""Comparing reference photos with each other, to find copies and repeated scenes."""

from collections.abc import Iterable, Iterator

import numpy as np

from spn.prnu.groups.linkage import normalised, score_factor
from spn.prnu.guards.copies import fine_share, is_copy, suspects
from spn.prnu.guards.sketch import Sketch, look_alike, plainness, scene_detail
from spn.scratch import Scratch


class Screen:
    """Sketches of the references of one camera, by key. The first `known` are beyond question."""

    def __init__(self, known: Iterable[Sketch] = ()) -> None:
        self._noise, self._texture, self._scene_detail = Scratch(), Scratch(), Scratch()
        self._visible: list[float] = []
        self.known = [self.add(sketch) for sketch in known]

    def add(self, sketch: Sketch) -> int:
        self._texture.put(sketch.texture)
        self._scene_detail.put(scene_detail(sketch.texture))
        self._visible.append(float(sketch.visibility))
        return self._noise.put(sketch.noise)

    def stacked(self, keys: list[int]) -> dict[str, np.ndarray]:
        """Each field of the sketches of the known references and of these, as one array."""
        keys = self.known + keys
        return {
            "noise": self._noise.stacked(keys),
            "texture": self._texture.stacked(keys),
            "visibility": np.take(self._visible, keys),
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
        for key, row in zip(everyone, np.tril(self.alike(everyone), -1), strict=True):
            if key not in self.known and row.any():
                yield key, everyone[row.argmax()]

    def score_factor(self, key: int, pixels: int) -> float:
        """The factor, for each of two photos of so many pixels, from a correlation to a score."""
        noise = self._noise[key]
        return score_factor(noise) * (pixels / noise.size) ** 0.25

    def clarity(self, key: int) -> tuple[float, float]:
        """How well the photo could show a pattern: its visibility, and its plainness."""
        return self._visible[key], plainness(self._texture[key])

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

    def alike(self, keys: list[int]) -> np.ndarray:
        """Which pairs show one scene in one place."""
        products = self._scene_detail.products(keys) / self._scene_detail[keys[0]].size
        return look_alike(products, products.diagonal())
