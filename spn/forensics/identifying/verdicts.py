"""The results of identification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from spn.search.geometry import Transform

Verdict = Literal["match", "no_match", "inconclusive"]


@dataclass(frozen=True)
class Candidate:
    """How a photo or clip compares with one camera.

    Attributes:
        camera: The camera's name.
        pce: Signed peak-to-correlation energy under `transform`.
        score: Block score, which decides; about standard normal for a wrong camera.
        false_alarm: Chance that a wrong camera scores as high, counting all that was searched.
        transform: How the probe lies on the sensor; None if no placement was found.
        verdict: For this camera alone.
        reason: Why, in a sentence.
        hypotheses: The number of tries that `false_alarm` allows for.
        pixels: Behind the score.
        curve: For a clip, (frames, PCE) as the frames added up.
    """

    camera: str
    pce: float
    score: float
    false_alarm: float
    transform: Transform | None
    verdict: Verdict
    reason: str
    hypotheses: float = 0
    pixels: int = 0
    curve: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True)
class ClipSummary:
    """How much of a clip the answer rests on.

    Attributes:
        frames: In the file.
        frames_read: Decoded before the answer was clear.
        frames_used: Summed into the best candidate's score.
        stabilized: Whether that candidate's frames were registered one by one.
        damaged: Whether frames were missing, or could not be decoded.
    """

    frames: int
    frames_read: int
    frames_used: int
    stabilized: bool
    damaged: bool


@dataclass(frozen=True)
class Identification:
    """The answer for one probe. `camera` is set only on a match; `candidates` are best first."""

    sha256: str
    verdict: Verdict
    camera: str | None
    reason: str
    candidates: tuple[Candidate, ...]
    clip: ClipSummary | None = None


def conclude(candidates: Sequence[Candidate]) -> tuple[Verdict, str | None, str]:
    """The verdict, camera and reason for all cameras together, which come best first."""
    matched = list(dict.fromkeys(c.camera for c in candidates if c.verdict == "match"))
    if len(matched) > 1:
        names = " and ".join(matched)
        return "inconclusive", None, f"It matches {names}: they are one device, or share a pattern."
    if matched:
        return "match", matched[0], candidates[0].reason
    for candidate in candidates:
        if candidate.verdict == "inconclusive":
            return "inconclusive", None, candidate.reason
    if len(candidates) == 1:
        return "no_match", None, candidates[0].reason
    return "no_match", None, "Each camera's pattern should have been visible, and none was."
