"""The data from which a report is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spn.errors import InputError
from spn.media.files import PassedOver
from spn.media.metadata import Metadata
from spn.report.case import Case
from spn.report.text import Row
from spn.storage import StrPath, beginning, check_writable

if TYPE_CHECKING:
    from spn.forensics.cameras.camera import Finding
    from spn.forensics.identifying.comparison import Comparison
    from spn.report.match import MatchEvidence
    from spn.report.panels import Panels

REPORT = beginning("a report", rb'\s*<!doctype html>.*<meta name="spn-report-format"')


class Source(NamedTuple):
    """A camera, signature or model that answers depend on."""

    kind: str
    name: str
    sha256: str
    details: str = ""


class CameraSheet(NamedTuple):
    """What a report says about one camera. `devices` holds its references' metadata."""

    name: str
    shape: tuple[int, int]
    extractor: str
    grade: str
    quality: float
    uniqueness: str
    controls: Sequence[Row]
    notes: Sequence[str]
    findings: Sequence["Finding"]
    devices: Sequence[Metadata]


class Exhibit(NamedTuple):
    """What a report shows of one input. It is plain data, so that a worker can send it.

    Attributes:
        row: The input's result.
        picture: A small JPEG of the input.
        match: For `identify`, the data behind the charts of its best camera.
        panels: For `localize`, the pictures of its maps.
    """

    row: Row
    picture: bytes
    match: "MatchEvidence | None" = None
    panels: "Panels | None" = None


@dataclass(frozen=True)
class Paperwork:
    """The examiner's options for a report. The fields are those of `BatchRun`."""

    report: StrPath | None
    case: Case
    note: str
    hide_photos: bool
    force: bool

    def check(self) -> None:
        """Check the options and the path now, since the report is only written after all work."""
        if not self.report:
            if self.note or self.hide_photos or self.case != Case():
                raise InputError("--note, --hide-photos and the case's fields need --report")
            return
        # Also catches `--report *.jpg`, where the shell makes the first photo the report.
        if Path(self.report).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"the name of the report {self.report} must end in .html")
        check_writable(self.report, force=self.force, kind=REPORT)

    def options(self) -> dict[str, object]:
        """The options that are repeated in the command which the report prints."""
        return {"report": self.report, "hide_photos": self.hide_photos}


@dataclass(frozen=True)
class Report:
    """Everything on one page.

    Attributes:
        kind: The command, and the name of its template.
        summaries: One flat row for each input.
        exhibits: The pictures of some of the inputs, by file.
        command: The words of the command line.
        remarks: Sentences on how the batch was run, if it was resumed or ran on Dask.
        passed_over: The entries of the folders that were not read.
        cameras: The cameras that the inputs were tested against.
        metadata: The metadata of each input that is a photo, by file.
        comparison: The one result of `compare`.
    """

    kind: str
    summaries: list[Row]
    exhibits: dict[str, Exhibit]
    command: list[str]
    settings: dict[str, str]
    sources: list[Source]
    remarks: list[str]
    paperwork: Paperwork
    passed_over: Sequence[PassedOver] = ()
    cameras: Sequence[CameraSheet] = ()
    metadata: Mapping[str, Metadata] = field(default_factory=dict)
    comparison: "Comparison | None" = None

    @property
    def hide_photos(self) -> bool:
        return self.paperwork.hide_photos
