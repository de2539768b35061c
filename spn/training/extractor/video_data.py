"""Training data for one camera's video: patches of frames, against the aligned fingerprint."""

from pathlib import Path
from typing import Any

import numpy as np

from spn.datasets.devices import Study
from spn.datasets.fingerprints import wavelet_camera
from spn.datasets.simulated import stranger
from spn.datasets.video.sets import Recording, aligned, clip_set, require
from spn.media.images import read_pixels
from spn.media.video import Clip
from spn.prnu.fingerprint import centre
from spn.training.extractor.camera_data import CameraData
from spn.training.validation import ValidationSet


class VideoData(CameraData):
    """The SPN-CNN paper's section IV-C. One held-out clip is used for validation.

    Args:
        frames_per_clip: How many frames are taken from each clip, I-frames first.
        run_dir: Simulated clips are written below it.
        simulation: Arguments of `clip_set`.
        **common: As for `CameraData`.
    """

    def __init__(
        self,
        study: Study,
        frames_per_clip: int,
        run_dir: str,
        simulation: dict[str, int],
        **common: Any,
    ) -> None:
        super().__init__(study, **common)
        own = self.splits[0]
        clips = clip_set(own, Path(run_dir, "clips"), **simulation)
        camera = wavelet_camera(own.fingerprint, self.cache_dir)
        self._training = require(aligned(clips.training, camera), own, "to train on")
        placed = (found for clip in clips.held_out for found in aligned([clip], camera))
        self._validation = require([*filter(None, [next(placed, None)])], own, "to validate on")[0]

        self.photos, self.targets = [], []
        for recording in self._training:
            assert recording.transform
            frames = _frames(recording, frames_per_clip)
            target = recording.transform.onto_probe(self.target, frames[0].shape[:2])
            self.photos += frames
            self.targets += [target / target.std()] * len(frames)
        self.validation_sets = [
            self._validation_set(common["validation_side"], common["validation_photos"])
        ]

    def seen(self) -> set[str]:
        clips = (*self._training, self._validation)
        return super().seen() | {digest for clip in clips for digest in (clip.sha256, *clip.photos)}

    def _validation_set(self, side: int, photos: int) -> ValidationSet:
        """The validation clip's frames, with the references resampled onto their pixel grid."""
        transform, frames = self._validation.transform, _frames(self._validation, photos)
        assert transform
        shape = frames[0].shape[:2]
        window = centre(shape, (side, side))
        references = [
            transform.onto_probe(read_pixels(shot.image), shape)[window]
            for shot in self.splits[0].fingerprint
        ]
        wrong = stranger(references[0].shape[:2], photos)
        return ValidationSet(references, [frame[window] for frame in frames], wrong)


def _frames(recording: Recording, most: int) -> list[np.ndarray]:
    return [frame.pixels for frame in Clip(recording.path).frames(most)]
