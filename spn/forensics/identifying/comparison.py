"""Do two sides share a sensor? Each is a photo, a clip, several of one source, or a camera."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from spn.errors import InputError, SpnError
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
from spn.prnu.fingerprint import Extractor
from spn.search.placing import measure_locally, unmirrored_frames
from spn.search.steps import best_of, measure
from spn.storage import StrPath

Side = Camera | Images | np.ndarray
Files = list[Path | np.ndarray]
OnError = Callable[[Path, SpnError], object]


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
    on_error: OnError | None = None,
) -> Comparison:
    """Tell whether one sensor took both sides, with the evidence of each side's files pooled.

    The side that makes the better fingerprint is enrolled, unless one is a camera already.

    Args:
        a: A photo, a clip, a folder or list of them that has one source, a camera or its file.
        b: The other side, in any of the same forms.
        extractor: As for `enroll`. A camera keeps its own, so name none if a side is a camera.
        false_alarm_rate: The accepted chance that this call links two different sensors. The
            default is 1e-8.
        progress: Called with the files done and their total, in each pass.
        on_error: Called with each file that cannot be used and its error. The comparison then goes
            on without that file. By default the error is raised.

    Returns:
        The verdict for the two sides as wholes, with its score.

    Raises:
        InputError: A side has no usable file. Without `on_error`, one unusable file raises it too.
        FormatError: A camera file cannot be read.

    Examples:
        >>> spn.compare("unsorted/alpha_0.jpg", "unsorted/alpha_1.jpg").verdict
        'match'
    """
    sides = {"A": _opened(a), "B": _opened(b)}
    better, other = sorted(sides, key=lambda name: _merit(sides[name]), reverse=True)
    camera, questioned = sides[better], sides[other]
    if not isinstance(camera, Camera):
        camera = _enrolled(camera, better, load_extractor(extractor), progress, on_error)
    elif extractor is not None:
        raise InputError(f"{camera.name} keeps its own extractor, so name none")
    check_question([camera], "auto", false_alarm_rate)
    if isinstance(questioned, Camera):
        result = _one_direction(questioned, camera, false_alarm_rate, progress)
        other = questioned.name
        # The search finds zoom only in the probe, so the two swap roles before they are excluded.
        if result.verdict == "no_match":
            result = _one_direction(camera, questioned, false_alarm_rate, progress)
            camera, other = questioned, camera.name
    elif len(questioned) == 1:
        result = _single(open_probe(questioned[0], [camera], "auto", false_alarm_rate), camera)
    else:
        result = _pooled(questioned, camera, false_alarm_rate, progress, on_error)
    return replace(result, reason=f"{other} was tested against {camera.name}. {result.reason}")


def _opened(side: Side) -> Camera | Files:
    if isinstance(side, str | Path) and Path(side).suffix.lower() == SUFFIX:
        return Camera.load(side)
    if isinstance(side, Camera):
        return side
    # Arrays are copied, because a generator may refill the same one.
    files: Files = [
        i.copy() if isinstance(i, np.ndarray) else i for i in each_image(side, list_media)
    ]
    if not 0 < len(files) <= MOST_REFERENCES:
        raise InputError(f"each side needs from 1 to {MOST_REFERENCES:,} photos or clips")
    return files


def _merit(side: Camera | Files) -> tuple[int, int, int]:
    """Rank a side as a fingerprint: a camera wins, then larger pictures, then more of them."""
    if isinstance(side, Camera):
        return 1, math.prod(side.shape), len(side.references)
    sizes = [math.prod(each.shape) for each in gather(side, MOST_REFERENCES)]
    return 0, max(sizes), sizes.count(max(sizes))


def _enrolled(
    files: Files,
    name: str,
    extractor: Extractor,
    progress: Progress | None,
    on_error: OnError | None,
) -> Camera:
    enrolment = Enrolment(files, extractor, tolerant=on_error is not None, progress=progress)
    try:
        return enrolment.run(name)
    finally:  # If enrolment fails, the unreadable files may be the cause.
        for reference in enrolment.references:
            if reference.error and on_error:
                on_error(Path(reference.label), reference.error)


def _one_direction(
    probe: Camera, camera: Camera, rate: float, progress: Progress | None
) -> Comparison:
    """Search one fingerprint for another.

    Either of the two directions may give a match, so each gets half of the accepted rate, and its
    false-alarm probability counts twice.
    """
    inquiry = Inquiry([camera], "auto", rate / 2, progress)
    result = _single(FingerprintProbe(probe, inquiry), camera)
    return replace(result, false_alarm=min(2 * result.false_alarm, 1))


def _single(probe: Probe, camera: Camera) -> Comparison:
    probe.search()
    (found,) = probe.candidates
    return _of_candidate(found, camera, found.false_alarm)


def _of_candidate(found: Candidate, camera: Camera, false_alarm: float) -> Comparison:
    figures = found.score, false_alarm, found.uniqueness, int(found.transform is not None)
    return Comparison(found.verdict, found.code, found.reason, *figures, found.objections, camera)


def _pooled(
    files: Files, camera: Camera, rate: float, progress: Progress | None, on_error: OnError | None
) -> Comparison:
    """Test several files of one source against a camera.

    Photos that show the whole frame are summed and scored first, because that is cheap. If it finds
    nothing, each other file is searched in full. So is the first whole frame, since only a full
    search can exclude a camera. The sums get half of the false-alarm rate, and the single files
    share the other half.
    """
    report = progress or (lambda done, total: None)
    single_rate, inquiry = rate / 2 / len(files), Inquiry([camera], "auto", rate / 2, None)
    rigid, warped = Pool(camera), Pool(camera)
    to_search, usable = [], 0
    for file, probe in _probes(files, camera, single_rate, report, on_error):
        usable += 1
        is_pooled = isinstance(probe, PhotoProbe) and _add_whole_frame(probe, camera, rigid, warped)
        if not is_pooled or len(rigid) == 1:
            to_search.append(file)
    if not usable:
        raise InputError(f"none of the files to be tested against {camera.name} can be used")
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
                # This file was picked from all of them, which multiplies the hypotheses.
                found.add(probe, alignment._replace(placements=hypotheses * usable))
            report(done, len(to_search))
        if len(found) > 1 and inquiry.add(camera, found.alignment(), found.challenge):
            used = len(found)

    look = inquiry.best.get(camera)
    verdict, code, reason = decide(inquiry.evidence(camera, _obstacle(singles)), inquiry.rate)
    if used > 1:
        reason += f" The score pools {used} of its {usable} files."
    if verdict != "match" and (unsearched := usable - len(singles)):
        reason += f" {unsearched} of them were tested only as whole frames, not as crops."
    score, false_alarm = (look.alignment.score, min(2 * look.false_alarm, 1)) if look else (0, 1)
    uniqueness = "shared" if code == "shared_pattern" else camera.uniqueness
    objections = look.objections if look else ()
    return Comparison(
        verdict, code, reason, score, false_alarm, uniqueness, used, objections, camera
    )


def _probes(
    files: Files, camera: Camera, rate: float, progress: Progress, on_error: OnError | None
) -> Iterator[tuple[Path | np.ndarray, Probe]]:
    """Open the files one at a time, and pass each that cannot be used to `on_error`."""
    for done, file in enumerate(files, 1):
        try:
            probe = open_probe(file, [camera], "auto", rate)
        except SpnError as error:
            if not (on_error and isinstance(file, Path)):
                raise
            on_error(file, error)
        else:
            yield file, probe
        progress(done, len(files))


def _add_whole_frame(probe: PhotoProbe, camera: Camera, rigid: Pool, warped: Pool) -> bool:
    """Add a photo to the sums if it can be the sensor's whole frame, and tell whether it was.

    A messenger leaves no record of how it turned a photo, so the turn that scores best is taken.
    """
    frames = unmirrored_frames(probe.shape, camera.shape)
    frames = [frame for frame in frames if abs(frame.stretch - 1) < SAME_ASPECT]
    if not frames:
        return False
    planes = probe.residual(camera), camera.fingerprint
    best = best_of([measure(*planes, frame, len(frames)) for frame in frames])
    assert best
    # A copy of a reference would match by its noise alone, so it is searched singly instead.
    if probe.claim(camera, best, 0, planes[0]).copied:
        return False
    rigid.add(probe, best)
    if local := best_of([measure_locally(*planes, frame, len(frames)) for frame in frames]):
        warped.add(probe, local)
    return True


def _obstacle(singles: Sequence[Candidate]) -> Obstacle | None:
    """Say why a side is not `no_match`. It is, if one file is and none shows a trace."""
    telling = [each for each in singles if each.code == "trace" or each.objections]
    if not telling and any(each.verdict == "no_match" for each in singles):
        return None
    if first := next(iter(telling or singles), None):
        return Obstacle(
            first.code, f"Its files do not match, singly or pooled. One: {first.reason}"
        )
    return None
