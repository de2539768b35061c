"""What a report says about the run behind it."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from spn.batch.inputs import Inputs
from spn.batch.job import Job
from spn.errors import SpnError
from spn.media.formats import PHOTO_SUFFIXES
from spn.media.video import VIDEO_SUFFIXES
from spn.report.text import Row
from spn.storage import file_digest

if TYPE_CHECKING:
    from spn.batch.run import BatchRun


def command_line(batch: "BatchRun", job: Job, inputs: Inputs) -> list[str]:
    """The words that run this batch, also when it was started from Python."""
    # A name that starts with a dash would be taken for an option.
    paths = [f"./{p}" if str(p).startswith("-") else str(p) for p in inputs.paths]
    words = ["spn", job.command, *paths, *job.arguments()]
    for option in "output", "results", "resume", "scheduler", "report", "hide_photos":
        if value := getattr(batch, option):
            words += [f"--{option.replace('_', '-')}"] + [str(value)] * (value is not True)
    return words


def remarks_on(batch: "BatchRun", resumed: int) -> list[str]:
    """How the batch was run, where that is not the plain way."""
    remarks = []
    if resumed:
        remarks.append(f"{resumed} of the results come from an earlier run with these settings.")
    if batch.scheduler:
        remarks.append(
            "The files were analysed by Dask workers, with the same release and settings."
        )
    return remarks


def with_digest(summary: Row) -> Row:
    """A damaged photo is evidence too. Other files are not hashed, since one may be a key."""
    file = Path(summary["file"])
    with suppress(SpnError, OSError):
        if (
            "error" in summary
            and file.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES
            and file.is_file()
        ):
            return summary | {"sha256": file_digest(file)}
    return summary
