"""Grouping photos by the camera that took them, with no camera at hand."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from spn.media.images import ImageLike
from spn.storage import StrPath


@dataclass(frozen=True)
class Member:
    """Where one input belongs.

    Attributes:
        file: The path, or "array 3".
        sha256: Digest of the file, or of the array's bytes; None if it could not be read.
        group: Numbered from 0, largest group first; None if it joins none.
        reason: Why, in a sentence.
        score: Against the rest of its group, or else against the group or photo that came closest.
            About standard normal for a wrong camera.
        error: Why it could not be read, or None.
    """

    file: str
    sha256: str | None
    group: int | None
    reason: str
    score: float = 0.0
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Clustering:
    """The answer for a set of photos.

    Attributes:
        members: One for each input, in order.
        scores: (N, N) float32 score of each pair; 0 on the diagonal and where none was taken.
        threshold: The score that joined two photos or groups.
        extractor: The extractor's name.
    """

    members: tuple[Member, ...]
    scores: np.ndarray = field(repr=False)
    threshold: float
    extractor: str

    @property
    def groups(self) -> tuple[int | None, ...]:
        """Each input's group."""
        return tuple(member.group for member in self.members)


def cluster(
    images: Iterable[ImageLike] | StrPath,
    *,
    extractor: StrPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Clustering:
    """Group photos by source.

    Args:
        images: Paths, folders or arrays, of any sizes.
        extractor: `"universal"` (the default), `"wavelet"`, or a weights file.
        progress: Called with the number of inputs done and their total, after each one.
    """
    raise NotImplementedError
