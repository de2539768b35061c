"""Grouping photos by the camera that took them, with no camera at hand."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from spn.errors import InputError, SpnError
from spn.forensics.extractors import load_extractor
from spn.forensics.grouping.same_size import SameSize
from spn.forensics.inputs import (
    MIN_SIDE,
    Images,
    Progress,
    each_image,
    is_fleeting,
    size_text,
    too_small,
)
from spn.media.files import list_photos
from spn.media.images import Photo, read_photo
from spn.media.video import is_video
from spn.parallel import read_ahead
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.linkage import threshold
from spn.scratch import Scratch
from spn.storage import StrPath

MOST_PHOTOS = 10_000
WINDOW = (1792, 2304)  # The centre that is compared. Lens correction moves it least.


@dataclass(frozen=True)
class Member:
    """Where one input belongs.

    Attributes:
        file: The path, or "array 3".
        sha256: Digest of the file, or of the array's bytes; None if it could not be read.
        group: Numbered from 0, largest group first; None if it joins none.
        reason: Why, in a sentence.
        score: Against the rest of its group, or else against the group or photo that came closest.
            About standard normal for a wrong camera.
        error: Why it could not be read, or None.
    """

    file: str
    sha256: str | None
    group: int | None
    reason: str
    score: float = 0.0
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Clustering:
    """The answer for a set of photos.

    Attributes:
        members: One for each input, in order.
        scores: (N, N) float32 score of each pair; 0 on the diagonal and where none was taken.
        threshold: The score that joined two photos or groups.
        extractor: The extractor's name.
    """

    members: tuple[Member, ...]
    scores: np.ndarray = field(repr=False)
    threshold: float
    extractor: str

    @property
    def groups(self) -> tuple[int | None, ...]:
        """Each input's group."""
        return tuple(member.group for member in self.members)


def cluster(
    images: Images,
    *,
    extractor: StrPath | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Group photos by source.

    Args:
        images: Paths, folders or arrays, of any sizes.
        extractor: `"universal"` (the default), `"wavelet"`, or a weights file.
        progress: Called with the number of inputs done and their total, after each one.
            A generator's total is not known, and is given as the number done.
    """
    loaded = load_extractor(extractor)
    inputs: Iterable[Path | np.ndarray] = each_image(images, list_photos)
    if is_fleeting(images):
        inputs, total = (i.copy() if isinstance(i, np.ndarray) else i for i in inputs), 0
    else:
        total = len(inputs := list(inputs))
    scratch = Scratch()
    sizes: dict[tuple[int, int], SameSize] = defaultdict(lambda: SameSize(loaded, scratch))
    members: list[Member] = []
    for member, shape, window in read_ahead(_read, enumerate(inputs)):
        if max(total, len(members) + 1) > MOST_PHOTOS:
            raise InputError(f"at most {MOST_PHOTOS:,} photos can be clustered at once")
        if window is not None:
            sizes[shape].add(len(members), window)
        members.append(member)
        if progress:
            progress(len(members), max(total, len(members)))
    return _grouped(members, sizes, loaded)


def _read(item: tuple[int, Path | np.ndarray]) -> tuple[Member, tuple[int, int], np.ndarray | None]:
    """An input that has yet to join a group, its size when laid flat, and its centre."""
    number, image = item
    label = str(image) if isinstance(image, Path) else f"array {number}"
    try:
        if is_video(image):
            raise InputError(f"{label} is a video, and only photos are clustered")
        photo = read_photo(image)
    except SpnError as error:
        return Member(label, None, None, "It could not be read.", error=str(error)), (0, 0), None
    shape = min(photo.shape), max(photo.shape)
    if shape[0] < MIN_SIDE:
        return Member(label, photo.sha256, None, too_small("It", photo.shape) + "."), shape, None
    alone = f"No other photo is {size_text(photo.shape)}, so none shares its pixel grid."
    return Member(label, photo.sha256, None, alone), shape, _window(photo)


def _window(photo: Photo) -> np.ndarray:
    """On the JPEG grid, and the same part of the sensor however the photo is turned."""
    pixels = photo.pixels if photo.shape[0] <= photo.shape[1] else np.rot90(photo.pixels)
    height, width = pixels.shape[:2]
    most = WINDOW if height < width else (WINDOW[0], WINDOW[0])
    top, left = (
        max(side - m, 0) // (2 * BLOCK) * BLOCK
        for side, m in zip((height, width), most, strict=True)
    )
    return pixels[top : height - top, left : width - left].copy()


def _grouped(
    members: list[Member], sizes: dict[tuple[int, int], SameSize], extractor: Extractor
) -> Clustering:
    compared = [size for size in sizes.values() if len(size.numbers) > 1]
    least = threshold(
        extractor.calibration,
        max((size.pixels for size in compared), default=0),
        sum(4 * len(size.numbers) ** 2 for size in compared),
    )
    scores = np.zeros((len(members),) * 2, np.float32)
    leaders: dict[int, int] = {}
    for size in compared:
        links, pairs, counted = size.link(least)
        scores[np.ix_(size.numbers, size.numbers)] = pairs
        counts = Counter(links.labels)
        for number, label, score, row in zip(size.numbers, *links[:2], counted, strict=True):
            if (others := counts[label] - 1) > 0:
                leaders[number] = size.numbers[label]
                reason = (
                    f"It shares a sensor pattern with {others} other photo{'s' * (others > 1)}."
                )
            else:
                reason = "It shares no clear sensor pattern with the other photos of its size."
                if row.sum() < len(row) - 1:
                    reason += " Those that show the same scene or watermark are no evidence."
            members[number] = replace(members[number], reason=reason, score=float(score))
    by_size = Counter(leaders[number] for number in sorted(leaders)).most_common()
    groups = {leader: group for group, (leader, _) in enumerate(by_size)}
    for number, leader in leaders.items():
        members[number] = replace(members[number], group=groups[leader])
    return Clustering(tuple(members), scores, least, extractor.name)
