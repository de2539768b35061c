"""Which inputs come first, and which few get pictures, so that a report's size stays bounded."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from spn.report.text import Row

if TYPE_CHECKING:
    from spn.report.contents import CameraSheet

MOST_EXHIBITS, MOST_THUMBNAILS, MOST_CAMERAS = 20, 120, 10
_ORDER = (
    "match",
    "tampered",
    "different",
    "reframed",
    "grouped",
    "inconclusive",
    "ungrouped",
    "no_match",
    "authentic",
    "used",
    "left_out",
    "side_A",
    "side_B",
    "error",
)


def most_pictured(kind: str) -> int:
    return MOST_THUMBNAILS if kind == "cluster" else MOST_EXHIBITS


def standing(summary: Row) -> str:
    """An input's verdict, or `error`, `grouped` or `ungrouped` if it has none."""
    if "error" in summary:
        return "error"
    return summary.get("verdict") or ("ungrouped" if summary["group"] is None else "grouped")


def by_interest(summaries: list[Row]) -> list[Row]:
    """Sort the rows so that matches and alterations come first.

    Among inconclusive photos, those with a doubtful region lead, and then the nearest misses.
    """

    def rank(summary: Row) -> tuple[int, bool, float]:
        kind = standing(summary)
        detail = {"grouped": "group", "inconclusive": "false_alarm"}.get(kind, "")
        return _ORDER.index(kind), not summary.get("doubtful"), summary.get(detail, 0)

    return sorted(summaries, key=rank)


def pictured(kind: str, summaries: list[Row]) -> list[Row]:
    """The rows that get pictures. Cameras and groups take turns, so that each is shown."""
    seen: Counter[object] = Counter()

    def turn(summary: Row) -> tuple[int, int]:
        pile = standing(summary), summary.get("camera"), summary.get("group")
        seen[pile] += 1
        return _ORDER.index(pile[0]), seen[pile]

    readable = [summary for summary in by_interest(summaries) if "error" not in summary]
    return sorted(readable, key=turn)[: most_pictured(kind)]


def described(cameras: Sequence["CameraSheet"], summaries: list[Row]) -> list["CameraSheet"]:
    """The cameras that get a section: all of them if there are few, or else those that matched."""
    matched = {summary.get("camera") for summary in summaries}
    return [each for each in cameras if len(cameras) <= MOST_CAMERAS or each.name in matched]
