"""`localize` as a batch job."""

import functools
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from spn.batch.inputs import as_paths
from spn.batch.job import Job, Outcome, Progress, Request
from spn.batch.sources import camera_sources
from spn.forensics.cameras.camera import Camera
from spn.forensics.extractors import MODELS
from spn.forensics.identifying.identification import FALSE_ALARM_RATE, check_question, examine
from spn.forensics.identifying.inquiry import Search
from spn.forensics.localizing.localization import localize_probe
from spn.forensics.policy import POLICY
from spn.media.images import read_orientation
from spn.report.cameras import sheet_of
from spn.report.contents import CameraSheet, Exhibit, Source
from spn.report.pictures import grey_png
from spn.report.text import Row, boxes
from spn.storage import StrPath, file_digest


@dataclass(frozen=True)
class LocalizeJob(Job):
    """The job of `spn localize`: where does each photo lack its camera's pattern?

    Attributes:
        camera: The file of the camera that took the photos.
        search: As for `spn.identify`.

    Examples:
        >>> (row,) = BatchRun(LocalizeJob("cameras/alpha.spn"), "edited/pasted.jpg").run()
        >>> row["verdict"]
        'tampered'
    """

    camera: StrPath
    search: Search = "auto"

    command = "localize"
    columns = (
        "verdict",
        "code",
        "camera",
        "checked",
        "altered",
        "regions",
        "doubtful",
        "reason",
        "policy",
    )
    drawing_suffix = ".map.png"
    probability_suffix = ".probability.png"

    @functools.cached_property
    def _camera(self) -> Camera:
        return Camera.load(self.camera)

    def load(self) -> list[Path]:
        files = as_paths([self.camera])
        check_question([self._camera], self.search, FALSE_ALARM_RATE)
        return files

    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        probe = examine(request.file, [self._camera], self.search, FALSE_ALARM_RATE, progress)
        result = localize_probe(probe, self._camera)
        row = {
            "sha256": result.sha256,
            "verdict": result.verdict,
            "code": result.code,
            "reason": result.reason,
            "camera": result.match.camera if result.match.verdict == "match" else None,
            "checked": result.checked,
            "smallest_edit": result.smallest_edit,
            "altered": float(result.mask.mean()),
            "regions": [asdict(region) for region in result.regions],
            "doubtful": [asdict(region) for region in result.doubtful],
            "match": asdict(result.match),
            "policy": result.policy,
        }
        probability = grey_png(result.probability) if request.with_probability else b""
        if not (request.draw or request.illustrate):
            return Outcome(row, probability=probability)
        from spn.report.overlay import overlay
        from spn.report.panels import panels

        drawing = overlay(probe.pixels, result) if request.draw else b""
        if not request.illustrate:
            return Outcome(row, drawing, probability=probability)
        pictures = panels(probe.pixels, result, read_orientation(request.file))
        return Outcome(row, drawing, Exhibit(row, pictures.photo, panels=pictures), probability)

    def summary(self, row: Row) -> Row:
        return super().summary(row) | {key: boxes(row[key]) for key in ("regions", "doubtful")}

    def arguments(self) -> list[str]:
        return ["--camera", str(self.camera), "--search", self.search]

    def settings(self) -> dict[str, str]:
        return {
            "search": self.search,
            "false-alarm rate in matching the camera": f"{FALSE_ALARM_RATE}",
            "decision policy": f"version {POLICY.version}",
        }

    @functools.cached_property
    def sources(self) -> list[Source]:
        localizer = MODELS / "localizer.safetensors"
        return [
            *camera_sources({Path(self.camera): self._camera}),
            Source("Localizer", localizer.name, file_digest(localizer), "Shipped"),
        ]

    def camera_sheets(self) -> list[CameraSheet]:
        return [sheet_of(self._camera)]

    def portable(self) -> Self:
        return replace(self, camera=Path(self.camera).absolute())
