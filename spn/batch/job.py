"""The interface between a batch and the command that it runs on each file."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from spn.batch.inputs import failure
from spn.errors import InputError, SpnError
from spn.forensics.inputs import Progress
from spn.report.contents import CameraSheet, Exhibit, Source
from spn.report.text import Row


class Request(NamedTuple):
    """One file to analyse.

    Attributes:
        name: Its path relative to the folder that the user named.
        draw: Whether the picture of `-o` is wanted.
        illustrate: Whether a report's pictures are wanted.
        with_probability: Whether the map of `--probability` is wanted.
    """

    file: Path
    name: Path
    draw: bool = False
    illustrate: bool = False
    with_probability: bool = False


class Outcome(NamedTuple):
    """A file's result row, and any pictures that its `Request` asked for."""

    row: Row
    drawing: bytes = b""
    exhibit: Exhibit | None = None
    probability: bytes = b""


@dataclass(frozen=True)
class Job(ABC):
    """One command with its options.

    A job's fields are only paths and options, so that it can be sent to a Dask worker. The worker
    loads the cameras or signatures itself.

    Attributes:
        command: The subcommand of `spn`, and the name of the report's template.
        columns: The fields of `summary`.
        videos: Whether folders are searched for videos too.
        drawing_suffix: Added to a photo's name by `-o`; empty if the job draws nothing.
        probability_suffix: The same for `--probability`.
        divisible: Whether each file's answer is independent of the others.
    """

    command: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    videos: ClassVar[bool] = False
    drawing_suffix: ClassVar[str] = ""
    probability_suffix: ClassVar[str] = ""
    divisible: ClassVar[bool] = True

    @abstractmethod
    def load(self) -> list[Path]:
        """Load and check the cameras, signatures or models, and return the files they came from."""

    @abstractmethod
    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        """Analyse one file. The row holds the result's fields; `attempt` adds `file`."""

    @abstractmethod
    def arguments(self) -> list[str]:
        """The command-line options that repeat this job, with the defaults spelled out."""

    @abstractmethod
    def settings(self) -> dict[str, str]:
        """The settings on which the answers depend, apart from `sources`. No paths or secrets."""

    @property
    @abstractmethod
    def sources(self) -> list[Source]:
        """The cameras, signatures and models that decide the answers."""

    def camera_sheets(self) -> list[CameraSheet]:
        """For a report, the cameras that files are tested against."""
        return []

    def portable(self) -> Self:
        """A copy for a worker, with absolute paths and nothing loaded."""
        raise InputError(f"{self.command} runs on one machine only")

    def check_outputs(self, *, force: bool) -> list[Path]:
        """Check the files that `analyse_together` may write, and name them."""
        return []

    def analyse_together(  # noqa: B027
        self, files: Sequence[Path], progress: Progress | None, *, force: bool = False
    ) -> None:
        """Look at all files together before any is analysed, if the job is not `divisible`."""

    def summary(self, row: Row) -> Row:
        """The `columns` of a result, each a number, a text or None."""
        return {column: row[column] for column in self.columns}

    def identity(self) -> dict[str, str]:
        """Values that are equal exactly when two jobs give the same answers.

        They hold digests and not paths, so resuming and workers can check them on any machine.
        """
        from importlib.metadata import version

        digests = json.dumps(sorted({source.sha256 for source in self.sources}))
        return {
            "command": self.command,
            "release": version("spn-forensics"),
            **self.settings(),
            "cameras, signatures or models": hashlib.sha256(digests.encode()).hexdigest(),
        }

    def attempt(self, request: Request, progress: Progress | None = None) -> Outcome:
        """Call `analyse`, and turn any failure into a row, so that one file never ends a batch."""
        try:
            outcome = self.analyse(request, progress)
        except SpnError as error:
            return Outcome(failure(request.file, error))
        except Exception as error:
            cause = f"{request.file} could not be analysed: {type(error).__name__}: {error}"
            return Outcome(failure(request.file, cause))
        # The row goes through JSON, so that a fresh one equals one that is read back on resuming.
        row = json.loads(json.dumps({"file": str(request.file), **outcome.row}))
        return outcome._replace(row=row)
