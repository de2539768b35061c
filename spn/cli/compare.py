"""`spn compare`."""

import functools
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spn.cli.output import FAILED, AsJson, complain, count_passed_over, printable, progress_bars
from spn.cli.reporting import announce, reporting
from spn.errors import SpnError
from spn.report.text import Row

if TYPE_CHECKING:
    from spn.report.contents import Paperwork

Side = Annotated[
    Path, typer.Argument(help="A photo, clip, camera, or folder of one source.", readable=False)
]
FIELDS = ("verdict", "code", "reason", "score", "false_alarm", "uniqueness", "pooled", "policy")


@reporting
def compare(
    a: Side,
    b: Side,
    extractor: Annotated[
        str | None, typer.Option(help="As for enroll, if neither side is a camera.")
    ] = None,
    as_json: AsJson = False,
    *,
    paperwork: "Paperwork",
) -> None:
    """Tell whether two sides share a sensor, with all of each side pooled."""
    import spn
    from spn.batch.inputs import Inputs, failure
    from spn.media.files import PassedOver

    sides = [Inputs([path], videos=True) for path in (a, b)]
    count_passed_over([entry for side in sides for entry in side.passed_over])
    errors: dict[Path, SpnError] = {}

    def leave_out(file: Path, error: SpnError) -> None:
        complain(error)
        errors[file] = error

    with progress_bars() as show:
        progress = functools.partial(show, "Comparing")
        found = spn.compare(a, b, extractor=extractor, progress=progress, on_error=leave_out)
    if as_json:
        row: Row = {"a": str(a), "b": str(b)} | {key: getattr(found, key) for key in FIELDS}
        row["objections"] = list(map(asdict, found.objections))
        row["errors"] = [failure(*each) for each in errors.items()]
        print(json.dumps(row))
    else:
        print(printable(f"{found.verdict} (score {found.score:.1f}). {found.reason}"))
    if paperwork.report:
        from spn.batch.camera_reports import report_comparison

        for side in sides:
            side.passed_over += [PassedOver(f, str(errors[f])) for f in side.files if f in errors]
            side.files = [file for file in side.files if file not in errors]
        report_comparison(paperwork, sides, found, ["--extractor", extractor] if extractor else [])
        announce(paperwork.report)
    if errors:
        raise typer.Exit(FAILED)
