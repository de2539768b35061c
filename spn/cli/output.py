"""What every command shares: rows, tables, progress bars and the exit status."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spn.errors import SpnError
from spn.report.text import Row, printable

if TYPE_CHECKING:
    from spn.media.files import PassedOver

TAMPERED, FAILED, INCONCLUSIVE = 1, 2, 3

Paths = Annotated[list[Path], typer.Argument(help="Files, or folders of them.", readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object for each input.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output file.")]


def complain(error: object) -> None:
    print(f"error: {printable(error)}", file=sys.stderr)


def count_passed_over(entries: Sequence["PassedOver"]) -> None:
    if entries:
        reasons = Counter(entry.reason for entry in entries).most_common()
        counts = "; ".join(f"{reason} ({count})" for reason, count in reasons)
        noun = "file" if len(entries) == 1 else "files"
        print(f"Passed over {len(entries)} {noun}: {counts}", file=sys.stderr)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    if table.rows:
        # A pipe has no width, and a folded file name could not be searched for.
        width = None if sys.stdout.isatty() else 10_000
        Console(markup=False, emoji=False, width=width).print(table)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `show(stage, done, total)`, which draws on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # On a terminal, rows are redirected so that they appear above the bars. Piped rows are not.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bars:
        stages = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, visible=False)
            bars.update(stages[stage], completed=done, total=total, visible=max(done, 1) < total)

        yield show


class FileLoop:
    """The loop of `enroll`, `sign` and `info`. A file that fails is reported; the rest go on."""

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        as_json: bool,
        also_read: Sequence[object] = (),
        videos: bool = False,
        suffixes: Collection[str] = (),
    ) -> None:
        from spn.batch.inputs import Inputs

        self.inputs = inputs = Inputs(paths, videos=videos, also_read=also_read, suffixes=suffixes)
        self.as_json = as_json
        self.failures: list[Row] = []
        self.files, self.protect, self.destinations = (
            inputs.files,
            inputs.protect,
            inputs.destinations,
        )
        count_passed_over(inputs.passed_over)
        for row in inputs.failures:
            self._fail(row["file"], row["error"])

    def run(self, analyse: Callable[[Path], Row], activity: str) -> Iterator[Row]:
        """Yield `file` and the fields from `analyse`, printing each row at once under `--json`."""
        with progress_bars() as show:
            for done, file in enumerate(self.files):
                show(activity, done, len(self.files))
                try:
                    row = {"file": str(file), **analyse(file)}
                except SpnError as error:
                    self._fail(file, error)
                    continue
                if self.as_json:
                    print(json.dumps(row), flush=True)
                yield row

    def finish(self) -> None:
        """Exit with 0, or with 2 if any input failed."""
        raise typer.Exit(FAILED if self.failures else 0)

    def _fail(self, file: object, error: object) -> None:
        self.failures.append(row := {"file": str(file), "error": str(error)})
        complain(error)
        if self.as_json:
            print(json.dumps(row), flush=True)
