"""`cluster` as a batch job."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spn.batch.job import Job, Outcome, Progress, Request
from spn.batch.sources import network_sources
from spn.errors import InputError, OutputError
from spn.forensics.cameras.camera import SUFFIX
from spn.forensics.extractors import DEFAULT_EXTRACTOR, load_extractor
from spn.forensics.grouping.clustering import Clustering, Member, cluster
from spn.media.images import read_photo
from spn.prnu.fingerprint import Extractor
from spn.report.contents import Exhibit, Source
from spn.report.pictures import GALLERY_SIDE, thumbnail
from spn.report.text import Row
from spn.storage import StrPath, check_writable, labelled, sole_writer


@dataclass(frozen=True)
class ClusterJob(Job):
    """The job of `spn cluster`: which photos came from one camera?

    Attributes:
        extractor: `"universal"`, `"spn_cnn"`, `"wavelet"`, or a weights file.
        enroll: A folder that gets the camera of each group, as `group-0.spn` and so on.

    Examples:
        >>> rows = BatchRun(ClusterJob(), ["unsorted/beta_0.jpg", "unsorted/beta_1.jpg"]).run()
        >>> [row["group"] for row in rows]
        [0, 0]
    """

    extractor: StrPath = DEFAULT_EXTRACTOR
    enroll: StrPath | None = None
    _cameras: dict[int, Row] = field(default_factory=dict, init=False, repr=False)
    _members: dict[str, Member] = field(default_factory=dict, init=False, repr=False)
    _found: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    command = "cluster"
    columns = ("group", "score", "code", "reason", "policy")
    divisible = False

    @functools.cached_property
    def _extractor(self) -> Extractor:
        return load_extractor(self.extractor)

    def load(self) -> list[Path]:
        return [Path(self.extractor)] if self._extractor.name != self.extractor else []

    def check_outputs(self, *, force: bool) -> list[Path]:
        """Check every file name that a group could get, since their number is not yet known."""
        if self.enroll is None:
            return []
        folder = Path(self.enroll)
        if folder.exists() and not folder.is_dir():
            raise OutputError(f"{folder} is a file, but the cameras need a folder")
        paths = sorted({self._camera_file(0), *folder.glob(f"group-[0-9]*{SUFFIX}")})
        for path in paths:
            check_writable(path, force=force, kind=labelled("camera"))
        return [folder, *paths]

    def analyse_together(
        self, files: Sequence[Path], progress: Progress | None, *, force: bool = False
    ) -> None:
        # A file that is named twice would otherwise be compared with itself.
        if distinct := list(dict.fromkeys(files)):
            found = cluster(distinct, extractor=self.extractor, progress=progress)
            self._members.update(zip(map(str, distinct), found.members, strict=True))
            self._found["score that joins photos"] = f"{found.threshold:.1f}"
            if self.enroll is not None:
                for group in sorted({group for group in found.groups if group is not None}):
                    self._cameras[group] = self._write_camera(found, group, force)

    def _camera_file(self, group: int) -> Path:
        return Path(self.enroll or "") / f"group-{group}{SUFFIX}"

    def _write_camera(self, found: Clustering, group: int, force: bool) -> Row:
        """Save one group's camera, and return the fields that its photos' rows get.

        If the group gives no fingerprint, its rows get the error and the other groups go on.
        """
        try:
            camera = found.camera(group)
        except InputError as error:
            return {"camera_file": None, "camera_error": str(error)}
        (path := self._camera_file(group)).parent.mkdir(parents=True, exist_ok=True)
        with sole_writer(path):
            camera.save(path, force=force)
        return {"camera_file": str(path)}

    def analyse(self, request: Request, progress: Progress | None) -> Outcome:
        member = self._members[str(request.file)]
        if member.error:
            raise InputError(member.error)
        row = {key: getattr(member, key) for key in ("sha256", *self.columns)}
        if member.group in self._cameras:
            row |= self._cameras[member.group]
        elif self.enroll is not None:
            row["camera_file"] = None
        if not request.illustrate:
            return Outcome(row)
        photo = read_photo(request.file, upright=True, at_least=GALLERY_SIDE)
        picture = thumbnail(photo.pixels, GALLERY_SIDE)
        return Outcome(
            row, exhibit=Exhibit(row, picture) if photo.sha256 == member.sha256 else None
        )

    def arguments(self) -> list[str]:
        enroll = [] if self.enroll is None else ["--enroll", str(self.enroll)]
        return ["--extractor", str(self.extractor), *enroll]

    def settings(self) -> dict[str, str]:
        return {"extractor": self._extractor.name, **self._found}

    @property
    def sources(self) -> list[Source]:
        return network_sources([self._extractor])
