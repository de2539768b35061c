"""What a report records about how it was made: the command, the remarks and the digests."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from spn.errors import SpnError
from spn.media.formats import PHOTO_SUFFIXES, is_photo, read_head
from spn.media.images import read_metadata
from spn.media.metadata import Metadata
from spn.media.video import is_video
from spn.report.text import Row
from spn.storage import file_digest


def command_line(
    command: str, paths: Iterable[Path], arguments: Iterable[str], options: Mapping[str, object]
) -> list[str]:
    """The words of the `spn` command that repeats a run, even one started from Python."""
    # A name that starts with a dash would be taken for an option.
    words = ["spn", command, *(f"./{p}" if str(p).startswith("-") else str(p) for p in paths)]
    words += arguments
    for option, value in options.items():
        if value:
            words += [f"--{option.replace('_', '-')}"] + [str(value)] * (value is not True)
    return words


def remarks_on(resumed: int, scheduler: str | None) -> list[str]:
    """Sentences for the report, if the batch was resumed or ran on Dask."""
    remarks = []
    if resumed:
        remarks.append(f"{resumed} of the results come from an earlier run with these settings.")
    if scheduler:
        remarks.append(
            "The files were analysed by Dask workers, with the same release and settings."
        )
    return remarks


def metadata_by_file(files: Iterable[object]) -> dict[str, Metadata]:
    """The metadata of each photo. Clips, and files that cannot be read, are left out."""
    found = {}
    for file in map(str, files):
        with suppress(SpnError):
            found[file] = read_metadata(file)
    return found


def with_digest(summary: Row) -> Row:
    """Add the SHA-256 to the row of a photo or clip that failed, since it is evidence too.

    Other files that failed are not hashed, since one of them might be a secret key.
    """
    file = Path(summary["file"])
    with suppress(SpnError, OSError):
        if (
            "error" in summary
            and file.is_file()
            and (
                file.suffix.lower() in PHOTO_SUFFIXES or is_photo(read_head(file)) or is_video(file)
            )
        ):
            return summary | {"sha256": file_digest(file)}
    return summary
