"""`spn cluster`."""

from typing import Annotated

import typer

from spn.cli.analysis import AsCsv, Columns, HidePhotos, Note, ReportFile, Results, show_batch
from spn.cli.output import AsJson, Force, Paths

COLUMNS: Columns = {
    "Group": lambda row: "-" if row["group"] is None else row["group"],
    "Score": lambda row: f"{row['score']:.1f}",
}


def cluster(
    paths: Paths,
    extractor: Annotated[
        str, typer.Option(help="universal, wavelet, or a weights file.")
    ] = "universal",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    results: Results = None,
    report: ReportFile = None,
    note: Note = "",
    hide_photos: HidePhotos = False,
    force: Force = False,
) -> None:
    """Group photos by the camera that took them, with no camera at hand."""
    from spn.batch.cluster import ClusterJob
    from spn.batch.run import BatchRun

    batch = BatchRun(
        ClusterJob(extractor),
        paths,
        report=report,
        note=note,
        hide_photos=hide_photos,
        results=results,
        force=force,
    )
    show_batch(batch, COLUMNS, as_json=as_json, as_csv=as_csv)
