"""Building a camera from its reference photos and clips, leaving out those that would harm it."""

import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from spn.errors import InputError, SpnError
from spn.forensics.cameras.camera import Camera, Finding, provisional_name
from spn.forensics.cameras.controls import Controls, each_device, with_control
from spn.forensics.cameras.finishing import finish
from spn.forensics.cameras.grid import choose_grid
from spn.forensics.cameras.known_sharing import known_sharing
from spn.forensics.cameras.planes import StoredPlane
from spn.forensics.cameras.references import Content, Reference, gather
from spn.forensics.cameras.screening import Screen
from spn.forensics.cameras.stack import Stack
from spn.forensics.cameras.strays import STRAY, Agreement, find_strays, is_stray_to
from spn.forensics.extractors import companions, load_extractor
from spn.forensics.inputs import Images, Progress, check_size, each_image, sample_digest, size_text
from spn.forensics.policy import POLICY
from spn.media.files import list_photos
from spn.media.images import read_photo
from spn.media.orientation import orient
from spn.parallel import read_ahead
from spn.prnu.fingerprint import MOST_AT_ONCE, Extractor, FingerprintEstimator
from spn.prnu.guards.repeats import find_lags
from spn.prnu.guards.sketch import sketch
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
    """The one that was chosen, or that of the camera which is added to."""
    if base and choice is not None:
        raise InputError(f"{base.name} keeps its own extractor, so name none when adding")
    return base.extractor if base else load_extractor(choice)


def enroll_with(extractor: Extractor, images: Images, name: str | None = None) -> Camera:
    """The plain estimate, for experiments: nothing is screened, aligned or recorded."""
    # Copied, because a generator may refill its array while this one is still in use.
    each = (i.copy() if isinstance(i, np.ndarray) else i for i in each_image(images, list_photos))
    estimator, shape = None, None
    references: dict[str, str] = {}
    for photo in read_ahead(read_photo, each):
        check_size(photo)
        if photo.shape != (shape := shape or photo.shape):
            raise InputError(_other_size(photo.label, photo.shape, shape))
        if (sample := sample_digest(photo.pixels)) not in references:
            references[sample] = photo.sha256
            estimator = estimator or FingerprintEstimator(extractor, shape)
            estimator.add(photo.pixels)
    if estimator is None:
        raise InputError("there are no usable reference photos")
    digests = tuple(references.values())
    fingerprint, strength, quality = estimator.estimate()
    name = name or provisional_name(digests)
    return Camera(name, fingerprint, strength, digests, extractor, quality=quality)


