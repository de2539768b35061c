"""Tests for causes of a high score other than the sensor's PRNU.

Each test takes a `Claim` and yields objections to it. An objection stands if its cause could not be
ruled out, and is answered if the score survives without that cause.
"""

from collections.abc import Callable, Iterator

from spn.forensics.decision import Objection
from spn.forensics.objections import references, sharing, spread
from spn.forensics.objections.claim import Claim

__all__ = ["Claim", "challenge"]

Test = Callable[[Claim], Iterator[Objection]]

# The most specific cause comes first, since the first objection that stands is the reason given.
TESTS: tuple[Test, ...] = (
    references.copy,
    sharing.listed,
    sharing.repeating,
    sharing.with_other_devices,
    references.same_scene,
    spread.over_frames,
    references.few,
    spread.over_regions,
    spread.between_marks,
    references.dissenting,
    sharing.additive,
)


def challenge(claim: Claim) -> tuple[Objection, ...]:
    """Run the tests until an objection stands. Returns all that were raised, with that one last."""
    raised: list[Objection] = []
    for test in TESTS:
        for objection in test(claim):
            raised.append(objection)
            if objection.stands:
                return tuple(raised)
    return tuple(raised)
