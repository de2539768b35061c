"""Building a camera from its reference photos and clips, leaving out those that would harm it."""

import os
import warnings
from pathlib import Path

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera, provisional_name
from spn.forensics.cameras.controls import Controls, each_device, with_control
from spn.forensics.cameras.finishing import finished_camera
from spn.forensics.cameras.grid import other_size
from spn.forensics.cameras.reading import Reader
from spn.forensics.cameras.references import NONE_USABLE, gather
from spn.forensics.cameras.selection import Selection
from spn.forensics.extractors import load_extractor
from spn.forensics.inputs import MIN_SIDE, Images, Progress, too_small
from spn.prnu.fingerprint import Extractor, FingerprintEstimator
from spn.storage import StrPath

MOST_REFERENCES = 5000


class EnrolmentWarning(UserWarning):
    """A photo or clip was left out of a fingerprint. The message says which, and why.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(record=True) as caught:
        ...     warnings.simplefilter("always", spn.EnrolmentWarning)
        ...     camera = spn.enroll(["references/alpha/0.jpg"] * 2, extractor="wavelet")
        >>> print(caught[0].message)
        references/alpha/0.jpg is left out. It repeats 0.jpg.
    """


def enroll(
    images: Images,
    *,
    name: str | None = None,
    extractor: StrPath | None = None,
    add_to: Camera | None = None,
    controls: Controls = (),
) -> Camera:
    """Estimate a camera's PRNU fingerprint from its reference photos or clips.

    Copies, odd sizes, dark or saturated frames and photos from another camera are left out, each
    with an `EnrolmentWarning`. The camera's `findings` say what became of every input.

    Args:
        images: Paths of photos or clips, folders or arrays. Bright, blank photos are best.
        name: What results will call the camera. By default, the stem of the file it is saved to.
        extractor: `"universal"` (the default), `"spn_cnn"`, `"wavelet"`, or a weights file.
        add_to: An existing camera to extend. The result holds its references and the new ones,
            and the existing camera is not changed.
        controls: Other devices of the model. Each is a camera, a camera file, a folder or a list
            of photos. Photos that are given singly count together as one device.

    Returns:
        The new camera. It is in memory until `Camera.save` writes it.

    Raises:
        InputError: An input is unreadable, none is usable, or they split evenly between cameras.
        FormatError: A weights file or a control's camera file cannot be read.

    Examples:
        >>> camera = spn.enroll("references/alpha", name="alpha", extractor="wavelet")
        >>> camera.name, len(camera.references)
        ('alpha', 8)
    """
    enrolment = Enrolment(images, extractor_for(extractor, add_to), add_to)
    camera = enrolment.run(name, controls)
    for each in enrolment.references:
        if not each.used:
            warnings.warn(f"{each.label} is left out. {each.reason}", EnrolmentWarning, 2)
    return camera


def extractor_for(choice: StrPath | None, base: Camera | None) -> Extractor:
    """Return the chosen extractor, or that of the camera which photos are added to."""
    if base and choice is not None:
        raise InputError(f"{base.name} keeps its own extractor, so name none when adding")
    return base.extractor if base else load_extractor(choice)


def enroll_with(extractor: Extractor, images: Images, name: str | None = None) -> Camera:
    """Make the plain estimate that the papers use, for experiments.

    Exact repeats are skipped. Nothing else is screened, aligned, rounded or recorded.
    """
    reader = Reader()
    if not (references := gather(images, MOST_REFERENCES, reader.fail)):
        raise InputError(NONE_USABLE)
    shape = references[0].shape
    for reference in references:
        if min(reference.shape) < MIN_SIDE:
            raise InputError(too_small(reference.label, reference.shape))
        if reference.shape != shape:
            raise InputError(other_size(reference.label, reference.shape, shape))
    estimator = FingerprintEstimator(extractor, shape)
    by_sample: dict[str, str] = {}
    for reference, content in reader.each(references, lambda each: each.load(extractor)):
        if (sample := content.sample) not in by_sample:
            by_sample[sample] = reference.sha256
            estimator.add([content.terms(extractor)], content.frames)
    digests = tuple(by_sample.values())
    fingerprint, strength, quality = estimator.estimate()
    name = name or provisional_name(digests)
    return Camera(name, fingerprint, strength, digests, extractor, quality=quality)


class Enrolment:
    """One run of `enroll`, for callers that need its progress or the fate of each input.

    Args:
        base: The camera that the photos are added to.
        tolerant: Note an unreadable input in its reference's `error`, and go on.
        progress: Called with the number of inputs done and their total, in each pass.
    """

    def __init__(
        self,
        images: Images,
        extractor: Extractor,
        base: Camera | None = None,
        *,
        tolerant: bool = False,
        progress: Progress | None = None,
    ) -> None:
        if base and not (base.record and base.has_record and base.record.has_sums(extractor.name)):
            raise InputError(
                f"{base.name} was imported or holds no record of its photos; enroll them again"
            )
        self._extractor, self._base = extractor, base
        self._reader = Reader(tolerant, progress)
        room = MOST_REFERENCES - (len(base.references) if base else 0)
        self.references = gather(images, room, self._reader.fail)

    def run(self, name: str | None = None, controls: Controls = ()) -> Camera:
        """Select the references, build the camera, and test it against each control."""
        devices = [self._control(*each) for each in enumerate(each_device(controls), 1)]
        selection = Selection(self.references, self._extractor, self._base, self._reader)
        selection.run()
        camera = finished_camera(selection, self._extractor, self._base, self._reader, name)
        for device in devices:
            camera = with_control(camera, device)
        return camera

    def _control(self, number: int, device: Camera | Images) -> Camera:
        if isinstance(device, Camera):
            return device
        name = Path(device).name if isinstance(device, str | os.PathLike) else f"device {number}"
        return Enrolment(device, self._extractor, progress=self._reader.progress).run(name)
