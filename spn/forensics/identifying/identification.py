"""Which enrolled camera took a photo or clip?"""

from collections.abc import Iterable, Sequence
from typing import get_args

from spn.errors import InputError
from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.clip_probe import ClipProbe
from spn.forensics.identifying.inquiry import Inquiry, Search
from spn.forensics.identifying.photo_probe import PhotoProbe
from spn.forensics.identifying.probe import Probe
from spn.forensics.identifying.verdicts import Identification
from spn.forensics.inputs import Progress
from spn.forensics.policy import POLICY
from spn.media.images import ImageLike, read_photo
from spn.media.video import Clip, is_video

FALSE_ALARM_RATE = POLICY.match_rate


def identify(
    image: ImageLike,
    cameras: Camera | Iterable[Camera],
    search: Search = "auto",
    *,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    progress: Progress | None = None,
) -> Identification:
    """Tell which of some enrolled cameras took a photo or clip.

    Args:
        image: The path of a photo or clip, or an array. It needs at least 64 x 64 pixels.
        cameras: One camera or several.
        search: `"none"` tests the stored pixel grid. While nothing has matched, `"auto"` adds
            turns, mirror images, local alignment, digital zoom, straightening and trims, and crop
            and scale on sensors of another size. `"full"` tries all of these on every camera.
        false_alarm_rate: The accepted chance that this call names a wrong camera. Default: 1e-8.
        progress: Called with the comparisons done and planned, in each round of the search.

    Returns:
        The verdict, the matched camera's name, and the figures for each candidate.

    Raises:
        InputError: The image is unreadable or too small, no camera is given, two different cameras
            have one name, or an option is out of range.

    Examples:
        >>> cameras = [spn.Camera.load(f"cameras/{name}.spn") for name in ("alpha", "beta")]
        >>> result = spn.identify("questioned/beta_turned.jpg", cameras)
        >>> result.verdict, result.camera
        ('match', 'beta')
    """
    cameras = [cameras] if isinstance(cameras, Camera) else list(cameras)
    return examine(image, cameras, search, false_alarm_rate, progress).identification()


def examine(
    image: ImageLike,
    cameras: Sequence[Camera],
    search: Search,
    rate: float = FALSE_ALARM_RATE,
    progress: Progress | None = None,
) -> Probe:
    """Search as `identify` does, and return the probe, which keeps its pixels and residuals."""
    check_question(cameras, search, rate)
    probe = open_probe(image, cameras, search, rate, progress)
    probe.search()
    return probe


def open_probe(
    image: ImageLike,
    cameras: Sequence[Camera],
    search: Search,
    rate: float,
    progress: Progress | None = None,
) -> Probe:
    """Read a photo or open a clip, without searching it yet."""
    if is_video(image):
        return ClipProbe(Clip(image), Inquiry(cameras, search, rate, progress))  # type: ignore[arg-type]
    inquiry = Inquiry(cameras, search, rate, progress, is_only_look=search == "none")
    return PhotoProbe(read_photo(image), inquiry)


def check_question(cameras: Sequence[Camera], search: str, false_alarm_rate: float) -> None:
    """Refuse options that would make every probe's answer meaningless."""
    if not cameras or not all(isinstance(camera, Camera) for camera in cameras):
        raise InputError("give at least one camera, from spn.enroll or spn.Camera.load")
    seen: dict[str, object] = {}
    for camera in cameras:
        identity = camera.references, camera.extractor.identity
        if seen.setdefault(camera.name, identity) != identity:
            raise InputError(
                f"two different cameras are named {camera.name}; enroll one with --name"
            )
    if search not in get_args(Search):
        raise InputError(f"search must be auto, none or full, not {search!r}")
    if not 0 < false_alarm_rate < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm_rate}")
