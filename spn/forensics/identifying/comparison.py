"""Do two sides share a sensor? Each is a photo, a clip, several of one source, or a camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from spn.errors import InputError
from spn.forensics.cameras.camera import SUFFIX, Camera, Uniqueness
from spn.forensics.cameras.enrolment import MOST_REFERENCES, Enrolment
from spn.forensics.cameras.grid import SAME_ASPECT
from spn.forensics.cameras.references import gather
from spn.forensics.decision import Objection, Obstacle, Verdict, decide
from spn.forensics.extractors import load_extractor
from spn.forensics.identifying.fingerprint_probe import FingerprintProbe
from spn.forensics.identifying.identification import check_question, open_probe
from spn.forensics.identifying.inquiry import Inquiry
from spn.forensics.identifying.photo_probe import PhotoProbe
from spn.forensics.identifying.pool import Pool
from spn.forensics.identifying.probe import Probe
from spn.forensics.identifying.verdicts import Candidate
from spn.forensics.inputs import Images, Progress, each_image
from spn.forensics.policy import POLICY
from spn.media.files import list_media
from spn.search.placing import measure_locally, unmirrored_frames
from spn.search.steps import best_of, measure
from spn.storage import StrPath

Side = Camera | Images | np.ndarray
Files = list[Path | np.ndarray]


@dataclass(frozen=True)
class Comparison:
    """The answer of `compare` for two sides.

    Attributes:
        verdict: `match`, `no_match` or `inconclusive`.
        code: The reason, as a stable word.
        reason: Why, in a sentence that may change between releases.
        score: The block score, which is about standard normal for two different sensors.
        false_alarm: The chance that different sensors score as high, counting all that was
            searched.
        uniqueness: Whether other devices may have part of the pattern of `camera`.
        pooled: How many photos or clips of the tested side are in the score.
        objections: The other causes of a high score that were found, whether or not ruled out.
        camera: The side that served as the fingerprint. If it was enrolled for this comparison, it
            is named A or B.
        policy: The version of the thresholds behind the verdict.

    Examples:
        >>> posts = ["unsorted/beta_0.jpg", "unsorted/beta_1.jpg"]
        >>> result = spn.compare(posts, "cameras/beta.spn")
        >>> result.verdict, result.pooled, result.camera.name
        ('match', 2, 'beta')
    """

    verdict: Verdict
    code: str
    reason: str
    score: float
    false_alarm: float
    uniqueness: Uniqueness
    pooled: int
    objections: tuple[Objection, ...]
    camera: Camera = field(repr=False, compare=False)
    policy: int = POLICY.version


def compare(
    a: Side,
    b: Side,
    *,
    extractor: StrPath | None = None,
    false_alarm_rate: float = POLICY.match_rate,
    progress: Progress | None = None,
) -> Comparison:
    """Tell whether one sensor took both sides, with the evidence of each side's files pooled.

    The side that makes the better fingerprint is enrolled, unless one is a camera already.

    Args:
        a: A photo, a clip, a folder or list of them that has one source, a camera or its file.
        b: The other side, in any of the same forms.
        extractor: As for `enroll`. A camera keeps its own, so name none if a side is a camera.
        false_alarm_rate: The accepted chance that this call links two different sensors.
        progress: Called with the files done and their total, in each pass.

    Returns:
        The verdict for the two sides as wholes, with its score.

    Raises:
        InputError: A file is unreadable or too small, or a side has no usable file.
        FormatError: A camera file cannot be read.

    Examples:
        >>> spn.compare("unsorted/alpha_0.jpg", "unsorted/alpha_1.jpg").verdict
        'match'
    """
    sides = {"A": _opened(a), "B": _opened(b)}
    better, other = sorted(sides, key=lambda name: _merit(sides[name]), reverse=True)
    camera, questioned = sides[better], sides[other]
    if not isinstance(camera, Camera):
        camera = Enrolment(camera, load_extractor(extractor), progress=progress).run(better)
    elif extractor is not None:
        raise InputError(f"{camera.name} keeps its own extractor, so name none")
    check_question([camera], "auto", false_alarm_rate)
    if isinstance(questioned, Camera):
        inquiry = Inquiry([camera], "auto", false_alarm_rate / 2, progress)
        result = _single(FingerprintProbe(questioned, inquiry), camera)
        other = questioned.name
        if result.verdict == "no_match":  # The search finds a zoomed probe, not a zoomed camera.
            inquiry = Inquiry([questioned], "auto", false_alarm_rate / 2, progress)
            result = _single(FingerprintProbe(camera, inquiry), questioned)
            camera, other = questioned, camera.name
    elif len(questioned) == 1:
        result = _single(open_probe(questioned[0], [camera], "auto", false_alarm_rate), camera)
    else:
        result = _pooled(questioned, camera, false_alarm_rate, progress)
    return replace(result, reason=f"{other} was tested against {camera.name}. {result.reason}")


def _opened(side: Side) -> Camera | Files:
    if isinstance(side, str | Path) and Path(side).suffix.lower() == SUFFIX:
        return Camera.load(side)
    if isinstance(side, Camera):
        return side
    # Copied, because a generator may refill its array.
    files: Files = [
        i.copy() if isinstance(i, np.ndarray) else i for i in each_image(side, list_media)
    ]
    if not 0 < len(files) <= MOST_REFERENCES:
        raise InputError(f"each side needs from 1 to {MOST_REFERENCES:,} photos or clips")
    return files


def _merit(side: Camera | Files) -> tuple[int, int, int]:
    """A camera comes first; then the side with the largest pictures, and the most of them."""
    if isinstance(side, Camera):
        return 1, math.prod(side.shape), len(side.references)
    sizes = [math.prod(each.shape) for each in gather(side, MOST_REFERENCES)]
    return 0, max(sizes), sizes.count(max(sizes))


def _single(probe: Probe, camera: Camera) -> Comparison:
    probe.search()
    (found,) = probe.candidates
    return _of_candidate(found, camera, found.false_alarm)


def _of_candidate(found: Candidate, camera: Camera, false_alarm: float) -> Comparison:
    figures = found.score, false_alarm, found.uniqueness, int(found.transform is not None)
    return Comparison(found.verdict, found.code, found.reason, *figures, found.objections, camera)


def _pooled(files: Files, camera: Camera, rate: float, progress: Progress | None) -> Comparison:
    """First the sums of the whole frames, which are cheap. Then a full search of the other files.

    The first whole frame is searched in full too, since only that can exclude a camera. The sums
    get half of the false-alarm rate, and the single files share the other half.
    """
    report = progress or (lambda done, total: None)
    single_rate, inquiry = rate / 2 / len(files), Inquiry([camera], "auto", rate / 2, None)
    rigid, warped = Pool(camera), Pool(camera)
    to_search = []
    for done, file in enumerate(files, 1):
        probe = open_probe(file, [camera], "auto", single_rate)
        is_pooled = isinstance(probe, PhotoProbe) and _add_whole_frame(probe, camera, rigid, warped)
        if not is_pooled or len(rigid) == 1:
            to_search.append(file)
        report(done, len(files))
    used = 0
    for pool in (rigid, warped):
        if pool and inquiry.undecided and inquiry.add(camera, pool.alignment(), pool.challenge):
            used = len(pool)

    singles: list[Candidate] = []
    if inquiry.unplaced:
        found = Pool(camera)
        for done, file in enumerate(to_search, 1):
            probe = open_probe(file, [camera], "auto", single_rate)
            probe.search()
            singles.append(candidate := probe.candidates[0])
            if candidate.verdict == "match":
                return _of_candidate(candidate, camera, candidate.false_alarm * rate / single_rate)
            if candidate.code == "trace":
                alignment, hypotheses, *_ = probe.inquiry.best[camera]
                # It also pays for having been picked among the files.
                found.add(probe, alignment._replace(placements=hypotheses * len(files)))
            report(done, len(to_search))
        if len(found) > 1 and inquiry.add(camera, found.alignment(), found.challenge):
            used = len(found)

    look = inquiry.best.get(camera)
    verdict, code, reason = decide(inquiry.evidence(camera, _obstacle(singles)), inquiry.rate)
    if used > 1:
        reason += f" The score pools {used} of its {len(files)} files."
    if verdict != "match" and (unsearched := len(files) - len(singles)):
        reason += f" {unsearched} of them were tested only as whole frames, not as crops."
    score, false_alarm = (look.alignment.score, min(2 * look.false_alarm, 1)) if look else (0, 1)
    uniqueness = "shared" if code == "shared_pattern" else camera.uniqueness
    objections = look.objections if look else ()
    return Comparison(
        verdict, code, reason, score, false_alarm, uniqueness, used, objections, camera
    )


def _add_whole_frame(probe: PhotoProbe, camera: Camera, rigid: Pool, warped: Pool) -> bool:
    """At the better of the ways up, of which a messenger leaves no record. False if it is not."""
    frames = unmirrored_frames(probe.shape, camera.shape)
    frames = [frame for frame in frames if abs(frame.stretch - 1) < SAME_ASPECT]
    if not frames:
        return False
    planes = probe.residual(camera), camera.fingerprint
    best = best_of([measure(*planes, frame, len(frames)) for frame in frames])
    assert best
    # A copy of a reference would lend the sum its own noise, so it waits for its own search.
    if probe.claim(camera, best, 0, planes[0]).copied:
        return False
    rigid.add(probe, best)
    if local := best_of([measure_locally(*planes, frame, len(frames)) for frame in frames]):
        warped.add(probe, local)
    return True


def _obstacle(singles: Sequence[Candidate]) -> Obstacle | None:
    """One file that excludes the camera speaks for its side, unless another shows a trace."""
    telling = [each for each in singles if each.code == "trace" or each.objections]
    if not telling and any(each.verdict == "no_match" for each in singles):
        return None
    if first := next(iter(telling or singles), None):
        return Obstacle(
            first.code, f"Its files do not match, singly or pooled. One: {first.reason}"
        )
    return None