class Enrolment:
    """The steps of `enroll`. Each can only leave references out, so none is taken twice.

    Args:
        base: The camera that is added to.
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
        self._record = record = base.record if base and base.has_record else None
        if base and not (record and record.has_sums(extractor.name)):
            raise InputError(
                f"{base.name} was imported or holds no record of its photos; enroll them again"
            )
        self._extractor, self._base = extractor, base
        self._tolerant, self._progress = tolerant, progress
        self._screen = Screen(record.sketches if record else ())
        self._sketch_keys: dict[Reference, int] = {}
        self.references = gather(images, MOST_REFERENCES - len(self._screen.known))
        for reference in self.references:
            if reference.error:
                self._fail(reference, reference.error)

    def run(self, name: str | None = None, controls: Controls = ()) -> Camera:
        devices = [self._control(*each) for each in enumerate(each_device(controls), 1)]
        shape = self._base.shape if self._base else choose_grid(self._used)
        self._leave_out_by_header(shape)
        stack = self._extract(shape)
        if not (self._used or self._base):
            raise InputError("there are no usable reference photos")
        if self._used:
            self._leave_out_copies()
            stack.align(self._used, self._base)
            self._compare_turned(stack)
            self._leave_out_strays(stack, shape)
            self._note_same_scenes()
        camera = self._camera(stack, shape, name)
        for device in devices:
            camera = with_control(camera, device)
        return camera

    @property
    def _used(self) -> list[Reference]:
        return [reference for reference in self.references if reference.used]

    @property
    def _by_key(self) -> dict[int, Reference]:
        return {self._sketch_keys[reference]: reference for reference in self._used}

    def _name(self, key: int) -> str:
        if self._base and key in self._screen.known:
            return self._base.used_findings[key].file
        return next(each.name for each, own in self._sketch_keys.items() if own == key)

    def _fail(self, reference: Reference, error: SpnError) -> None:
        if not self._tolerant:
            raise error
        reference.error, reference.used = error, False

    def _control(self, number: int, device: Camera | Images) -> Camera:
        if isinstance(device, Camera):
            return device
        name = Path(device).name if isinstance(device, str | os.PathLike) else f"device {number}"
        return Enrolment(device, self._extractor, progress=self._progress).run(name)

    def _read(
        self, references: Sequence[Reference], load: Callable[[Reference], Content]
    ) -> Iterator[tuple[Reference, Content]]:
        def attempt(reference: Reference) -> Content | SpnError:
            try:
                return load(reference)
            except SpnError as error:
                return error

        is_huge = any(math.prod(each.shape) > MOST_AT_ONCE for each in references)
        contents = map(attempt, references) if is_huge else read_ahead(attempt, references)
        for done, reference in enumerate(references, 1):
            if isinstance(content := next(contents), SpnError):
                self._fail(reference, content)
            else:
                yield reference, content
                content.frames.clear()  # Before the next is decoded.
            if self._progress:
                self._progress(done, len(references))

    def _leave_out_by_header(self, shape: tuple[int, int]) -> None:
        for reference in self._used:
            if sorted(reference.shape) != sorted(shape):
                reference.take_digest()
                reference.leave_out("size", _other_size("It", reference.shape, shape) + ".")
        modes = {
            reference: entry
            for reference in self._used
            for entry in known_sharing(shape, [reference.metadata])
            if entry.mode
        }
        if len(modes) < len(self._used) or self._base:
            for reference, entry in modes.items():
                reference.take_digest()
                reference.leave_out("mode", f"A pattern is shared between {entry.name}.")

    def _extract(self, shape: tuple[int, int]) -> Stack:
        """Put each reference that is whole, new and well exposed through the extractor."""
        stack = Stack(self._extractor, shape)

        def load(reference: Reference) -> Content:
            return reference.load(self._extractor)

        def add(reference: Reference, content: Content) -> None:
            terms = content.terms(self._extractor)
            stack.add(reference, content, terms)
            if reference.shape == shape:
                self._sketch_keys[reference] = self._screen.add(sketch(terms[0], content.frames[0]))

        seen = {f.sha256: f.file for f in self._base.used_findings} if self._base else {}
        for reference, content in self._read(self._used, load):
            digests = reference.sha256, content.sample
            dark, saturated = content.useless_shares
            if original := next(filter(None, map(seen.get, digests)), None):
                reference.leave_out("copy", f"It repeats {original}.")
            elif reference.damage:
                reference.leave_out("damaged", f"The file is damaged: {reference.damage}.")
            elif dark + saturated >= POLICY.useless_reference:
                issue = "dark" if dark > saturated else "saturated"
                reference.leave_out(issue, f"It is too {issue} to show a sensor pattern.")
            else:
                add(reference, content)
            for digest in digests:
                seen.setdefault(digest, reference.name)
        if not (self._sketch_keys or self._base):  # A poor fingerprint is better than none.
            poor = [r for r in self.references if r.issue in ("dark", "saturated", "damaged")]
            for reference, content in self._read(poor, load):
                reference.used = True
                add(reference, content)
        return stack

    def _leave_out_copies(self) -> None:
        sketched = {key: each for each, key in self._sketch_keys.items() if each.used}
        copies = self._screen.copies(sorted(sketched)) if sketched else {}
        for copy, original in copies.items():
            reason = f"It is a copy of {self._name(original)}: they share their noise."
            sketched[copy].leave_out("copy", reason)

    def _compare_turned(self, stack: Stack) -> None:
        """A photo that was turned back may now prove to be a copy."""
        turned = [reference for reference in self._used if reference.turn != 1]
        for reference, content in self._read(turned, stack.content):
            planes = content.terms(self._extractor)[0], content.frames[0]
            upright = sketch(*(orient(plane, reference.turn) for plane in planes))
            self._sketch_keys[reference] = self._screen.add(upright)
        if turned:
            self._leave_out_copies()

    def _leave_out_strays(self, stack: Stack, shape: tuple[int, int]) -> None:
        used, keys, screen = self._used, list(self._by_key), self._screen
        if not used:
            return
        clarities = np.array([screen.clarity(key) for key in keys])
        if base := self._base:
            pairs = zip(used, clarities[:, 0], strict=True)
            strays = [r for r, seen in pairs if is_stray_to(base, r, stack.noise(r), seen)]
        else:
            pixels = math.prod(shape)
            score_factors = np.array([screen.score_factor(key, pixels) for key in keys])
            counted = ~(screen.alike(keys) | np.eye(len(keys), dtype=bool))
            figures = stack.correlations(used), score_factors, counted, clarities, pixels
            agreement = Agreement(*figures, self._extractor.calibration)
            # A shared pattern comes and goes with the mode, so a photo may lack it and belong.
            if len(set(agreement.labels)) == 1 or self._may_share(stack, shape):
                return
            strays = find_strays(used, agreement)
        if not (base and base.uniqueness == "shared"):
            for reference in strays:
                reference.leave_out("stray", STRAY)

    def _may_share(self, stack: Stack, shape: tuple[int, int]) -> bool:
        stated = [reference.metadata for reference in self._used]
        if known_sharing(shape, stated):
            return True
        return bool(find_lags(stack.total(self._used), POLICY.repeat_height))

    def _note_same_scenes(self) -> None:
        references = self._by_key
        for key, earlier in self._screen.same_scenes(list(references)):
            if not references[key].issue:
                references[key].keep(
                    "scene",
                    f"It shows the scene of {self._name(earlier)} in the same place, "
                    "and what repeats there can pass for pattern.",
                )

    def _camera(self, stack: Stack, shape: tuple[int, int], name: str | None) -> Camera:
        base, record = self._base, self._record
        estimator = FingerprintEstimator(self._extractor, shape, companions(self._extractor))
        earlier_sums = (
            record.sums(self._extractor.name, base.fingerprint) if base and record else None
        )
        if earlier_sums:
            estimator.restore(earlier_sums)
        for reference, content in self._read(self._used, stack.content):
            terms = (stack.placed(reference, content.terms(each)) for each in estimator.extractors)
            frames = [np.ascontiguousarray(orient(f, reference.turn)) for f in content.frames]
            estimator.add_terms(terms, frames)
        if not estimator.count:
            raise InputError("there are no usable reference photos")
        used, sketches = self._used, self._screen.stacked(list(self._by_key))
        estimate, kept = finish(estimator, stack, used, sketches, record, earlier_sums)
        fingerprint, strength, quality = estimate

        digests = (*(base.references if base else ()), *(each.sha256 for each in used))
        if base and base.name != provisional_name(base.references):
            name = name or base.name
        findings = [
            Finding(r.name, r.sha256, r.used, r.issue, r.reason, r.is_clip, r.metadata)
            for r in self.references
            if not r.error
        ]
        return Camera(
            name or provisional_name(digests),
            StoredPlane.of(fingerprint),  # type: ignore[arg-type]
            strength,
            digests,
            self._extractor,
            quality=quality,
            findings=(*(base.findings if base else ()), *findings),
            controls=base.controls if base else (),
            record=kept,
        )


def _other_size(label: str, shape: tuple[int, int], usual: tuple[int, int]) -> str:
    return f"{label} is {size_text(shape)}, but the other references are {size_text(usual)}"
