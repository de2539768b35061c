"""Causes other than a sensor for the links within a group of photos of one size."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.known_sharing import known_sharing
from spn.forensics.decision import Objection
from spn.forensics.grouping.entries import Entry
from spn.forensics.objections import Claim, sharing, spread
from spn.forensics.policy import POLICY
from spn.prnu.correlation import BLOCK, inner
from spn.prnu.guards.repeats import Lag, repeated_part

TESTS = sharing.with_other_devices, spread.over_regions, spread.between_marks, sharing.added_grain
_MEANING = "That says nothing of the device."


def against_listed_models(entries: Sequence[Entry], needed: float) -> dict[Entry, Objection]:
    """The photos of a group whose model or mode has a shared pattern that does not repeat.

    A photo that names no model may be of the same kind as those that it is linked with.
    """
    found = {
        entry: sharing.known_pattern(known, "other photos", needed)
        for entry in entries
        for known in known_sharing(entry.size, [entry.metadata])
        if not known.repeats
    }
    if first := next(iter(found.values()), None):
        return {entry: first for entry in entries if not entry.metadata.model} | found
    return found


def against_partners(
    groups: Sequence[np.ndarray],
    controls: Sequence[Sequence[int]],
    barred: dict[int, Objection],
    needed: float,
) -> dict[int, Objection]:
    """All photos of the groups that agree with each other, once one of them fails as a whole.

    Such groups are each other's only controls. What remained of them would link unopposed.
    """
    opposed = {photo for photo, objection in barred.items() if objection.code == sharing.CODE}
    failed = {
        number
        for number, group in enumerate(groups)
        if controls[number] and len(opposed.intersection(group)) > POLICY.minority * len(group)
    }
    pairs = [{number, other} for number, others in enumerate(controls) for other in others]
    while reached := [pair for pair in pairs if len(pair & failed) == 1]:
        failed.update(*reached)
    reason = (
        "It agrees with other photos, but their group also agrees with one whose links cannot be "
        f"told from a shared pattern. {_MEANING}"
    )
    objection = Objection(sharing.CODE, 0.0, needed, reason)
    return {photo: objection for number in failed for photo in groups[number]}


def against_marks(share: float) -> Objection:
    """Against a group whose photos show the same marks in this share of the frame."""
    reason = (
        f"It agrees with other photos far more in the {share:.0%} of the frame where all show "
        "something, as a watermark on them would."
    )
    return Objection("overlay", 1 - share, 1 - POLICY.most_marked, reason)


def against_tiling(share: float, most: float) -> Objection:
    """Against a link of which this share rises and falls with a period across the frame."""
    reason = (
        "Its agreement with other photos rises and falls with a period across the frame, "
        "as that of a tiled watermark would."
    )
    return Objection("overlay", 1 - share, 1 - most, reason)


def first_objection(
    noise: np.ndarray,
    grey: np.ndarray,
    rest: Camera,
    whole: Camera,
    controls: Sequence[Camera],
    needed: float,
) -> Objection | None:
    """The first objection that stands against one photo's link with the `rest` of its group.

    Args:
        grey: The photo's grey levels, turned like its `noise`.
        whole: The sum of the group, in which repeats show best.
        controls: The sums of other groups, turned like this one.
    """
    rows, columns = (slice(0, side) for side in noise.shape)
    claim = Claim(rest, noise, (rows, columns), BLOCK, needed, grey=lambda: grey, rivals=controls)
    tests: tuple[Callable[[Claim], Iterator[Objection]], ...] = (
        lambda claim: _repeating(claim, whole.lags),
        *TESTS,
    )
    return next((each for test in tests for each in test(claim) if each.stands), None)


def _repeating(claim: Claim, lags: list[Lag]) -> Iterator[Objection]:
    """Object if repeats explain enough of the link to have joined two devices.

    That the link survives their subtraction would prove nothing here: in a group of two devices,
    every photo still agrees with those of its own.
    """
    if not lags:
        return
    witness = repeated_part(claim.fingerprint, lags)
    if claim.score_of(witness) < POLICY.telling:
        return
    explained = inner(claim.residual, witness)
    share = explained / max(inner(claim.residual, claim.fingerprint), explained)
    reason = (
        f"It agrees with other photos, but {share:.0%} of that lies in a repeating pattern, such "
        f"as firmware prints in every device of a model. {_MEANING}"
    )
    yield Objection(sharing.CODE, 1 - share, 1 - POLICY.most_repeated, reason)
