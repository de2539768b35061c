"""Models and modes whose devices are known to share a noise pattern."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from spn.forensics.extractors import MODELS
from spn.media.metadata import Metadata


@dataclass(frozen=True)
class KnownSharing:
    """One entry of `models/shared_patterns.toml`, which explains the fields."""

    name: str
    source: str
    model: str = ""
    mode: str = ""
    size: Sequence[int] = ()
    repeats: bool = False
    presumed: bool = False

    def covers(self, shape: tuple[int, ...], metadata: Metadata) -> bool:
        """Whether a photo with this metadata, on a sensor of this shape, falls under the entry."""
        return (
            (not self.size or sorted(self.size) == sorted(shape))
            and (not self.mode or self.mode in metadata.modes)
            and bool(re.search(self.model, metadata.device or "", re.IGNORECASE))
        )


def known_sharing(shape: tuple[int, ...], metadata: Sequence[Metadata]) -> list[KnownSharing]:
    """Return the entries that cover one of these photos, or every photo of this shape."""
    return [
        entry
        for entry in _table()
        if any(entry.covers(shape, each) for each in {*metadata, Metadata()})
    ]


@functools.cache
def _table() -> list[KnownSharing]:
    with (MODELS / "shared_patterns.toml").open("rb") as file:
        return [KnownSharing(**entry) for entry in tomllib.load(file)["entry"]]
