"""What `identify`, `localize`, `cluster` and `verify` share: their options, and showing a batch."""

import inspect
import json
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spn.cli.output import (
    FAILED,
    INCONCLUSIVE,
    TAMPERED,
    AsJson,
    complain,
    count_passed_over,
    progress_bars,
    show_table,
)
from spn.cli.reporting import REPORT_OPTIONS, announce, declare, report_options
from spn.errors import InputError
from spn.report.selection import standing
from spn.report.text import Row, printable

if TYPE_CHECKING:
    from spn.batch.run import BatchRun

Columns = Mapping[str, Callable[[Row], object]]
Question = Callable[..., "BatchRun"]


def _shared_options(
    *,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a CSV row for each input.")] = False,
    results: Annotated[
        Path | None, typer.Option(help="Stream the rows into this .csv or .jsonl file.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the batch in the --results file.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Declare the shared options by this signature. All but the first two go to `BatchRun`."""


def analysis(
    columns: Columns, *, without: Collection[str] = (), signals_tampering: bool = False
) -> Callable[[Question], Callable[..., None]]:
    """Turn a function that returns a batch into a command that runs it, with the shared options.

    Args:
        columns: The table's columns between the file and the reason. Each is a function of a row.
        without: Shared options that the command lacks.
        signals_tampering: Whether verdicts show in the exit status.
    """
    shared = inspect.signature(_shared_options).parameters
    shared_names = [name for name in shared if name not in without]

    def as_command(question: Question) -> Callable[..., None]:
        own = inspect.signature(question).parameters

        def command(as_json: bool, as_csv: bool, **options: Any) -> None:
            batch = question(**{name: options.pop(name) for name in own})
            paperwork = report_options(**{name: options.pop(name) for name in REPORT_OPTIONS})
            batch = replace(batch, **options, **vars(paperwork))
            tally = _show(batch, columns, as_json=as_json, as_csv=as_csv)
            if tally["error"]:
                raise typer.Exit(FAILED)
            if signals_tampering and (tally["tampered"] or tally["different"]):
                raise typer.Exit(TAMPERED)
            if signals_tampering and (tally["inconclusive"] or tally["reframed"]):
                raise typer.Exit(INCONCLUSIVE)

        kept = (shared[name] for name in shared_names)
        return declare(command, question, [*own.values(), *kept, *REPORT_OPTIONS.values()])

    return as_command


def _show(batch: "BatchRun", columns: Columns, *, as_json: bool, as_csv: bool) -> Counter[str]:
    """Run a batch and print it. Returns how many inputs got each verdict."""
    from spn.batch.formats import Csv, flat

    if as_json and as_csv:
        raise InputError("pass --json or --csv, not both; --results FILE can write the other")
    csv, tally = Csv(batch.job), Counter[str]()
    table: list[tuple[object, ...]] = []
    with ExitStack() as stack:
        # The table is also shown after an interruption or a failed report, so no result is lost.
        stack.callback(show_table, ("File", *columns, "Why"), table)
        progress = stack.enter_context(progress_bars())
        for row in stack.enter_context(closing(batch.stream(progress, count_passed_over))):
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
    if batch.results:
        counts = ", ".join(f"{count} {kind}" for kind, count in tally.most_common())
        print(printable(f"Results: {batch.results} ({counts})"), file=sys.stderr)
    if batch.report:
        announce(batch.report)
    return tally
