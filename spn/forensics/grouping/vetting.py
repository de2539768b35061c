"""Objections to the links within a group of photos: other causes than a common sensor."""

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
    """Object to photos whose model or mode is listed as sharing a pattern that does not repeat.

    Linked photos that name no model get the same objection, since they may be of that model too.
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
    """When much of a group fails for a shared pattern, object to the groups that share it too.

    Such groups are each other's only controls. Once one is gone, nothing would reveal the shared
    pattern in the rest, and their photos would be linked by it.

    Args:
        controls: For each group, the indices of its controls.
        barred: The objections so far, by photo.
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
    """The objection to a group whose photos show the same watermark in this share of the frame."""
    reason = (
        f"It agrees with other photos far more in the {share:.0%} of the frame where all show "
        "something, as a watermark on them would."
    )
    return Objection("overlay", 1 - share, 1 - POLICY.most_marked, reason)


def against_tiling(share: float, most: float) -> Objection:
    """The objection to a link whose `ripple` is `share`. It stands if that exceeds `most`."""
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
        grey: The photo's grey levels, turned like its residual `noise`.
        whole: The sum of the whole group, in which a repeating pattern shows best.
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
    """Object if a repeating pattern explains enough of the link to have merged two devices.

    Identification subtracts the pattern and tests what is left. That would prove nothing here: in a
    group that mixes two devices, every photo still agrees with those of its own device.
    """
    if not lags:
        return
    template = repeated_part(claim.fingerprint, lags)
    if claim.score_of(template) < POLICY.telling:
        return
    explained = inner(claim.residual, template)
    share = explained / max(inner(claim.residual, claim.fingerprint), explained)
    reason = (
        f"It agrees with other photos, but {share:.0%} of that lies in a repeating pattern, such "
        f"as firmware prints in every device of a model. {_MEANING}"
    )
    yield Objection(sharing.CODE, 1 - share, 1 - POLICY.most_repeated, reason)
