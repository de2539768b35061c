"""The photos and clips offered for enrolment, which may have to be read more than once."""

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
from spn.media.images import describe, read_photo, read_pixels, read_shape
from spn.media.orientation import orient
from spn.media.video import Clip, is_video
from spn.prnu.fingerprint import Extractor, Terms, reference_terms
from spn.prnu.grey import SATURATED
from spn.prnu.sketch import block_moments, grey_sample
from spn.scratch import Scratch

BLACK = 12  # A grey level. Brighter frames still show a little, and weigh as little.


@dataclass
class Content:
    """A photo, or a few frames of a clip with the sums over all of them."""

    frames: list[np.ndarray]
    sums: dict[str, Terms] = field(default_factory=dict)

    @property
    def sample(self) -> str:
        return " ".join(map(sample_digest, self.frames))

    @property
    def useless_shares(self) -> tuple[float, float]:
        """The shares that are dark and saturated."""
        levels = np.array([block_moments(grey_sample(frame))[0] for frame in self.frames])
        return float(np.mean(levels < BLACK)), float(np.mean(levels > SATURATED))

    def terms(self, extractor: Extractor) -> Terms:
        return self.sums.get(extractor.name) or reference_terms(extractor, self.frames[0])

    def residual(self, extractor: Extractor) -> np.ndarray:
        """What to correlate with a fingerprint."""
        if not self.sums:
            return extractor.probe(self.frames[0])
        term, weight = self.sums[extractor.name]
        return extractor.finish(term / (weight + 1))


@dataclass(eq=False)
class Offer:
    """One input, and what has been decided about it so far.

    Attributes:
        label: Its path, or "array 3".
        source: The path, or what fetches the array.
        turn: The EXIF orientation that puts it on the sensor's grid.
        key: Of its sketch.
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
    key: int = -1
    is_clip: bool = False

    @property
    def name(self) -> str:
        """Without the folder, which may name a case or a person and has no place in the camera."""
        return self.source.name if isinstance(self.source, Path) else self.label

    def keep(self, issue: str, reason: str) -> None:
        self.used, self.issue, self.reason = True, issue, reason

    def leave_out(self, issue: str, reason: str) -> None:
        self.used, self.issue, self.reason = False, issue, reason

    def identify(self) -> None:
        """Take the digest of one that may never be loaded."""
        self.sha256 = Clip(self.label).sha256 if self.is_clip else describe(self._image())[0]

    def load(self, extractor: Extractor) -> Content:
        sums = {}
        if self.is_clip:
            extractors = [extractor, *companions(extractor)]
            clip = clip_reference(extractors, self.label)
            sha256, shape, frames = clip.sha256, clip.shape, clip.samples
            for each, (term, weight) in zip(extractors, clip.terms, strict=True):
                turned = self._turned(weight) if isinstance(weight, np.ndarray) else weight
                sums[each.name] = self._turned(term), turned
        else:
            photo = read_photo(self._image())
            sha256, shape, frames = photo.sha256, photo.shape, [photo.pixels]
        if shape != self.shape:
            raise InputError(f"{self.label} does not have the size that its header gave")
        if self.sha256 not in ("", sha256):
            raise InputError(f"{self.label} changed while it was being enrolled")
        self.sha256 = sha256
        return Content(list(map(self._turned, frames)), sums)

    def _image(self) -> Path | np.ndarray:
        return self.source if isinstance(self.source, Path) else self.source()

    def _turned(self, plane: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(orient(plane, self.turn))


def gather(images: Images, most: int) -> list[Offer]:
    """Every input with its shape, or its error. A generator's arrays wait on disk."""
    waiting = Scratch() if is_fleeting(images) else None
    offers: list[Offer] = []
    for number, image in enumerate(each_image(images, list_media)):
        if number == most:
            raise InputError(f"there is room for {most} more references, and 50 are plenty")
        if isinstance(image, Path):
            offers.append(offer := Offer(str(image), image))
            try:
                offer.is_clip = is_video(image)
                offer.shape = Clip(image).shape if offer.is_clip else read_shape(image)
            except SpnError as error:
                offer.error = error
            continue
        pixels = read_pixels(image)
        fetch: Callable[[], np.ndarray] = functools.partial(np.asarray, image)
        if waiting is not None:
            fetch = functools.partial(waiting.__getitem__, waiting.put(pixels))
        offers.append(Offer(f"array {number}", fetch, pixels.shape[:2]))
    return offers
