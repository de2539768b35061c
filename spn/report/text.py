"""Turning values into text, for terminals, spreadsheets and pages alike."""

from collections.abc import Iterable, Mapping
from typing import Any

Row = dict[str, Any]

# "Authentic" and "tampered" would be read as findings of fact, which no test here can make.
_WORDS = {
    "authentic": "No alteration found",
    "tampered": "Signs of alteration",
    "different": "Different picture",
    "no_match": "No match",
    "ungrouped": "No group",
    "left_out": "Left out",
    "side_A": "Side A",
    "side_B": "Side B",
    "error": "Not analysed",
}


def printable(text: object) -> str:
    """Spell out unprintable characters, such as terminal escape codes in a file name."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def in_words(verdict: str) -> str:
    """A verdict as a page or a picture states it."""
    return _WORDS.get(verdict, verdict.capitalize())


def boxes(regions: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join("x {left}-{right} y {top}-{bottom}".format(**box) for box in regions)


def odds(chance: float) -> str:
    """Write a probability as "1 in N". Below 1e-12 no model of wrong cameras can be trusted."""
    if chance < 1e-12:
        return "under 1 in a trillion"
    return "more than 1 in 5" if chance > 0.2 else f"1 in {float(f'{1 / chance:.2g}'):,.0f}"


def percent(share: float) -> str:
    """Write a share as a percentage that is never rounded to 0% or 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
