"""Turning evidence into a verdict. These functions measure nothing and have no side effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from spn.forensics.policy import POLICY

Verdict = Literal["match", "no_match", "inconclusive"]


@dataclass(frozen=True)
class Objection:
    """A possible cause of a high score other than the sensor, and the test that could rule it out.

    Attributes:
        code: The cause, as a stable word.
        statistic: The score that is left without that cause.
        threshold: What the statistic must reach to rule the cause out.
        reason: What was found, in a sentence.

    Examples:
        A reference matches its own camera by its noise alone, so it is scored against the others.

        >>> camera = spn.Camera.load("cameras/alpha.spn")
        >>> best = spn.identify("references/alpha/0.jpg", camera).candidates[0]
        >>> best.objections[0].code, best.objections[0].stands
        ('reference_copy', False)
    """

    code: str
    statistic: float
    threshold: float
    reason: str

    @property
    def stands(self) -> bool:
        """Whether the cause could not be ruled out."""
        return self.statistic < self.threshold


class Obstacle(NamedTuple):
    """A reason why a camera's pattern might not be found even in its own photo.

    It turns what would be `no_match` into `inconclusive`.
    """

    code: str
    reason: str


@dataclass(frozen=True)
class Evidence:
    """All that the verdict on one camera rests on.

    Attributes:
        camera: The name by which the reason calls the camera.
        false_alarm: The probability that a wrong camera scores as high, allowing for every
            placement and camera that was tried.
        cameras: The number of cameras that `false_alarm` allows for.
        objections: Every objection that was raised, whether or not it stands.
        obstacle: None only if a finished search should have found the right camera's pattern.
    """

    camera: str
    false_alarm: float
    cameras: int = 1
    objections: tuple[Objection, ...] = ()
    obstacle: Obstacle | None = None


class Decision(NamedTuple):
    """A verdict with its reason, as a stable `code` for programs and a sentence for people."""

    verdict: Verdict
    code: str
    reason: str


def is_trace(false_alarm: float, cameras: int, rate: float) -> bool:
    """Whether a score is too high to be put down to chance, though it may not be a match.

    `false_alarm` grows with the number of cameras, so the limit does too. Adding cameras to a
    question therefore never turns a trace into `no_match`.
    """
    return false_alarm <= rate or false_alarm < min(POLICY.trace_rate * cameras, 1)


def decide(evidence: Evidence, rate: float = POLICY.match_rate) -> Decision:
    """The verdict on one camera, at an accepted false-alarm `rate`."""
    name = evidence.camera
    if not is_trace(evidence.false_alarm, evidence.cameras, rate):
        if evidence.obstacle:
            return Decision("inconclusive", *evidence.obstacle)
        reason = f"The pattern of {name} should have been visible, and was not."
        return Decision("no_match", "pattern_absent", reason)
    for objection in evidence.objections:
        if objection.stands:
            return Decision("inconclusive", objection.code, objection.reason)
    if evidence.false_alarm > rate:
        reason = f"It shows a trace of the pattern of {name}, too weak for a match."
        return Decision("inconclusive", "trace", reason)
    disclosures = [objection.reason for objection in evidence.objections]
    is_reference = any(objection.code == "reference_copy" for objection in evidence.objections)
    reason = " ".join([f"It carries the sensor pattern of {name}.", *disclosures])
    return Decision("match", "reference" if is_reference else "sensor_pattern", reason)


def conclude(decisions: Sequence[tuple[str, Decision]]) -> tuple[str | None, Decision]:
    """Combine the decisions on several cameras, given best first, into one.

    Returns:
        The name of the camera that matched, or None, and the overall decision.
    """
    matched = list(dict.fromkeys(name for name, own in decisions if own.verdict == "match"))
    if len(matched) > 1:
        reason = f"It matches {' and '.join(matched)}: they are one device, or share a pattern."
        return None, Decision("inconclusive", "several_cameras", reason)
    for verdict in ("match", "inconclusive"):
        for name, decision in decisions:
            if decision.verdict == verdict:
                return name if verdict == "match" else None, decision
    _, decision = decisions[0]
    if len(decisions) > 1:
        reason = "Each camera's pattern should have been visible, and none was."
        decision = decision._replace(reason=reason)
    return None, decision
