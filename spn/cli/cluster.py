"""`spn cluster`."""

from pathlib import Path
from typing import Annotated

import typer

import spn.batch
from spn.cli.analysis import Columns, analysis
from spn.cli.output import Paths

COLUMNS: Columns = {
    "Group": lambda row: "-" if row["group"] is None else row["group"],
    "Score": lambda row: f"{row['score']:.1f}",
}


@analysis(COLUMNS, without=("resume", "scheduler"))
def cluster(
    paths: Paths,
    extractor: Annotated[
        str, typer.Option(help="universal, spn_cnn, wavelet, or a weights file.")
    ] = "universal",
    enroll: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a camera file for each group into this folder."),
    ] = None,
) -> "spn.batch.BatchRun":
    """Group photos by the camera that took them, with no camera at hand."""
    return spn.batch.BatchRun(spn.batch.ClusterJob(extractor, enroll), paths)
