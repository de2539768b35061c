"""The photos and clips that are given for enrolment, and how they are loaded."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from spn.errors import InputError, SpnError
from spn.forensics.cameras.clip_reference import clip_reference
from spn.forensics.extractors import companions
from spn.forensics.inputs import Images, each_image, is_fleeting, sample_digest
from spn.media.files import list_media
from spn.media.images import describe, read_header, read_photo, read_pixels
from spn.media.metadata import Metadata
from spn.media.video import Clip, is_video
from spn.prnu.fingerprint import Extractor, Terms, reference_terms
from spn.prnu.grey import SATURATED
from spn.prnu.guards.sketch import block_moments, grey_sample
from spn.scratch import Scratch

BLACK = 12  # A grey level. Brighter frames show a little of the pattern, and get a small weight.
NONE_USABLE = "there are no usable reference photos"


@dataclass
class Content:
    """The pixels of a reference.

    A photo is one frame. A clip has a few sample frames, and the `sums` over all of its frames for
    each extractor.
    """

    frames: list[np.ndarray]
    sums: dict[str, Terms] = field(default_factory=dict)

    @property
    def sample(self) -> str:
        """A quick digest of the pixels, which recognises the same picture in another file."""
        return " ".join(map(sample_digest, self.frames))

    @property
    def useless_shares(self) -> tuple[float, float]:
        """The share of the picture that is dark, and the share that is saturated."""
        levels = np.array([block_moments(grey_sample(frame))[0] for frame in self.frames])
        return float(np.mean(levels < BLACK)), float(np.mean(levels > SATURATED))

    def terms(self, extractor: Extractor) -> Terms:
        """Return the terms that are already known, or else put the photo through the extractor."""
        return self.sums.get(extractor.name) or reference_terms(extractor, self.frames[0])


@dataclass(eq=False)
class Reference:
    """One input, and what has been decided about it so far.

    Attributes:
        label: Its path, or "array 3".
        source: Its path, or a function that returns the array.
        turn: The EXIF orientation that puts it on the sensor's grid.
        agreement: Its score against the other references.
    """

    label: str
    source: Path | Callable[[], np.ndarray]
    shape: tuple[int, int] = (0, 0)
    sha256: str = ""
    error: SpnError | None = None
    used: bool = True
    issue: str | None = None
    reason: str | None = None
    turn: int = 1
    agreement: float = 0.0
    is_clip: bool = False
    metadata: Metadata = field(default_factory=Metadata)
    damage: str | None = None

    @property
    def name(self) -> str:
        """The file's name. Its folder may name a case or a person, so it is never stored."""
        return self.source.name if isinstance(self.source, Path) else self.label

    @property
    def is_slow_to_load(self) -> bool:
        """Whether decoding it again would take longer than reading its pixels back from disk."""
        return isinstance(self.source, Path) and self.metadata.format != "JPEG"

    def keep(self, issue: str, reason: str) -> None:
        """Use the reference in spite of an issue."""
        self.used, self.issue, self.reason = True, issue, reason

    def leave_out(self, issue: str, reason: str) -> None:
        """Leave the reference out because of an issue."""
        self.used, self.issue, self.reason = False, issue, reason

    def take_digest(self) -> None:
        """Compute `sha256` without decoding, for a reference that will never be loaded."""
        self.sha256 = Clip(self.label).sha256 if self.is_clip else describe(self._image())[0]

    def load(self, extractor: Extractor) -> Content:
        """Decode the reference, and check that it has not changed since it was last read."""
        sums = {}
        if self.is_clip:
            extractors = [extractor, *companions(extractor)]
            clip = clip_reference(extractors, self.label)
            sha256, shape, frames = clip.sha256, clip.shape, clip.samples
            sums = {each.name: terms for each, terms in zip(extractors, clip.terms, strict=True)}
        else:
            photo = read_photo(self._image())
            sha256, shape, frames = photo.sha256, photo.shape, [photo.pixels]
            self.damage = photo.damage
        if shape != self.shape:
            raise InputError(f"{self.label} does not have the size that its header gave")
        if self.sha256 not in ("", sha256):
            raise InputError(f"{self.label} changed while it was being enrolled")
        self.sha256 = sha256
        return Content(frames, sums)

    def _image(self) -> Path | np.ndarray:
        return self.source if isinstance(self.source, Path) else self.source()


def gather(
    images: Images, most: int, fail: Callable[[Reference, SpnError], None] | None = None
) -> list[Reference]:
    """Make a reference of every input, from its header alone.

    An unreadable file gets its `error`, and `fail` is called with it. The arrays of a generator
    are copied to a temporary file, because it may refill one array for every image.
    """
    waiting = Scratch() if is_fleeting(images) else None
    references: list[Reference] = []
    for number, image in enumerate(each_image(images, list_media)):
        if number == most:
            raise InputError(f"there is room for {most} more references, and 50 are plenty")
        if isinstance(image, Path):
            references.append(reference := Reference(str(image), image))
            try:
                if is_video(image):
                    reference.is_clip = True
                    reference.shape = Clip(image).shape
                else:
                    reference.shape, reference.metadata = read_header(image)
            except SpnError as error:
                reference.error = error
                if fail:
                    fail(reference, error)
            continue
        pixels = read_pixels(image)
        fetch: Callable[[], np.ndarray] = functools.partial(np.asarray, image)
        if waiting is not None:
            fetch = functools.partial(waiting.__getitem__, waiting.put(pixels))
        references.append(Reference(f"array {number}", fetch, pixels.shape[:2]))
    return references
