"""`spn identify`."""

from pathlib import Path
from typing import Annotated, Literal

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
    show_batch,
)
from spn.cli.output import AsJson, Force, Paths

SearchOption = Annotated[
    Literal["auto", "none", "full"],
    typer.Option(
        help="none: the stored grid. auto: turns and digital zoom, then crop and scale if sizes "
        "differ. full: always all of them."
    ),
]
COLUMNS: Columns = {
    "Verdict": lambda row: row["verdict"],
    "Camera": lambda row: row["camera"] or "-",
    "PCE": lambda row: f"{row['pce']:.1f}",
    "False alarm": lambda row: (
        f"{row['false_alarm']:.1g}" if row["false_alarm"] > 1e-30 else "<1e-30"
    ),
}


def identify(
    paths: Paths,
    camera: Annotated[
        list[Path], typer.Option(help="A camera file or a folder of them; repeatable.")
    ],
    search: SearchOption = "auto",
    false_alarm_rate: Annotated[
        float | None,
        typer.Option(help="Accepted chance of a false match per file. Default: 1e-8."),
    ] = None,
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
    """Tell which enrolled camera took each photo or video."""
    from spn.batch.identify import IdentifyJob
    from spn.batch.run import BatchRun

    rate = IdentifyJob.false_alarm_rate if false_alarm_rate is None else false_alarm_rate
    batch = BatchRun(
        IdentifyJob(camera, search, rate),
        paths,
        report=report,
        note=note,
        hide_photos=hide_photos,
        results=results,
        resume=resume,
        scheduler=scheduler,
        force=force,
    )
    show_batch(batch, COLUMNS, as_json=as_json, as_csv=as_csv)
