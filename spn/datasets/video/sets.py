"""Each camera's clips: found in VISION's layout or a folder, or else simulated."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hashing.pixels import as_rgb8
from spn.datasets.public.vision import MISPLACED
from spn.datasets.simulator.scenes import bundled_scenes, random_view
from spn.datasets.splits import Split
from spn.datasets.video.encoding import write_clip
from spn.errors import MissingDataError
from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.identification import identify
from spn.media.files import list_files
from spn.media.images import read_pixels
from spn.media.video import VIDEO_SUFFIXES
from spn.search.geometry import Transform
from spn.storage import file_digest

_SOCIAL_COPY = re.compile("_V_.*(YT|WA)_")  # How VISION names copies from YouTube and WhatsApp.
TRAINING_SHARE = 5 / 18  # The share of the clips that the SPN-CNN paper trains on.
LEAST_SCALE, WIDTH = 0.4, 1920
PHOTOS_PER_CLIP = 3
PAN = 3  # How far a simulated camera pans in each frame, in sensor pixels.

log = logging.getLogger(__name__)


class Recording(NamedTuple):
    """One clip of a camera.

    Attributes:
        transform: Where its frames lie on the sensor. It is known from the start only if simulated.
        photos: If it was made from still photos, their digests.
    """

    name: str
    path: Path
    sha256: str
    transform: Transform | None = None
    photos: tuple[str, ...] = ()


class ClipSet(NamedTuple):
    """One camera's clips, divided into those for training and those held out."""

    training: list[Recording]
    held_out: list[Recording]
    simulated: bool


def clip_set(split: Split, scratch: Path, *, clips: int, frames: int, crf: int) -> ClipSet:
    """The device's own clips if it has any. Otherwise some are encoded into `scratch`.

    A simulated camera films `clips` pans of `frames` frames. A real one's photos become I-frames.
    """
    found = list(_own_clips(split))
    recordings = found or list(_simulated_clips(split, scratch, clips, frames, crf))
    if found:
        recordings.sort(key=lambda recording: recording.sha256)
    order = np.random.default_rng(split.seed).permutation(len(recordings))
    training = round(TRAINING_SHARE * len(recordings))
    shuffled = [recordings[index] for index in order]
    return ClipSet(shuffled[:training], shuffled[training:], simulated=not found)


def aligned(recordings: Sequence[Recording], camera: Camera) -> list[Recording]:
    """The recordings that are not stabilized and match the camera, each with its transform."""
    placed = []
    for recording in recordings:
        if not recording.transform:
            result = identify(recording.path, camera)
            is_rigid = result.clip and not (result.clip.stabilized or result.candidates[0].warped)
            if result.verdict != "match" or not is_rigid:
                log.warning("%s is left out: it is stabilized, bent or unmatched", recording.name)
                continue
            recording = recording._replace(transform=result.candidates[0].transform)
        placed.append(recording)
    return placed


def require(recordings: list[Recording], split: Split, purpose: str) -> list[Recording]:
    if not recordings:
        raise MissingDataError(
            f"{split.device.name} has too few steady clips {purpose}; they belong in its videos/"
        )
    return recordings


def _own_clips(split: Split) -> Iterator[Recording]:
    folder = split.device.videos
    for path in list_files([folder], VIDEO_SUFFIXES, "videos") if folder else ():
        if not (_SOCIAL_COPY.search(path.name) or MISPLACED.search(path.name)):
            yield Recording(path.name, path, file_digest(path))


def _simulated_clips(
    split: Split, scratch: Path, clips: int, frames: int, crf: int
) -> Iterator[Recording]:
    height, width = split.shape
    scale = max(min(WIDTH / width, 0.8), LEAST_SCALE)
    shape = int(0.84 * height * scale) // 2 * 2, int(width * scale) // 2 * 2
    transform = Transform(offset=(height // 12, 0), scale=scale)
    scratch.mkdir(parents=True, exist_ok=True)
    stem = hashlib.sha256(split.device.name.encode(errors="replace")).hexdigest()[:8]

    shots = split.training + split.validation + split.test
    groups = [shots[n : n + PHOTOS_PER_CLIP] for n in range(0, len(shots), PHOTOS_PER_CLIP)]
    if split.device.shoot:
        groups = [[] for _ in range(clips)]
    for number, group in enumerate(groups):
        pictures = (as_rgb8(read_pixels(shot.image)) for shot in group)
        path = scratch / f"{stem}_{number:02}.mp4"
        write_clip(
            path,
            (
                transform.onto_probe(p, shape)
                for p in (pictures if group else _pan(split, frames, number))
            ),
            crf=crf,
            key_interval=1 if group else 5,
        )
        photos = tuple(shot.sha256 for shot in group)
        yield Recording(f"simulated {number}", path, file_digest(path), transform, photos)


def _pan(split: Split, frames: int, number: int) -> Iterator[np.ndarray]:
    assert split.device.shoot
    height, width = split.shape
    rng = np.random.default_rng([number, *split.device.name.encode()])
    scene = random_view(bundled_scenes(), (height, width + PAN * frames), rng)
    for frame in range(frames):
        yield split.device.shoot(scene[:, PAN * frame :][:, :width].copy(), rng)
