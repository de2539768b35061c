"""`spn localize`."""

from pathlib import Path
from typing import Annotated

import typer

from spn.cli.analysis import (
    AsCsv,
    Columns,
    HidePhotos,
    Note,
    ReportFile,
    Results,
    Resume,
    Scheduler,
    exit_by_tampering,
    show_batch,
)
from spn.cli.identify import SearchOption
from spn.cli.output import AsJson, Force, Paths

COLUMNS: Columns = {
    "Verdict": lambda row: row["verdict"],
    "Checked": lambda row: f"{row['checked']:.0%}",
    "Missing": lambda row: row["regions"] or "-",
}


def localize(
    paths: Paths,
    camera: Annotated[Path, typer.Option(help="The camera that took the photos.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Draw the map into this PNG, or a folder of them."),
    ] = None,
    search: SearchOption = "auto",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    results: Results = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
    report: ReportFile = None,
    note: Note = "",
    hide_photos: HidePhotos = False,
    force: Force = False,
) -> None:
    """Show where each photo lacks its camera's sensor pattern."""
    from spn.batch.localize import LocalizeJob
    from spn.batch.run import BatchRun

    batch = BatchRun(
        LocalizeJob(camera, search),
        paths,
        output=output,
        report=report,
        note=note,
        hide_photos=hide_photos,
        results=results,
        resume=resume,
        scheduler=scheduler,
        force=force,
    )
    exit_by_tampering(show_batch(batch, COLUMNS, as_json=as_json, as_csv=as_csv))
