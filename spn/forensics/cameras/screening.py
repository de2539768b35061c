"""Comparing reference photos with each other, to find copies and repeated scenes."""

from collections.abc import Iterable, Iterator

import numpy as np

from spn.prnu.groups.linkage import normalised, score_factor
from spn.prnu.guards.copies import fine_share, is_copy, suspects
from spn.prnu.guards.sketch import Sketch, look_alike, plainness, scene_detail
from spn.scratch import Scratch


class Screen:
    """The sketches of one camera's references, each under an integer key.

    The keys in `known` belong to the camera that photos are added to. Those are never left out.
    """

    def __init__(self, known: Iterable[Sketch] = ()) -> None:
        self._noise, self._texture, self._scene_detail = Scratch(), Scratch(), Scratch()
        self._visible: list[float] = []
        self.known = [self.add(sketch) for sketch in known]

    def add(self, sketch: Sketch) -> int:
        """Store a sketch, and return its key."""
        self._texture.put(sketch.texture)
        self._scene_detail.put(scene_detail(sketch.texture))
        self._visible.append(float(sketch.visibility))
        return self._noise.put(sketch.noise)

    def stacked(self, keys: list[int]) -> dict[str, np.ndarray]:
        """Stack each field of the sketches: first the known references, then those of `keys`."""
        keys = self.known + keys
        return {
            "noise": self._noise.stacked(keys),
            "texture": self._texture.stacked(keys),
            "visibility": np.take(self._visible, keys),
        }

    def copies(self, keys: list[int]) -> dict[int, int]:
        """Map the key of each copy to the key of its original.

        The earlier of two photos counts as the original, unless it has lost much more fine detail.
        """
        everyone = self.known + keys
        correlations = self._correlations(everyone)
        originals: dict[int, int] = {}
        np.fill_diagonal(correlations, 0)
        # The clearest copies go first, or their correlation would pass for the sensor's pattern
        # when fainter copies are judged.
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
        """Yield the key of each photo that looks like an earlier one, and the key of that one."""
        everyone = self.known + keys
        for key, row in zip(everyone, np.tril(self.alike(everyone), -1), strict=True):
            if key not in self.known and row.any():
                yield key, everyone[row.argmax()]

    def score_factor(self, key: int, pixels: int) -> float:
        """Return this photo's part of the factor that turns a correlation into a score."""
        noise = self._noise[key]
        return score_factor(noise) * (pixels / noise.size) ** 0.25

    def clarity(self, key: int) -> tuple[float, float]:
        """Return the photo's visibility and plainness, which say how well it can show a pattern."""
        return self._visible[key], plainness(self._texture[key])

    def _pair(self, key: int, other: int, least: float) -> tuple[int, int] | None:
        """Return the keys of the copy and the original, if one photo is a copy of the other."""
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
        """Return a matrix of the pairs that show the same scene in the same place."""
        products = self._scene_detail.products(keys) / self._scene_detail[keys[0]].size
        return look_alike(products, products.diagonal())
