"""The loop in which enrolment goes through its references, loading the next beside the current."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from spn.errors import SpnError
from spn.forensics.cameras.references import Content, Reference
from spn.forensics.inputs import Progress
from spn.parallel import read_ahead
from spn.prnu.fingerprint import MOST_AT_ONCE


@dataclass(frozen=True)
class Reader:
    """Loads references in order, and deals with those that cannot be read.

    Attributes:
        tolerant: Note an unreadable input in its reference's `error` and go on, instead of raising.
        progress: Called with the number of references done and their total, in each pass.
    """

    tolerant: bool = False
    progress: Progress | None = None

    def each(
        self, references: Sequence[Reference], load: Callable[[Reference], Content]
    ) -> Iterator[tuple[Reference, Content]]:
        """Yield each readable reference with its content, which is emptied before the next."""

        def attempt(reference: Reference) -> Content | SpnError:
            try:
                return load(reference)
            except SpnError as error:
                return error

        is_huge = any(math.prod(each.shape) > MOST_AT_ONCE for each in references)
        contents = map(attempt, references) if is_huge else read_ahead(attempt, references)
        for done, reference in enumerate(references, 1):
            if isinstance(content := next(contents), SpnError):
                self.fail(reference, content)
            else:
                yield reference, content
                content.frames.clear()
                content.sums.clear()
            if self.progress:
                self.progress(done, len(references))

    def fail(self, reference: Reference, error: SpnError) -> None:
        """Raise the error, or leave the reference out because of it."""
        if not self.tolerant:
            raise error
        reference.error, reference.used = error, False
