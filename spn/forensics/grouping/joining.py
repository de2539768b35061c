"""The second stage of clustering: adding resized, cropped and warped photos to the groups.

Each group is enrolled as a camera, and the photos that are left over are identified against those
cameras. A group that others may join is called a host.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from spn.errors import InputError
from spn.forensics.cameras.camera import SUFFIX, Camera
from spn.forensics.decision import Decision, Obstacle, conclude, decide
from spn.forensics.grouping.enrolling import enrolled
from spn.forensics.grouping.entries import Entry, Group
from spn.forensics.identifying.fingerprint_probe import FingerprintProbe
from spn.forensics.identifying.inquiry import Inquiry
from spn.forensics.identifying.photo_probe import PhotoProbe
from spn.forensics.policy import POLICY
from spn.media.images import read_photo
from spn.prnu.fingerprint import Extractor

REFERENCES = 12  # Photos enrolled for each group. The clearest ones hold most of its evidence.
# If a group's fingerprint matches no host, this many of its photos are tried one by one.
PHOTOS_TRIED = 2
# A search for crops, zoom and tilt costs as much, for one photo and camera, as several photos do in
# the first stage. So a run gets only a budget of such searches.
PHOTOS_PER_SEARCH, LEAST_SEARCHES = 4, 16

NOT_SEARCHED = Obstacle(
    "not_searched",
    "No group's pattern was found in its whole frame; crops, zoom and tilt were not searched.",
)
NOT_ENROLLED = Obstacle(
    "not_searched", "No pattern was found, but a group gave no fingerprint to test it against."
)


class Answer(NamedTuple):
    """The group that a probe joins, if any, with the decision and the score behind it."""

    host: Group | None
    decision: Decision
    score: float


def join(groups: Sequence[Group], loose: Sequence[Entry], extractor: Extractor) -> list[Group]:
    """Add `loose` photos, and groups of smaller copies, to the groups whose camera took them.

    Returns:
        The groups that were not absorbed by another.
    """
    groups = sorted(groups, key=lambda group: -group.pixels)
    copies = [group for group in groups if any(_may_be_copies(group, host) for host in groups)]
    if not groups or not (loose or copies):
        return groups
    questions = len(loose) + len(copies) * (1 + PHOTOS_TRIED)
    rate = min(POLICY.match_rate, POLICY.link_rate / questions)
    photos = len(loose) + sum(len(group.core) for group in groups)
    searches = max(photos // PHOTOS_PER_SEARCH, LEAST_SEARCHES)
    left: list[Group] = []
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        hosts = _Hosts(extractor, Path(folder), rate, searches)
        for group in groups:
            if not hosts.take_group(group, [host for host in left if _may_be_copies(group, host)]):
                left.append(group)
        # A size that no group has is the likeliest sign of a crop, so those are searched first.
        sizes = {group.core[0].size for group in left}
        for entry in sorted(loose, key=lambda entry: entry.size in sizes):
            hosts.take_photo(entry, left)
        hosts.close()
    return left


def _may_be_copies(group: Group, host: Group) -> bool:
    """Whether `group` may hold shrunk copies of photos from the camera of `host`.

    Its photos must be smaller, and must not all be unedited originals of another model.
    """
    models = {entry.metadata.model for entry in host.core}
    return group.pixels < host.pixels and any(
        not entry.metadata.is_original or entry.metadata.model in models for entry in group.core
    )


class _Hosts:
    """Tests photos against the groups' cameras, which are enrolled on demand and kept on disk.

    Args:
        rate: The accepted false-alarm probability of each test.
        wide: The budget of searches for crops, zoom and tilt.
    """

    def __init__(self, extractor: Extractor, folder: Path, rate: float, wide: int) -> None:
        self._extractor, self._folder, self._rate = extractor, folder, rate
        self._wide_searches = wide
        self._cameras: dict[Group, Camera | None] = {}

    def close(self) -> None:
        self._cameras.clear()  # Windows will not remove a file that is still mapped.

    def take_photo(self, entry: Entry, hosts: Sequence[Group]) -> None:
        """Add a photo to the host that it matches, if any, and record the decision on it."""
        answer = self._ask_photo(entry, hosts, may_widen=not entry.is_barred)
        if answer and (answer.host or not entry.is_barred):
            entry.decision, entry.score = answer.decision, answer.score
            if answer.host:
                answer.host.joined.append(entry)

    def take_group(self, group: Group, hosts: Sequence[Group]) -> bool:
        """Merge a group into the host that it matches, and return whether there was one.

        Its fingerprint is tried first, since that pools the evidence of all its photos. Then single
        photos are, since a copy of a host's reference can only be recognised on its own.
        """
        answer = None
        if hosts and (own := self._camera(group)):
            answer = self._ask(partial(FingerprintProbe, own), hosts)
        for place, entry in enumerate(group.core[:PHOTOS_TRIED]):
            if hosts and not (answer and (answer.host or answer.decision.code == "shared_pattern")):
                answer = self._ask_photo(entry, hosts, may_widen=place == 0)
        if not (answer and answer.host):
            return False
        for entry in group.core:
            reason = f"{entry.decision.reason} That group is part of {answer.host.name}."
            entry.decision = entry.decision._replace(reason=reason)
        answer.host.joined += group.core
        return True

    def _ask_photo(self, entry: Entry, hosts: Sequence[Group], *, may_widen: bool) -> Answer | None:
        try:
            photo = read_photo(entry.image)
            if photo.sha256 != entry.sha256:
                raise InputError(f"{entry.label} changed while it was being clustered")
        except InputError as error:
            entry.error = str(error)
            return None
        return self._ask(partial(PhotoProbe, photo), hosts, may_widen=may_widen)

    def _ask(
        self,
        probe_for: Callable[[Inquiry], PhotoProbe | FingerprintProbe],
        hosts: Sequence[Group],
        *,
        may_widen: bool = False,
    ) -> Answer | None:
        """Search the whole frame, and go on to the full search if `may_widen` and budget allow."""
        groups = {camera: host for host in hosts if (camera := self._camera(host))}
        if not (cameras := list(groups)):
            return None
        probe = probe_for(inquiry := Inquiry(cameras, "auto", self._rate, None))
        probe.search_whole_frame()
        unfinished: Obstacle | None = NOT_SEARCHED
        if may_widen and inquiry.unplaced == cameras and self._wide_searches > 0:
            self._wide_searches -= len(cameras)
            # The full search repeats the looks above, and counts them in the same way. So starting
            # a new inquiry does not raise the false-alarm rate.
            probe.inquiry = inquiry = Inquiry(cameras, "auto", self._rate, None)
            probe.search()
            unfinished = None if len(cameras) == len(hosts) else NOT_ENROLLED

        def judged(camera: Camera) -> Decision:
            is_trace = inquiry.is_trace(inquiry.best.get(camera))
            obstacle = None if is_trace else unfinished or probe.obstacle(camera)
            return decide(inquiry.evidence(camera, obstacle), self._rate)

        cameras = sorted(cameras, key=lambda camera: inquiry.evidence(camera).false_alarm)
        name, decision = conclude([(camera.name, judged(camera)) for camera in cameras])
        best = next((camera for camera in cameras if camera.name == name), cameras[0])
        score = float(inquiry.best[best].alignment.score) if best in inquiry.best else 0.0
        return Answer(groups[best] if name else None, decision, score)

    def _camera(self, group: Group) -> Camera | None:
        """The group's camera, or None if its photos give no fingerprint."""
        if group not in self._cameras:
            path = self._folder / f"{len(self._cameras)}{SUFFIX}"
            try:
                enrolled(group, self._extractor, REFERENCES, group.name).save(path)
                self._cameras[group] = Camera.load(path)
            except InputError:
                self._cameras[group] = None
        return self._cameras[group]
