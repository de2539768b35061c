"""The results of identification."""

from dataclasses import KW_ONLY, dataclass

from spn.forensics.cameras.camera import Uniqueness
from spn.forensics.decision import Objection, Verdict
from spn.forensics.policy import POLICY
from spn.search.geometry import Transform


@dataclass(frozen=True)
class Candidate:
    """How a photo or clip compares with one camera.

    Attributes:
        camera: The camera's name.
        pce: The signed peak-to-correlation energy under `transform`.
        score: The block score, which decides. It is about standard normal for a wrong camera.
        false_alarm: The chance that a wrong camera scores as high, counting all that was searched.
        transform: How the probe lies on the sensor, or None if no placement was found.
        verdict: The verdict for this camera alone.
        reason: Why, in a sentence.
        hypotheses: The number of tries that `false_alarm` allows for.
        pixels: The number of pixels that the score was taken over.
        curve: For a clip, pairs of (frames summed, PCE) as the sum grew.
        code: The reason, as a stable word.
        uniqueness: That of the camera, or `shared` if this probe showed a shared pattern.
        warped: Whether the score was taken after local alignment.
        objections: The other causes of a high score that were found, whether or not ruled out.

    Examples:
        >>> camera = spn.Camera.load("cameras/alpha.spn")
        >>> best = spn.identify("questioned/alpha.jpg", camera).candidates[0]
        >>> best.camera, best.pce > 60, best.false_alarm < 1e-8
        ('alpha', True, True)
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
    _: KW_ONLY
    code: str
    uniqueness: Uniqueness = "untested"
    warped: bool = False
    objections: tuple[Objection, ...] = ()


@dataclass(frozen=True)
class ClipSummary:
    """How much of a clip the answer rests on.

    Attributes:
        frames: The number of frames in the file.
        frames_read: How many were decoded before the answer was clear.
        frames_used: How many were summed into the best candidate's score.
        stabilized: Whether those frames were registered one by one.
        damaged: Whether frames were missing, or could not be decoded.

    Examples:
        >>> camera = spn.Camera.load("cameras/beta.spn")
        >>> clip = spn.identify("questioned/beta_clip.mp4", camera).clip
        >>> clip.frames, clip.stabilized, clip.damaged
        (8, False, False)
    """

    frames: int
    frames_read: int
    frames_used: int
    stabilized: bool
    damaged: bool


@dataclass(frozen=True)
class Identification:
    """The answer of `identify` for one photo or clip.

    Attributes:
        sha256: The digest of the file, or of the array's bytes.
        verdict: `match`, `no_match` or `inconclusive`.
        camera: The matched camera's name, or None.
        reason: Why, in a sentence that may change between releases.
        candidates: The figures for each camera, best first. Of more than 20 cameras, only the best
            five and those with a trace are listed.
        clip: How much of a clip was used, or None for a photo.
        code: The reason, as a stable word.
        damage: What is wrong with a file that decoded in spite of it, or None.
        policy: The version of the thresholds behind the verdict.

    Examples:
        >>> camera = spn.Camera.load("cameras/alpha.spn")
        >>> result = spn.identify("questioned/alpha.jpg", camera)
        >>> result.verdict, result.code, result.reason
        ('match', 'sensor_pattern', 'It carries the sensor pattern of alpha.')
    """

    sha256: str
    verdict: Verdict
    camera: str | None
    reason: str
    candidates: tuple[Candidate, ...]
    clip: ClipSummary | None = None
    _: KW_ONLY
    code: str
    damage: str | None = None
    policy: int = POLICY.version
