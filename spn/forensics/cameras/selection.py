"""Deciding which references go into a fingerprint, and how each one lies on the sensor."""

import math
from collections.abc import Sequence

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.grid import choose_grid, other_size
from spn.forensics.cameras.known_sharing import known_sharing
from spn.forensics.cameras.reading import Reader
from spn.forensics.cameras.references import NONE_USABLE, Content, Reference
from spn.forensics.cameras.screening import Screen
from spn.forensics.cameras.stack import Stack
from spn.forensics.cameras.strays import STRAY, Agreement, find_strays, is_stray_to
from spn.forensics.policy import POLICY
from spn.media.orientation import orient
from spn.prnu.fingerprint import Extractor
from spn.prnu.guards.repeats import find_lags
from spn.prnu.guards.sketch import sketch


class Selection:
    """The references of one enrolment. `run` notes on each of them whether it is used, and why.

    Attributes:
        shape: The sensor's grid.
        stack: The residuals of the references, which are aligned after `run`.
    """

    def __init__(
        self,
        references: Sequence[Reference],
        extractor: Extractor,
        base: Camera | None,
        reader: Reader,
    ) -> None:
        self.references, self._extractor = references, extractor
        self._base, self._reader = base, reader
        self._screen = Screen(base.record.sketches if base and base.record else ())
        self._sketch_keys: dict[Reference, int] = {}
        self.shape = base.shape if base else choose_grid(self.used)
        self.stack = Stack(extractor, self.shape)

    def run(self) -> None:
        """Take every step. A step can only leave references out, so none has to be repeated."""
        self._leave_out_by_header()
        self._extract()
        if not (self.used or self._base):
            raise InputError(NONE_USABLE)
        if self.used:
            self._leave_out_copies()
            self.stack.align(self.used, self._base)
            self._compare_turned()
            self._leave_out_strays()
            self._note_same_scenes()

    @property
    def used(self) -> list[Reference]:
        """The references that have not been left out so far."""
        return [reference for reference in self.references if reference.used]

    def sketches(self) -> dict[str, np.ndarray]:
        """Return the stacked sketches of the base camera's references and of the used ones."""
        return self._screen.stacked(list(self._by_key))

    @property
    def _by_key(self) -> dict[int, Reference]:
        """The used references, by the key of their sketch."""
        return {self._sketch_keys[reference]: reference for reference in self.used}

    def _name(self, key: int) -> str:
        if self._base and key in self._screen.known:
            return self._base.used_findings[key].file
        return next(each.name for each, own in self._sketch_keys.items() if own == key)

    def _leave_out_by_header(self) -> None:
        """Leave out odd sizes, and modes with a shared pattern unless all photos have one."""
        shape = self.shape
        for reference in self.used:
            if sorted(reference.shape) != sorted(shape):
                reference.take_digest()
                reference.leave_out("size", other_size("It", reference.shape, shape) + ".")
        modes = {
            reference: entry
            for reference in self.used
            for entry in known_sharing(shape, [reference.metadata])
            if entry.mode
        }
        if len(modes) < len(self.used) or self._base:
            for reference, entry in modes.items():
                reference.take_digest()
                reference.leave_out("mode", f"A pattern is shared between {entry.name}.")

    def _extract(self) -> None:
        """Put each reference through the extractor, unless it is a repeat, damaged or blank."""
        stack, shape = self.stack, self.shape

        def load(reference: Reference) -> Content:
            content = reference.load(self._extractor)
            if not self._extractor.learns_references:
                # The wavelet filter is quick, so it runs ahead on the loading thread.
                content.sums[self._extractor.name] = content.terms(self._extractor)
            return content

        def add(reference: Reference, content: Content) -> None:
            terms = content.terms(self._extractor)
            stack.add(reference, content, terms)
            if reference.shape == shape:
                self._sketch_keys[reference] = self._screen.add(sketch(terms[0], content.frames[0]))

        seen = {f.sha256: f.file for f in self._base.used_findings} if self._base else {}
        for reference, content in self._reader.each(self.used, load):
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
            for reference, content in self._reader.each(poor, load):
                reference.used = True
                add(reference, content)

    def _leave_out_copies(self) -> None:
        sketched = {key: each for each, key in self._sketch_keys.items() if each.used}
        copies = self._screen.copies(sorted(sketched)) if sketched else {}
        for copy, original in copies.items():
            reason = f"It is a copy of {self._name(original)}: they share their noise."
            sketched[copy].leave_out("copy", reason)

    def _compare_turned(self) -> None:
        """Look for copies again, because a photo that was turned back may now prove to be one."""
        turned = [reference for reference in self.used if reference.turn != 1]
        for reference, content in self._reader.each(turned, self.stack.content):
            planes = content.terms(self._extractor)[0], content.frames[0]
            upright = sketch(*(orient(plane, reference.turn) for plane in planes))
            self._sketch_keys[reference] = self._screen.add(upright)
        if turned:
            self._leave_out_copies()

    def _leave_out_strays(self) -> None:
        used, keys, screen, stack = self.used, list(self._by_key), self._screen, self.stack
        if not used:
            return
        clarities = np.array([screen.clarity(key) for key in keys])
        if base := self._base:
            pairs = zip(used, clarities[:, 0], strict=True)
            strays = [r for r, seen in pairs if is_stray_to(base, r, stack.noise(r), seen)]
        else:
            pixels = math.prod(self.shape)
            score_factors = np.array([screen.score_factor(key, pixels) for key in keys])
            counted = ~(screen.alike(keys) | np.eye(len(keys), dtype=bool))
            figures = stack.correlations(used), score_factors, counted, clarities, pixels
            agreement = Agreement(*figures, self._extractor.calibration)
            # A shared pattern comes and goes with the mode, so a photo may lack it and belong.
            if len(set(agreement.labels)) == 1 or self._may_share():
                return
            strays = find_strays(used, agreement)
        if not (base and base.uniqueness == "shared"):
            for reference in strays:
                reference.leave_out("stray", STRAY)

    def _may_share(self) -> bool:
        """Whether the references are known to hold a shared pattern, or show one that repeats."""
        stated = [reference.metadata for reference in self.used]
        if known_sharing(self.shape, stated):
            return True
        return bool(find_lags(self.stack.total(self.used), POLICY.repeat_height))

    def _note_same_scenes(self) -> None:
        references = self._by_key
        for key, earlier in self._screen.same_scenes(list(references)):
            if not references[key].issue:
                references[key].keep(
                    "scene",
                    f"It shows the scene of {self._name(earlier)} in the same place, "
                    "and what repeats there can pass for pattern.",
                )
