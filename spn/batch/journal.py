"""A results file that survives being killed.

Each row is committed to an SQLite file beside the results before it is appended to them. That
file also holds the settings and the whole rows, which CSV does not, so on resuming the results are
written out from it again. A line that was cut short is thereby mended.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from spn.batch.formats import RESULTS, Csv, JsonLines, format_of
from spn.batch.job import Job
from spn.errors import FormatError, InputError, OutputError, SpnError
from spn.report.text import Row
from spn.storage import check_writable, file_digest

FORMAT_VERSION = 2
_TABLES = {"run": "identity", "rows": "number INTEGER PRIMARY KEY, row", "started": "file"}
_AFRESH = "to start afresh, pass --force without --resume"


def progress_file(results: Path) -> Path:
    return results.with_name(f"{results.name}.progress")


class Journal:
    """An open results file. Use `open_journal`."""

    def __init__(
        self, path: Path, file: BinaryIO, database: sqlite3.Connection, form: JsonLines | Csv
    ) -> None:
        self._path, self._file, self._database, self._form = path, file, database, form

    def rows(self) -> Iterator[Row]:
        """The rows recorded so far, oldest first."""
        with _explained(self._path):
            for (text,) in self._database.execute("SELECT row FROM rows ORDER BY number"):
                yield json.loads(text)

    def add(self, row: Row) -> None:
        with _explained(self._path):
            with self._database:
                self._database.execute("INSERT INTO rows (row) VALUES (?)", (json.dumps(row),))
            self._file.write(self._form.line(row).encode())
            self._file.flush()

    @contextmanager
    def working_on(self, file: Path) -> Iterator[int]:
        """Record that `file` is being analysed, and yield how many earlier runs died on it.

        The record is removed on the way out, so it only stays if the process dies.
        """
        name = (json.dumps(str(file)),)
        with _explained(self._path), self._database as database:
            deaths = database.execute("SELECT 1 FROM started WHERE file = ?", name).fetchall()
            database.execute("INSERT INTO started VALUES (?)", name)
        try:
            yield len(deaths)
        finally:
            with _explained(self._path), self._database as database:
                database.execute("DELETE FROM started WHERE file = ?", name)

    def restart(self, identity: dict[str, str]) -> None:
        """Forget all rows."""
        self._file.truncate(0)
        with self._database:
            self._database.execute("BEGIN")
            for table, columns in _TABLES.items():
                self._database.execute(f"DROP TABLE IF EXISTS {table}")
                self._database.execute(f"CREATE TABLE {table} ({columns})")
            self._database.execute("INSERT INTO run VALUES (?)", (json.dumps(identity),))
            self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._write_out()

    def resume(self, identity: dict[str, str]) -> None:
        """Keep the rows whose files are unchanged. Failures are dropped, to be tried again."""
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if not version and not self._path.stat().st_size:
            return self.restart(identity)
        if version != FORMAT_VERSION:
            raise FormatError(f"{self._path} has no progress that this release can read; {_AFRESH}")
        earlier = json.loads(self._database.execute("SELECT identity FROM run").fetchone()[0])
        if differing := [key for key in identity if identity[key] != earlier.get(key)]:
            raise InputError(
                f"{self._path} cannot be resumed, because this run differs in its "
                f"{' and '.join(differing)}; {_AFRESH}"
            )
        self._check_unedited()
        stale = [
            (number,)
            for number, row in self._database.execute("SELECT number, row FROM rows")
            if not _still_holds(json.loads(row))
        ]
        # The results are emptied first, so that they are a prefix of the database's rows even if
        # the process dies here.
        self._file.truncate(0)
        with self._database:
            self._database.executemany("DELETE FROM rows WHERE number = ?", stale)
        self._write_out()

    def _lines(self) -> Iterator[bytes]:
        yield self._form.header.encode()
        yield from (self._form.line(row).encode() for row in self.rows())

    def _write_out(self) -> None:
        self._file.seek(0)
        self._file.writelines(self._lines())
        self._file.flush()

    def _check_unedited(self) -> None:
        """Refuse to go on if someone has edited the results, which resuming would overwrite."""
        self._file.seek(0)
        # A power cut can leave zeros where the last lines were to go.
        intact = all(
            line.startswith(self._file.read(len(line)).rstrip(b"\0")) for line in self._lines()
        )
        if not intact or self._file.read(1):
            raise OutputError(
                f"{self._path} was edited; move it away, and resuming will rewrite it"
            )


@contextmanager
def open_journal(
    path: Path, job: Job, identity: dict[str, str], *, resume: bool, force: bool
) -> Iterator[Journal]:
    """Start or resume a results file, and keep other runs out of it."""
    form, progress = format_of(path, job), progress_file(path)
    # On resuming, the file is checked against the progress file and not by how it begins, since it
    # may have been cut off within its first line.
    check_writable(path, force=True, kind=None if resume else RESULTS)
    if not (resume or force) and (path.exists() or progress.exists()):
        advice = "--resume to continue that batch, or " * job.divisible
        taken = path if path.exists() else progress
        raise OutputError(f"{taken} already exists; pass {advice}--force to replace it")
    if resume and path.exists() and not progress.exists():
        raise InputError(f"{path} cannot be resumed without {progress.name}; {_AFRESH}")
    with ExitStack() as stack:
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            database = stack.enter_context(closing(sqlite3.connect(progress, timeout=0)))
            # The lock is then held until the connection closes or its process dies.
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            file = path.open("a+b")
            stack.callback(_explained(path)(file.close))  # On a full disk, closing fails too.
            journal = Journal(path, file, database, form)
            (journal.resume if resume else journal.restart)(identity)
        yield journal
    if not job.divisible:
        progress.unlink()


def _still_holds(row: Row) -> bool:
    """Whether a recorded row can be kept: it is no failure, and its file is unchanged or gone.

    Files are compared by digest, since another file can have the same size and time.
    """
    file = Path(row["file"])
    try:
        return "error" not in row and (
            not file.exists() or (file.is_file() and file_digest(file) == row["sha256"])
        )
    except (SpnError, OSError):
        return False


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn errors of the file system and of SQLite into errors for the user."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror}") from error
    except sqlite3.OperationalError as error:
        cause = "another run is using it" if error.sqlite_errorname == "SQLITE_BUSY" else error
        raise OutputError(f"{path} could not be written: {cause}") from error
    except sqlite3.DatabaseError as error:
        raise FormatError(f"{progress_file(path)} is damaged; delete it, and {_AFRESH}") from error
