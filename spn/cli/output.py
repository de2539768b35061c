"""What every command shares: going through a batch, rows, tables and the exit status."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from spn.errors import OutputError, SpnError

TAMPERED, FAILED, INCONCLUSIVE = 1, 2, 3

Row = dict[str, Any]
Paths = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.", readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object for each input.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output file.")]


def printable(text: object) -> str:
    """A file name may hold escape codes, which must not reach the terminal as such."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def complain(error: object) -> None:
    print(f"error: {printable(error)}", file=sys.stderr)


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


def boxes(row: Row) -> str:
    return (
        "; ".join("x {left}-{right} y {top}-{bottom}".format(**box) for box in row["regions"])
        or "-"
    )


def tampering_status(rows: Iterable[Row]) -> int:
    verdicts = {row["verdict"] for row in rows}
    return TAMPERED if "tampered" in verdicts else INCONCLUSIVE * ("inconclusive" in verdicts)


def relative_name(file: Path, paths: Sequence[Path]) -> Path:
    """A photo's place below the folder that was named, or else its name."""
    return next(
        (file.relative_to(p) for p in reversed(file.parents) if p in paths), Path(file.name)
    )


class Batch:
    """The photos at or below some paths. One that fails is reported, and the rest go on."""

    def __init__(
        self, paths: Sequence[Path], *, as_json: bool, also_read: Sequence[object] = ()
    ) -> None:
        from spn.media.files import list_photos

        self.paths, self.as_json, self.failed = paths, as_json, False
        self._also_read = [str(entry) for entry in also_read if entry]
        self.files: list[Path] = []
        for path in paths:
            try:
                self.files += list_photos([path])
            except SpnError as error:
                self._fail(path, error)

    def protect(self, output: Path) -> None:
        """Evidence, keys and models are read-only, even under `--force`."""
        inputs = filter(os.path.exists, [*map(str, self.files), *self._also_read])
        if output.exists() and any(map(output.samefile, inputs)):
            raise OutputError(f"{output} is one of the inputs, so it will not be replaced")

    def destinations(self, output: Path | None, suffix: str) -> Callable[[Path], Path | None]:
        """One named photo goes to the file `output`; others to a folder that mirrors theirs."""
        if output is None:
            return lambda _: None
        if len(self.paths) == 1 and not self.paths[0].is_dir() and not output.is_dir():
            self.protect(output)
            return lambda _: output
        if output.is_file():
            raise OutputError(f"{output} is a file, but several photos need a folder")
        owners: dict[Path, Path] = {}

        def destination(file: Path) -> Path:
            target = output / f"{relative_name(file, self.paths)}{suffix}"
            if owners.setdefault(target, file) != file:
                raise OutputError(f"{file} and {owners[target]} would both be written to {target}")
            return target

        return destination

    def run(self, analyse: Callable[[Path], Row], activity: str) -> Iterator[Row]:
        """Yield `file` and the fields from `analyse`, printing each row at once under `--json`."""
        for file in self._with_progress(activity):
            try:
                row = {"file": str(file), **analyse(file)}
            except SpnError as error:
                self._fail(file, error)
                continue
            if self.as_json:
                print(json.dumps(row), flush=True)
            yield row

    def finish(self, status: int = 0) -> None:
        """Exit with `status`, or with 2 if any input failed."""
        raise typer.Exit(FAILED if self.failed else status)

    def _fail(self, file: Path, error: SpnError) -> None:
        self.failed = True
        complain(error)
        if self.as_json:
            print(json.dumps({"file": str(file), "error": str(error)}), flush=True)

    def _with_progress(self, activity: str) -> Iterator[Path]:
        if len(self.files) < 2 or not sys.stderr.isatty():
            yield from self.files
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(self.files, description=activity)
