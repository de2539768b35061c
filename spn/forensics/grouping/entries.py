"""The photos and groups of a clustering, while it is in progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from spn.forensics.decision import Decision, Obstacle
from spn.media.metadata import Metadata

UNLINKED = Obstacle(
    "too_little_evidence",
    "It shares no clear sensor pattern with another photo, and there is no group to test it on.",
)


@dataclass(eq=False)
class Entry:
    """One input, and what has been decided about it so far.

    Attributes:
        number: Its place among the inputs.
        label: Its path, or "array 3".
        source: Its path, or a function that returns its array. It may be read more than once.
        size: Its shorter and its longer side; zeros if it cannot be compared.
        is_barred: Whether it was linked to other photos, but left their group after an objection.
    """

    number: int
    label: str
    source: Path | Callable[[], np.ndarray]
    sha256: str | None = None
    size: tuple[int, int] = (0, 0)
    metadata: Metadata = field(default_factory=Metadata)
    error: str | None = None
    decision: Decision = field(default=Decision("inconclusive", *UNLINKED))
    score: float = 0.0
    is_barred: bool = False

    @property
    def image(self) -> Path | np.ndarray:
        return self.source if isinstance(self.source, Path) else self.source()


@dataclass(eq=False)
class Group:
    """The photos of one camera.

    Attributes:
        core: The photos of one size that the first stage linked, highest score first.
        joined: The photos that the second stage matched to the fingerprint of the core.
        controls: Other groups that share part of its pattern.
    """

    core: list[Entry]
    joined: list[Entry] = field(default_factory=list)
    controls: list[Self] = field(default_factory=list)

    @property
    def name(self) -> str:
        """What reasons call the group. Numbers are only assigned at the end, so it has none yet."""
        return f"the group of {self.core[0].label}"

    @property
    def entries(self) -> list[Entry]:
        return self.core + self.joined

    @property
    def pixels(self) -> int:
        return self.core[0].size[0] * self.core[0].size[1]
