"""Tables for the terminal and for spreadsheets, in which names stay plain text."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from spn.spreadsheets import defused


@contextmanager
def csv_rows(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """Give a function that appends one row to a new CSV file."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)

        def write(row: Iterable[object]) -> None:
            writer.writerow(map(defused, row))

        write(columns)
        yield write


def show_table(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[object]], path: Path
) -> None:
    """Print a table, and save it as CSV."""
    table = Table(*(Column(name, overflow="fold") for name in columns), title=title)
    with csv_rows(path, columns) as write:
        for row in rows:
            write(row)
            table.add_row(
                *(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row)
            )
    # Output that is not a terminal gets a wide table, so that its cells are not folded.
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 250).print(table)
