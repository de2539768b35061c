"""Turning a photo's match and suspect regions into a verdict. Nothing is measured here."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from spn.forensics.identifying.verdicts import Candidate
from spn.forensics.localizing.reach import Reach
from spn.forensics.localizing.suspects import Region, Suspect
from spn.forensics.policy import POLICY

Verdict = Literal["tampered", "authentic", "inconclusive"]
Standing = Literal["altered", "doubtful", "cleared"]

TRAINED_BLOCKS = 96 * 96  # The network's log-odds are calibrated for this many blocks.


class Ruling(NamedTuple):
    """A verdict with its reason, and the suspects that it names."""

    verdict: Verdict
    code: str
    reason: str
    altered: Sequence[Suspect] = ()
    doubtful: Sequence[Suspect] = ()


def may_map(match: Candidate) -> bool:
    """Whether to map the photo. The user has named its camera, so an unopposed trace is enough."""
    return match.verdict == "match" or match.code == "trace"


def rule(
    match: Candidate, suspects: Sequence[Suspect], reach: Reach, damage: str | None = None
) -> Ruling:
    """The verdict on a photo. Where `suspects` overlap, the first is the one that is named."""
    altered = _distinct([each for each in suspects if standing(each) == "altered"])
    doubtful = _distinct([each for each in suspects if standing(each) == "doubtful"], altered)
    if obstacle := _obstacle(match, damage) or _misalignment(altered, doubtful):
        return Ruling("inconclusive", *obstacle, doubtful=[*altered, *doubtful])
    caveat = "" if match.code == "sensor_pattern" else f" {match.reason}"
    if altered:
        code, reason = "pattern_missing", f"is missing from {_count(altered)} that should show it."
        if clone := _clone(altered):
            code, reason = "clone", f"is out of place in {_count(altered)}. {_repeat(clone)}"
        return Ruling("tampered", code, f"The camera's pattern {reason}{caveat}", altered, doubtful)
    if doubtful:
        reason = (
            f"The pattern is faint in {_count(doubtful)}, which the camera or chance can cause."
        )
        if clone := _clone(doubtful):
            reason = f"{_repeat(clone)} The scene itself may repeat."
        return Ruling("inconclusive", "doubtful_region", reason + caveat, doubtful=doubtful)
    if match.verdict != "match":
        return Ruling("inconclusive", "trace", f"No region stands out.{caveat}")
    if reach.checked < POLICY.least_checked:
        reason = (
            f"Only {reach.checked:.0%} of it could be checked. In the rest, the pattern is too "
            f"faint to show an edit of {reach.stated_edit} pixels square."
        )
        return Ruling("inconclusive", "too_little_checked", reason + caveat)
    reason = (
        f"No pattern is missing from the {reach.checked:.0%} of it that could be checked. "
        f"Replacing a square of {reach.stated_edit} pixels there would probably have shown"
    )
    if reach.smallest_edit != reach.stated_edit:
        reason += f", as would one of {reach.smallest_edit} in the clearer half of that part"
    return Ruling("authentic", "pattern_intact", f"{reason}.{caveat}")


def standing(suspect: Suspect) -> Standing:
    """Judge one region by the network's log-odds and, separately, by its score.

    It is altered if both say that the pattern is missing, and doubtful if only one does. A clone is
    judged by its score alone.
    """
    expected_score, found = suspect.region.expected, suspect.region.found
    if suspect.region.source:
        # No scene repeats its noise, so an exact copy is altered unless it shows the pattern.
        bar = POLICY.clone_odds * (-1 if suspect.likeness >= POLICY.exact_likeness else 1)
        # The first term is the log-likelihood ratio of a missing pattern against an intact one.
        margin = expected_score * (expected_score / 2 - found) - bar
        if margin >= 0:
            return "altered"
        return "doubtful" if margin >= -POLICY.doubtful_margin else "cleared"

    # A larger photo has more places in which chance can give a low score.
    places = math.log(max(1, suspect.searched / TRAINED_BLOCKS))
    # A negative score is noise, and no stronger evidence of absence than a score of 0.
    shortfall = expected_score - max(found, 0)
    is_short = shortfall >= math.sqrt(POLICY.least_shortfall**2 + 2 * places)
    # A region's outline includes some intact blocks, so part of a high score may remain.
    is_gone = found <= max(POLICY.confirming, POLICY.most_remaining * expected_score)
    # Where a camera loses its own pattern, the loss spreads inwards from the frame's edges. A hole
    # with a clear pattern all round it is rarer, so a deep one offsets `places`.
    depth = max(shortfall - POLICY.telling, 0) if suspect.surroundings >= POLICY.telling else 0
    margin = suspect.odds - POLICY.least_odds - max(places - depth, 0)
    if is_short and is_gone and margin >= 0:
        return "altered"
    is_open = margin >= -POLICY.doubtful_margin or suspect.share >= POLICY.stated_edit
    return "doubtful" if is_short or (is_gone and is_open) else "cleared"


def _obstacle(match: Candidate, damage: str | None) -> tuple[str, str] | None:
    """The code and reason if no map of this photo could prove anything, and otherwise None."""
    if damage:
        return "damaged", f"The file is damaged: {damage}. That can erase or shift the pattern."
    is_shared = match.code == "shared_pattern" or (
        may_map(match)
        and (
            match.uniqueness == "shared"
            or any(objection.code == "shared_pattern" for objection in match.objections)
        )
    )
    if is_shared:
        reason = (
            f"Part of the pattern of {match.camera} may be shared with other devices. Such a part "
            "comes and goes with the capture mode, so neither it nor its absence proves anything."
        )
        return "shared_pattern", reason
    if not may_map(match):
        reason = f"It could not be matched to {match.camera}, so nothing can be said."
        return "not_matched", f"{reason} {match.reason}"
    return None


def _misalignment(
    altered: Sequence[Suspect], doubtful: Sequence[Suspect]
) -> tuple[str, str] | None:
    """The code and reason if the pattern is merely out of place in some suspect region.

    Alignment may then have failed in the other regions too, so none counts as altered. A clone is
    the exception, since it is found without alignment.
    """
    suspects = *altered, *doubtful
    is_displaced = any(each.nearby >= max(POLICY.telling, each.region.found) for each in suspects)
    if not is_displaced or _clone(altered):
        return None
    reason = (
        "The pattern is a few pixels out of place in part of it. The camera can cause that, "
        "and so can an edit."
    )
    return "misaligned", reason


def _distinct(suspects: Sequence[Suspect], named: Sequence[Suspect] = ()) -> list[Suspect]:
    """Drop each suspect whose box lies mostly within that of an earlier one, or of one `named`."""
    kept: list[Suspect] = []
    for suspect in suspects:
        if all(_covered(suspect.region, other.region) < 0.5 for other in (*named, *kept)):
            kept.append(suspect)
    return kept


def _covered(region: Region, by: Region) -> float:
    """The share of the box of `region` that lies within the box of `by`."""
    width = max(min(region.right, by.right) - max(region.left, by.left), 0)
    height = max(min(region.bottom, by.bottom) - max(region.top, by.top), 0)
    return width * height / ((region.right - region.left) * (region.bottom - region.top))


def _count(suspects: Sequence[Suspect]) -> str:
    return "one region" if len(suspects) == 1 else f"{len(suspects)} regions"


def _clone(suspects: Sequence[Suspect]) -> Region | None:
    return next((each.region for each in suspects if each.region.source), None)


def _repeat(clone: Region) -> str:
    assert clone.source
    left, top = clone.source
    return f"The part at x {clone.left}, y {clone.top} repeats that at x {left}, y {top}."
