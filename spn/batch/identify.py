"""`identify` as a batch job."""

import functools
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from spn.batch.inputs import as_paths
from spn.batch.job import Job, Outcome, Progress, Request
from spn.batch.sources import camera_sources
from spn.forensics.cameras.camera import SUFFIX, Camera
from spn.forensics.identifying.identification import FALSE_ALARM_RATE, check_question, examine
from spn.forensics.identifying.inquiry import Search
from spn.forensics.policy import POLICY
from spn.media.files import list_files
from spn.media.images import read_orientation
from spn.media.orientation import orient
from spn.report.cameras import sheet_of
from spn.report.contents import CameraSheet, Exhibit, Source
from spn.report.match import match_evidence
from spn.report.pictures import thumbnail
from spn.report.text import Row
from spn.storage import StrPath


@dataclass(frozen=True)
class IdentifyJob(Job):
    """The job of `spn identify`: which camera took each photo or clip?

    Attributes:
        cameras: Camera files, or folders of them.
        search: As for `spn.identify`.
        false_alarm_rate: The accepted chance of a false match for each file.

    Examples:
        >>> (row,) = BatchRun(IdentifyJob("cameras"), "questioned/alpha.jpg").run()
        >>> row["verdict"], row["camera"]
        ('match', 'alpha')
    """

    cameras: StrPath | Iterable[StrPath]
    search: Search = "auto"
    false_alarm_rate: float = FALSE_ALARM_RATE

    command = "identify"
    columns = (
        "verdict",
        "code",
        "camera",
        "uniqueness",
        "closest",
        "pce",
        "score",
        "false_alarm",
        "reason",
        "policy",
    )
    videos = True

    @functools.cached_property
    def _paths(self) -> list[Path]:
        return as_paths(self.cameras)

    @functools.cached_property
    def _cameras(self) -> dict[Path, Camera]:
        files = {file.resolve(): file for file in list_files(self._paths, {SUFFIX}, "camera files")}
        return {file: Camera.load(file) for file in files.values()}

    def load(self) -> list[Path]:
        check_question(list(self._cameras.values()), self.search, self.false_alarm_rate)
        return list(self._cameras)

    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        cameras = list(self._cameras.values())
        probe = examine(request.file, cameras, self.search, self.false_alarm_rate, progress)
        result = probe.identification()
        row = asdict(result)
        if not request.illustrate:
            return Outcome(row)
        best = result.candidates[0]
        camera = next(camera for camera in cameras if camera.name == best.camera)
        evidence = match_evidence(probe, camera, best, self.false_alarm_rate)
        seen = probe.pixels if result.clip else orient(probe.pixels, read_orientation(request.file))
        return Outcome(row, exhibit=Exhibit(row, thumbnail(seen), evidence))

    def summary(self, row: Row) -> Row:
        best = row["candidates"][0]
        return super().summary(best | row | {"closest": best["camera"]})

    def arguments(self) -> list[str]:
        cameras = [word for path in self._paths for word in ("--camera", str(path))]
        return [*cameras, "--search", self.search, "--false-alarm-rate", f"{self.false_alarm_rate}"]

    def settings(self) -> dict[str, str]:
        return {
            "search": self.search,
            "false-alarm rate": f"{self.false_alarm_rate}",
            "decision policy": f"version {POLICY.version}",
        }

    @functools.cached_property
    def sources(self) -> list[Source]:
        return camera_sources(self._cameras)

    def camera_sheets(self) -> list[CameraSheet]:
        return [sheet_of(camera) for camera in self._cameras.values()]

    def portable(self) -> Self:
        return replace(self, cameras=[file.absolute() for file in self._cameras])
