"""`cluster`: reading the photos, running the two stages, and assembling the result."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

import numpy as np

from spn.errors import InputError, SpnError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.controls import with_control
from spn.forensics.decision import Decision
from spn.forensics.extractors import load_extractor
from spn.forensics.grouping.enrolling import enrolled
from spn.forensics.grouping.entries import Entry, Group
from spn.forensics.grouping.joining import join
from spn.forensics.grouping.same_size import SameSize
from spn.forensics.inputs import (
    MIN_SIDE,
    Images,
    Progress,
    each_image,
    is_fleeting,
    too_small,
)
from spn.forensics.policy import POLICY
from spn.media.files import list_photos
from spn.media.images import Photo, read_photo
from spn.media.video import is_video
from spn.parallel import read_ahead
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.groups.linkage import LinkThreshold
from spn.scratch import Scratch
from spn.storage import StrPath

MOST_PHOTOS = 10_000
MOST_REFERENCES = 50  # The most photos enrolled for a group. More add time and little accuracy.
# Only a centre of this size is compared, since lens correction shifts it least.
WINDOW = (1792, 2304)


@dataclass(frozen=True)
class Member:
    """The group that `cluster` found for one input.

    Attributes:
        file: The path, or a label such as "array 3".
        sha256: The digest of the file or of the array's bytes, or None if it could not be read.
        group: The group's number, from 0 for the largest, or None if the photo joins none.
        reason: Why, in a sentence.
        score: Its score against the rest of its group, or else against the group or photo that
            came closest. It is about standard normal for a wrong camera.
        error: Why it could not be read, or None.
        code: The reason, as a stable word. Only `pattern_absent` says that the photo is from
            another camera than every group.
        policy: The version of the thresholds behind the answer.

    Examples:
        >>> (member,) = spn.cluster(["unsorted/alpha_0.jpg"]).members
        >>> member.group, member.code
        (None, 'too_little_evidence')
    """

    file: str
    sha256: str | None
    group: int | None
    reason: str
    score: float = 0.0
    error: str | None = None
    _: KW_ONLY
    code: str
    policy: int = POLICY.version


@dataclass(frozen=True, eq=False)
class Clustering:
    """The answer of `cluster` for a set of photos.

    Attributes:
        members: One for each input, in order.
        scores: The score of each pair, as (N, N) float32. It is 0 on the diagonal, and for pairs
            that were not compared.
        threshold: The score that two photos or groups of one size needed to be joined.
        extractor: The extractor's name.

    Examples:
        >>> result = spn.cluster(["unsorted/beta_0.jpg", "unsorted/beta_1.jpg"])
        >>> bool(result.scores[0, 1] > result.threshold)
        True
        >>> result.camera(0).name
        'group-0'
    """

    members: tuple[Member, ...]
    scores: np.ndarray = field(repr=False)
    threshold: float
    extractor: str
    _groups: tuple[Group, ...] = field(repr=False)
    _extractor: Extractor = field(repr=False)

    @property
    def groups(self) -> tuple[int | None, ...]:
        """The group of each input, in order. It is None for a photo that joins none."""
        return tuple(member.group for member in self.members)

    def camera(self, group: int) -> Camera:
        """Enroll one group as a camera. Its photos are read again.

        Args:
            group: The group's number.

        Returns:
            A camera named `group-N`. Groups that share part of its pattern are its controls.

        Raises:
            InputError: There is no such group, or its photos give no fingerprint.
        """
        if not 0 <= group < len(self._groups):
            raise InputError(f"there is no group {group}")
        camera = self._enrolled(own := self._groups[group])
        for other in own.controls:
            if other in self._groups:
                camera = with_control(camera, self._enrolled(other))
        return camera

    def _enrolled(self, group: Group) -> Camera:
        name = f"group-{self._groups.index(group)}"
        return enrolled(group, self._extractor, MOST_REFERENCES, name)


def cluster(
    images: Images,
    *,
    extractor: StrPath | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Group photos by the camera that took them, with no camera at hand.

    Args:
        images: Paths, folders or arrays, of any sizes.
        extractor: `"universal"` (the default), `"spn_cnn"`, `"wavelet"`, or a weights file.
        progress: Called with the number of inputs done and their total, after each one.
            A generator's total is not known, and is given as the number done.

    Returns:
        Each photo's group. An unreadable file gets a member with an `error`, and stops nothing.

    Raises:
        InputError: There are over 10,000 photos, or a folder holds none.

    Examples:
        >>> names = "alpha_0", "beta_0", "alpha_1", "beta_1"
        >>> spn.cluster([f"unsorted/{name}.jpg" for name in names]).groups
        (0, 1, 0, 1)
    """
    loaded = load_extractor(extractor)
    inputs: Iterable[Path | np.ndarray] = each_image(images, list_photos)
    if is_fleeting(images):
        inputs, total = (i.copy() if isinstance(i, np.ndarray) else i for i in inputs), 0
    else:
        total = len(inputs := list(inputs))
    scratch = Scratch()
    waiting = Scratch() if is_fleeting(images) else None
    sizes: dict[tuple[int, int], SameSize] = defaultdict(lambda: SameSize(loaded, scratch))
    entries: list[Entry] = []
    for entry, window in read_ahead(functools.partial(_read, waiting), enumerate(inputs)):
        if max(total, len(entries) + 1) > MOST_PHOTOS:
            raise InputError(f"at most {MOST_PHOTOS:,} photos can be clustered at once")
        if window is not None:
            sizes[entry.size].add(entry, window)
        entries.append(entry)
        if progress:
            progress(len(entries), max(total, len(entries)))
    return _grouped(entries, list(sizes.values()), loaded)


