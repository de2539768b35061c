"""Building a camera from its reference photos and clips, leaving out those that would harm it."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from spn.errors import InputError, SpnError
from spn.forensics.cameras.camera import Camera, Finding, provisional_name
from spn.forensics.cameras.offers import Content, Offer, gather
from spn.forensics.cameras.screening import Doubt, Screen
from spn.forensics.cameras.strays import judge
from spn.forensics.extractors import companions, load_extractor
from spn.forensics.inputs import (
    MIN_SIDE,
    Images,
    Progress,
    check_size,
    each_image,
    sample_digest,
    size_text,
    too_small,
)
from spn.media.files import list_photos
from spn.media.images import read_photo
from spn.parallel import read_ahead
from spn.prnu.fingerprint import MOST_AT_ONCE, Extractor, FingerprintEstimator, Terms
from spn.prnu.sketch import sketch
from spn.storage import StrPath

MOST_REFERENCES = 5000
USELESS_SHARE = 0.97  # Of a frame that is dark or saturated.


class EnrolmentWarning(UserWarning):
    """A photo or clip was left out of a fingerprint."""


def enroll(
    images: Images,
    *,
    name: str | None = None,
    extractor: StrPath | None = None,
    add_to: Camera | None = None,
) -> Camera:
    """Estimate a camera's fingerprint, one photo at a time.

    Copies, odd sizes, dark or saturated frames and photos from another camera are left out, each
    with an `EnrolmentWarning`. The camera's `findings` say what became of every input.

    Args:
        images: Paths of photos or clips, folders or arrays. Bright, blank photos are best.
        name: What results will call the camera. By default, the stem of the file it is saved to.
        extractor: `"universal"` (the default), `"wavelet"`, or a weights file.
        add_to: A camera whose references the new one has too. It is not changed.

    Raises:
        InputError: An input is unreadable, none is usable, or they split evenly between cameras.
    """
    enrolment = Enrolment(images, extractor, add_to)
    camera = enrolment.run(name)
    for offer in enrolment.offers:
        if not offer.used:
            warnings.warn(f"{offer.label} is left out. {offer.reason}", EnrolmentWarning, 2)
    return camera


def enroll_with(extractor: Extractor, images: Images, name: str | None = None) -> Camera:
    """The plain estimate, for experiments: nothing is screened, and no record is kept."""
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
    return _camera(estimator, name, tuple(references.values()))


class Enrolment:
    """Sums every plausible input in one pass, and sums again only if screening then objects.

    Args:
        tolerant: Note an unreadable input in its offer's `error`, and go on.
        progress: Called with the number of inputs done and their total, in each pass.
    """

    def __init__(
        self,
        images: Images,
        extractor: StrPath | None = None,
        add_to: Camera | None = None,
        *,
        tolerant: bool = False,
        progress: Progress | None = None,
    ) -> None:
        if add_to and extractor is not None:
            raise InputError(f"{add_to.name} keeps its own extractor, so name none when adding")
        if add_to and not (add_to.has_record and f"{add_to.extractor.name}.mean" in add_to.record):
            raise InputError(
                f"{add_to.name} was imported or holds no record of its photos; enroll them again"
            )
        self._base, self._tolerant, self._progress = add_to, tolerant, progress
        self._extractor = add_to.extractor if add_to else load_extractor(extractor)
        self._screen = Screen(self._extractor.calibration, add_to.record if add_to else {})
        self._names = dict(enumerate(f.file for f in add_to.findings if f.used)) if add_to else {}
        self.offers = gather(images, MOST_REFERENCES - len(self._screen.known))
        for offer in self.offers:
            self._check(offer, offer.error)
        self._summed: list[tuple[Offer, int]] = []  # Each with its turn at the time.
        self._sketched: set[tuple[Offer, int]] = set()

    def run(self, name: str | None = None) -> Camera:
        self._shape = self._base.shape if self._base else self._usual_shape()
        self._estimator = self._fresh_estimator()
        self._first_pass()
        if not (self._used or self._base):
            raise InputError("there are no usable reference photos")
        self._leave_out_copies()
        if self._judge_doubtful():
            self._leave_out_copies()
        for key, earlier in self._screen.same_scenes(self._keys):
            if not (offer := self._by_key[key]).issue:
                offer.keep(
                    "scene",
                    f"It shows the scene of {self._names[earlier]} in the same place, "
                    "and what repeats there can pass for pattern.",
                )
        self._sum_again()

        base, used = self._base, self._used
        references = (*(base.references if base else ()), *(offer.sha256 for offer in used))
        if base and base.name != provisional_name(base.references):
            name = name or base.name
        record = {
            "shape": np.array(self._shape),
            **self._screen.record(self._keys),
            **self._estimator.hand_over(),
        }
        findings = [
            Finding(offer.name, offer.sha256, offer.used, offer.issue, offer.reason, offer.is_clip)
            for offer in self.offers
            if not offer.error
        ]
        camera = _camera(self._estimator, name, references)
        return replace(
            camera, findings=(*(base.findings if base else ()), *findings), record=record
        )

    @property
    def _used(self) -> list[Offer]:
        return [offer for offer in self.offers if offer.used]

    @property
    def _keys(self) -> list[int]:
        return [offer.key for offer in self._used]

    @property
    def _by_key(self) -> dict[int, Offer]:
        return {offer.key: offer for offer in self._used}

    def _check(self, offer: Offer, error: SpnError | None) -> None:
        if error and not self._tolerant:
            raise error
        if error:
            offer.error, offer.used = error, False

    def _usual_shape(self) -> tuple[int, int]:
        readable = [offer for offer in self.offers if not offer.error]
        shapes = Counter(offer.shape for offer in readable if min(offer.shape) >= MIN_SIDE)
        if not shapes:
            raise InputError(
                too_small(readable[0].label, readable[0].shape)
                if readable
                else "there are no usable reference photos"
            )
        # Sensors are wider than high, which settles a tie between the two ways up.
        return max(
            shapes, key=lambda s: (shapes[s] + shapes[s[::-1]] * (s != s[::-1]), shapes[s], s[1])
        )

    def _fresh_estimator(self) -> FingerprintEstimator:
        record = self._base.record if self._base else None
        others = companions(self._extractor)
        estimator = FingerprintEstimator(self._extractor, self._shape, others)
        if record:
            estimator.restore(record)
        return estimator

    def _contents(self, offers: list[Offer]) -> Iterator[tuple[Offer, Content]]:
        def load(offer: Offer) -> Content | SpnError:
            try:
                return offer.load(self._extractor)
            except SpnError as error:
                return error

        is_huge = self._shape[0] * self._shape[1] > MOST_AT_ONCE
        contents = map(load, offers) if is_huge else read_ahead(load, offers)
        for done, offer in enumerate(offers, 1):
            if isinstance(content := next(contents), SpnError):
                self._check(offer, content)
            else:
                yield offer, content
                content.frames.clear()  # Before the next is decoded.
            if self._progress:
                self._progress(done, len(offers))

    def _first_pass(self) -> None:
        for offer in self.offers:
            if offer.error or offer.shape == self._shape:
                continue
            offer.identify()
            if offer.shape == self._shape[::-1]:
                offer.leave_out(
                    "turned", "It lies on its side, and no turn shows the others' pattern."
                )
            else:
                offer.leave_out("size", _other_size("It", offer.shape, self._shape) + ".")
        seen = {f.sha256: f.file for f in self._base.findings if f.used} if self._base else {}
        for offer, content in self._contents(self._used):
            digests = offer.sha256, content.sample
            if original := next(filter(None, map(seen.get, digests)), None):
                offer.leave_out("copy", f"It repeats {original}.")
                continue
            seen |= dict.fromkeys(digests, offer.name)
            dark, saturated = content.useless_shares
            if dark + saturated >= USELESS_SHARE:
                issue = "dark" if dark > saturated else "saturated"
                offer.leave_out(issue, f"It is too {issue} to show a sensor pattern.")
            else:
                self._sum(offer, content)
        if not (self._used or self._base):  # A poor fingerprint is better than none.
            poor = [offer for offer in self.offers if offer.issue in ("dark", "saturated")]
            for offer, content in self._contents(poor):
                offer.used = True
                self._sum(offer, content)

    def _sum(self, offer: Offer, content: Content) -> None:
        def sketched() -> Iterator[Terms]:
            yield self._sketch(offer, content)
            yield from map(content.terms, self._estimator.extractors[1:])

        self._estimator.add_terms(sketched(), content.frames)
        self._summed.append((offer, offer.turn))

    def _sketch(self, offer: Offer, content: Content) -> Terms:
        terms = content.terms(self._extractor)
        if (offer, offer.turn) not in self._sketched:
            self._sketched.add((offer, offer.turn))
            offer.key = self._screen.add(sketch(terms[0], content.frames[0]))
            self._names[offer.key] = offer.name
        return terms

    def _leave_out_copies(self) -> None:
        offers = self._by_key
        for copy, original in self._screen.copies(self._keys).items():
            offers[copy].leave_out(
                "copy", f"It is a copy of {self._names[original]}: they share their noise."
            )

    def _judge_doubtful(self) -> bool:
        """Test whole frames against the rest's fingerprint. True if that turned any photo."""
        doubts = self._screen.doubts(self._keys, math.prod(self._shape))
        doubtful = [o for o in self.offers if o.issue == "turned" or (o.used and o.key in doubts)]
        for offer in doubtful:
            offer.used = False
        if not doubtful:
            return False
        self._sum_again()
        fingerprint = self._estimator.estimate().fingerprint
        for offer, content in self._contents(doubtful):
            doubt = doubts.get(offer.key, Doubt(0.0, False))
            judge(offer, content.residual(self._extractor), fingerprint, self._extractor, doubt)
        del fingerprint
        self._sum_again()
        return any(offer.turn != 1 for offer in doubtful)

    def _sum_again(self) -> None:
        if any(not offer.used or offer.turn != turn for offer, turn in self._summed):
            del self._estimator  # Before its successor takes as much memory.
            self._estimator, self._summed = self._fresh_estimator(), []
        done = {offer for offer, _ in self._summed}
        for offer, content in self._contents([o for o in self._used if o not in done]):
            self._sum(offer, content)


def _camera(
    estimator: FingerprintEstimator, name: str | None, references: tuple[str, ...]
) -> Camera:
    fingerprint, strength, quality = estimator.estimate()
    name = name or provisional_name(references)
    return Camera(name, fingerprint, strength, references, estimator.extractor, quality=quality)


def _other_size(label: str, shape: tuple[int, int], usual: tuple[int, int]) -> str:
    return f"{label} is {size_text(shape)}, but the other references are {size_text(usual)}"
