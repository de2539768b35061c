"""Running the public functions on photos whose source is known, against one camera at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

import spn
from spn.datasets.simulator.scenes import bundled_scenes
from spn.datasets.tree import Photos, first
from spn.evaluation.casework.copies import EDITS, forged_copy, messenger_copy
from spn.media.images import ImageLike, read_pixels
from spn.prnu.correlation import pce

DEFAULT, CLASSICAL = "default", "classical"
CLASSICAL_THRESHOLD = 60


class Subject(NamedTuple):
    """A device under test. Its wrong cameras are the others of its family."""

    name: str
    family: str
    references: Photos
    probes: Photos


class Trial(NamedTuple):
    """The answer when `photo`, which `device` took, was tested against `camera`."""

    method: str
    kind: str
    camera: str
    device: str
    photo: str
    verdict: str
    code: str
    score: float


class Counts(NamedTuple):
    """How many of a device's probes are used in each kind of trial. None means all."""

    own: int | None
    wrong: int | None
    messenger: int | None
    messenger_sets: int | None
    untouched: int | None
    forged: int | None


@dataclass(frozen=True)
class Examination:
    """All trials against one camera. Copies of photos are written into `scratch`."""

    camera: spn.Camera
    subject: Subject
    relatives: Sequence[Subject]
    counts: Counts
    scratch: Path

    def trials(self, rng: np.random.Generator) -> Iterator[Trial]:
        yield from self._originals()
        yield from self._messenger_copies()
        yield from self._localizations(rng)

    def _originals(self) -> Iterator[Trial]:
        questions = [("own", self.subject, self.counts.own)]
        questions += [("wrong", relative, self.counts.wrong) for relative in self.relatives]
        classical = self.camera.classical() if any(n != 0 for *_, n in questions) else None
        for kind, owner, count in questions:
            for name, photo in first(owner.probes, count).items():
                trial = self._identified(kind, owner, name, photo)
                yield trial
                if classical:
                    yield _by_classical_rule(trial, photo, classical)

    def _messenger_copies(self) -> Iterator[Trial]:
        for name, copy in self._copies(self.subject, self.counts.messenger).items():
            yield self._identified("messenger", self.subject, name, copy)
        strangers = self.relatives if self.counts.wrong != 0 else []
        for owner in (self.subject, *strangers):
            if copies := self._copies(owner, self.counts.messenger_sets):
                found = spn.compare(list(copies.values()), self.camera)
                kind = "messenger_set" if owner is self.subject else "wrong_messenger_set"
                yield self._trial(kind, owner, f"{len(copies)} copies", found, found.score)

    def _localizations(self, rng: np.random.Generator) -> Iterator[Trial]:
        for name, photo in first(self.subject.probes, self.counts.untouched).items():
            yield self._localized("untouched", name, photo)
        donors = [photo for other in self.relatives for photo in other.probes.values()]
        donors = donors or list(bundled_scenes())
        for name, photo in first(self.subject.probes, self.counts.forged).items():
            for edit in EDITS:
                donor = donors[rng.integers(len(donors))]
                if forged := forged_copy(photo, edit, donor, rng, self.scratch / "forged.jpg"):
                    yield self._localized(edit, name, forged)

    def _copies(self, owner: Subject, count: int | None) -> Photos:
        """Messenger copies of a device's probes. Each is made once, and used for every camera."""
        copies: Photos = {}
        for number, (name, photo) in enumerate(first(owner.probes, count).items()):
            path = self.scratch / f"{file_stem(owner.name)}-{number}.jpg"
            copies[name] = path if path.exists() else messenger_copy(photo, path)
        return copies

    def _identified(self, kind: str, owner: Subject, name: str, photo: ImageLike) -> Trial:
        found = spn.identify(photo, self.camera)
        return self._trial(kind, owner, name, found, found.candidates[0].score)

    def _localized(self, kind: str, name: str, photo: ImageLike) -> Trial:
        found = spn.localize(photo, self.camera)
        return self._trial(kind, self.subject, name, found, found.match.score)

    def _trial(
        self,
        kind: str,
        owner: Subject,
        photo: str,
        found: spn.Identification | spn.Localization | spn.Comparison,
        score: float,
    ) -> Trial:
        return Trial(
            DEFAULT, kind, self.subject.name, owner.name, photo, found.verdict, found.code, score
        )


def file_stem(name: str) -> str:
    """A file name for a device, whose name may be a whole path."""
    return "-".join(part for part in Path(name).parts if part != Path(name).anchor)


def _by_classical_rule(trial: Trial, photo: ImageLike, camera: spn.Camera) -> Trial:
    """Repeat a trial with the classical rule: a wavelet PCE above 60, without any search."""
    pixels = read_pixels(photo)
    if pixels.shape[:2] != camera.shape:
        verdict, code, score = "inconclusive", "other_size", 0.0
    else:
        score = pce(camera.extractor.probe(pixels), camera.fingerprint)
        is_high = score > CLASSICAL_THRESHOLD
        verdict, code = ("match", "high_pce") if is_high else ("no_match", "low_pce")
    return trial._replace(method=CLASSICAL, verdict=verdict, code=code, score=score)