def _read(
    waiting: Scratch | None, item: tuple[int, Path | np.ndarray]
) -> tuple[Entry, np.ndarray | None]:
    """Read one input, and return its entry and central window, or None if it is unusable.

    A generator's arrays cannot be read a second time, so they are kept on disk in `waiting`.
    """
    number, image = item
    if isinstance(image, Path):
        entry = Entry(number, str(image), image)
    else:
        entry = Entry(number, f"array {number}", functools.partial(np.asarray, image))
    try:
        if is_video(image):
            raise InputError(f"{entry.label} is a video, and only photos are clustered")
        photo = read_photo(image)
    except SpnError as error:
        entry.error = str(error)
        entry.decision = Decision("inconclusive", "unreadable", "It could not be read.")
        return entry, None
    if waiting is not None and not isinstance(image, Path):
        entry.source = functools.partial(waiting.__getitem__, waiting.put(np.asarray(image)))
    entry.sha256, entry.metadata = photo.sha256, photo.metadata
    if min(photo.shape) < MIN_SIDE:
        entry.decision = Decision("inconclusive", "too_small", too_small("It", photo.shape) + ".")
        return entry, None
    entry.size = min(photo.shape), max(photo.shape)
    return entry, _window(photo)


def _window(photo: Photo) -> np.ndarray:
    """The photo's centre in landscape orientation, cut along the JPEG block grid.

    Equal margins are cut from opposite sides, so it is the same part of the sensor however the
    photo was turned.
    """
    pixels = photo.pixels if photo.shape[0] <= photo.shape[1] else np.rot90(photo.pixels)
    height, width = pixels.shape[:2]
    most = WINDOW if height < width else (WINDOW[0], WINDOW[0])
    top, left = (
        max(side - m, 0) // (2 * BLOCK) * BLOCK
        for side, m in zip((height, width), most, strict=True)
    )
    return pixels[top : height - top, left : width - left].copy()


def _grouped(entries: list[Entry], sizes: list[SameSize], extractor: Extractor) -> Clustering:
    """Link the photos of each size, join the rest to those groups, and number the groups."""
    compared = [size for size in sizes if len(size.entries) > 1]
    threshold = LinkThreshold(
        extractor.calibration,
        max((size.pixels for size in compared), default=0),
        sum(4 * len(size.entries) ** 2 for size in compared),
        POLICY.link_rate,
    )
    scores = np.zeros((len(entries),) * 2, np.float32)
    groups: list[Group] = []
    for size in compared:
        numbers = [entry.number for entry in size.entries]
        found, scores[np.ix_(numbers, numbers)] = size.link(threshold)
        groups += found
    linked = {entry for group in groups for entry in group.core}
    loose = [entry for size in sizes for entry in size.entries if entry not in linked]
    groups = join(groups, loose, extractor)
    groups.sort(key=lambda group: (-len(group.entries), min(e.number for e in group.entries)))
    places = {entry: place for place, group in enumerate(groups) for entry in group.entries}
    members = tuple(_member(entry, places.get(entry)) for entry in entries)
    return Clustering(members, scores, threshold.score, extractor.name, tuple(groups), extractor)


def _member(entry: Entry, group: int | None) -> Member:
    _, code, reason = entry.decision
    return Member(entry.label, entry.sha256, group, reason, entry.score, entry.error, code=code)
