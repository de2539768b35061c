"""Turning values into text, for terminals, spreadsheets and pages alike."""

from collections.abc import Iterable, Mapping
from typing import Any

Row = dict[str, Any]


def printable(text: object) -> str:
    """A file name may hold escape codes, or marks that reverse text. They are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def boxes(regions: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join("x {left}-{right} y {top}-{bottom}".format(**box) for box in regions)


def odds(chance: float) -> str:
    """For readers who do not know 1e-8. No model of wrong cameras bears out smaller chances."""
    if chance < 1e-12:
        return "under 1 in a trillion"
    return "high" if chance > 0.2 else f"1 in {float(f'{1 / chance:.2g}'):,.0f}"
