"""Writing a batch's results as JSON lines or as CSV."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path

from spn.batch.job import Job
from spn.errors import InputError
from spn.report.text import Row, printable
from spn.spreadsheets import defused
from spn.storage import beginning

FORMAT_VERSION = 2
# A spreadsheet that saved the rows may have added a byte-order mark or quotes.
RESULTS = beginning("a results file", rb'(\xef\xbb\xbf)?"?file"?[,;]"?sha256|\{"file": ')


def flat(job: Job, row: Row) -> Row:
    """A row without nested values: `file`, and either `error` or `sha256` and the job's columns."""
    if "error" in row:
        return row
    return {"file": row["file"], "sha256": row["sha256"], **job.summary(row)}


class JsonLines:
    """Writes each whole row as one line of JSON, in ASCII."""

    header = ""

    def line(self, row: Row) -> str:
        return json.dumps(row | {"format": FORMAT_VERSION}) + "\n"


class Csv:
    """Writes each `flat` row as one line, escaped so that a spreadsheet never runs a formula."""

    def __init__(self, job: Job) -> None:
        self._job, self._columns = job, ("file", "sha256", *job.columns, "error", "format")
        self.header = ",".join(self._columns) + "\n"

    def line(self, row: Row) -> str:
        cells = flat(self._job, row) | {"format": FORMAT_VERSION}
        return _csv_line(_as_text(cells.get(column)) for column in self._columns)


def format_of(path: Path, job: Job) -> JsonLines | Csv:
    """The format that a results file's name asks for."""
    if path.suffix.lower() == ".csv":
        return Csv(job)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return JsonLines()
    raise InputError(f"the name of the results file {path} must end in .csv or .jsonl")


def _as_text(cell: object) -> object:
    return defused(printable(cell)) if isinstance(cell, str) else cell


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
    return line.getvalue()
