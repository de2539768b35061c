"""What `identify`, `localize`, `cluster` and `verify` share: their options, and showing a batch."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spn.cli.output import FAILED, INCONCLUSIVE, TAMPERED, complain, progress_bars, show_table
from spn.errors import InputError
from spn.report.selection import standing
from spn.report.text import Row, printable

if TYPE_CHECKING:
    from spn.batch.run import BatchRun

AsCsv = Annotated[bool, typer.Option("--csv", help="Print one CSV row for each input.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", help="Write a self-contained HTML report to this file.")
]
Note = Annotated[str, typer.Option(help="Text for the top of the report, such as a case number.")]
HidePhotos = Annotated[
    bool, typer.Option("--hide-photos", help="Keep the photos' content out of the report.")
]
Results = Annotated[
    Path | None, typer.Option(help="Stream the rows into this .csv or .jsonl file.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the batch in the --results file.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]

Columns = Mapping[str, Callable[[Row], object]]


def show_batch(batch: "BatchRun", columns: Columns, *, as_json: bool, as_csv: bool) -> Counter[str]:
    """Run a batch and print it. Returns how many inputs got each verdict, or else exits with 2.

    Args:
        columns: Those of the table between the file and the reason, each from a job's summary.
    """
    from spn.batch.formats import Csv, flat

    if as_json and as_csv:
        raise InputError("pass --json or --csv, not both; --results FILE can write the other")
    csv, table, tally = Csv(batch.job), [], Counter[str]()
    with progress_bars() as progress, closing(batch.stream(progress)) as rows:
        for row in rows:
            summary = flat(batch.job, row)
            if "error" in row:
                complain(row["error"])
            if as_json:
                print(json.dumps(row), flush=True)
            elif as_csv:
                print(csv.header * (not tally) + csv.line(row), end="", flush=True)
            elif not batch.results and "error" not in row:
                cells = (cell(summary) for cell in columns.values())
                table.append((row["file"], *cells, row["reason"]))
            tally[standing(summary)] += 1
    show_table(("File", *columns, "Why"), table)
    if batch.results:
        counts = ", ".join(f"{count} {kind}" for kind, count in tally.most_common())
        print(printable(f"Results: {batch.results} ({counts})"), file=sys.stderr)
    if batch.report:
        print(printable(f"Report: {batch.report}"), file=sys.stderr)
    if tally["error"]:
        raise typer.Exit(FAILED)
    return tally


def exit_by_tampering(tally: Counter[str]) -> None:
    raise typer.Exit(TAMPERED if tally["tampered"] else INCONCLUSIVE * bool(tally["inconclusive"]))
