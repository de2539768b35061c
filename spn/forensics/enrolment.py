"""Building a camera from its reference photos."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from spn.errors import InputError
from spn.forensics.camera import Camera, provisional_name, sample_digest
from spn.forensics.extractors import companions, load_extractor
from spn.media.files import list_photos
from spn.media.images import ImageLike, Photo, read_photo
from spn.parallel import read_ahead
from spn.prnu.fingerprint import Extractor, FingerprintEstimator
from spn.storage import StrPath

MIN_SIDE = 64


class Enrolment:
    """Takes reference photos of one shape, by default the first's. A refusal changes nothing."""

    def __init__(self, extractor: Extractor, shape: tuple[int, int] | None = None) -> None:
        self.extractor, self._shape = extractor, shape
        self._references: dict[str, str] = {}  # The file's digest by that of its pixels.
        self._estimator: FingerprintEstimator | None = None

    def add(self, photo: Photo) -> bool:
        """Add a photo, unless it is already in: its own noise would then pass for pattern."""
        check_size(photo)
        self._shape = self._shape or photo.shape
        if photo.shape != self._shape:
            raise InputError(
                f"{photo.label} is {size_text(photo.shape)}, "
                f"but the other reference photos are {size_text(self._shape)}"
            )
        if (sample := sample_digest(photo.pixels)) in self._references:
            return False
        self._estimator = self._estimator or FingerprintEstimator(
            self.extractor, photo.shape, companions(self.extractor)
        )
        self._estimator.add(photo.pixels)
        self._references[sample] = photo.sha256
        return True

    def finish(self, name: str | None) -> Camera:
        if self._estimator is None:
            raise InputError("there are no usable reference photos")
        fingerprint, strength, _ = self._estimator.estimate()
        references, samples = tuple(self._references.values()), tuple(self._references)
        name = name or provisional_name(references)
        return Camera(
            name,
            fingerprint,
            strength,
            references,
            self.extractor,
            samples,
            record={"shape": np.array(self._shape), **self._estimator.state()},
        )


def enroll(
    images: Iterable[ImageLike] | StrPath,
    *,
    name: str | None = None,
    extractor: StrPath | None = None,
) -> Camera:
    """Estimate a camera's fingerprint. Photos are streamed, so their number is not limited.

    Args:
        images: Paths, folders or arrays, all of one size. Bright, blank photos are best.
        name: What results will call the camera. By default, the stem of the file it is saved to.
        extractor: `"universal"` (the default), `"wavelet"`, or a weights file.

    Raises:
        InputError: A photo is unreadable, under 64 x 64, or of another size than the first.
    """
    return enroll_with(load_extractor(extractor), images, name)


def enroll_with(
    extractor: Extractor, images: Iterable[ImageLike] | StrPath, name: str | None = None
) -> Camera:
    """`enroll` with an extractor that is already loaded."""
    enrolment = Enrolment(extractor)
    for photo in read_ahead(read_photo, _each_image(images)):
        enrolment.add(photo)
    return enrolment.finish(name)


def check_size(photo: Photo) -> None:
    if min(photo.shape) < MIN_SIDE:
        raise InputError(
            f"{photo.label} is {size_text(photo.shape)}; at least {MIN_SIDE} x {MIN_SIDE} is needed"
        )


def size_text(shape: tuple[int, int]) -> str:
    return f"{shape[1]} x {shape[0]}"


def _each_image(images: Iterable[ImageLike] | StrPath) -> Iterator[ImageLike]:
    is_one_colour_image = isinstance(images, np.ndarray) and images.shape[2:] in ((), (3,))
    is_single = is_one_colour_image or isinstance(images, str | os.PathLike)
    for image in [images] if is_single else images:  # type: ignore[union-attr]
        if isinstance(image, str | os.PathLike):
            yield from list_photos([image])
        else:
            # Copied, because a generator may refill its array while this one is still in use.
            yield image.copy() if isinstance(image, np.ndarray) else image  # type: ignore[misc]
