"""Video source attribution, as in Figure 5 of the SPN-CNN paper, with wrong cameras added."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from spn.datasets.devices import Study
from spn.datasets.fingerprints import wavelet_camera
from spn.datasets.splits import split_devices
from spn.datasets.video.sets import Recording, aligned, clip_set, require
from spn.evaluation.methods import enroll_window, load_methods, photos_seen, trained_for
from spn.evaluation.survey import DISPLACED, displaced
from spn.evaluation.tables import csv_rows
from spn.evaluation.video_results import FrameScore, summarise, write_results
from spn.forensics.identifying.frame_sum import FrameSum
from spn.media.video import Clip
from spn.prnu.correlation import pce
from spn.prnu.fingerprint import Extractor

MOST_WRONG_CAMERAS = 3


def evaluate_video(
    *,
    run_dir: str,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    cache_dir: str | None,
    weights: str | Sequence[str] | None,
    extractors: Sequence[str],
    frames: int,
    simulation: dict[str, int],
) -> dict[str, dict[str, Any]]:
    """Score the first `frames` frames of the camera's held-out clips, singly and summed."""
    folder, methods = Path(run_dir), load_methods(extractors, weights)
    own, *others = split_devices(study.devices[: 1 + MOST_WRONG_CAMERAS], split_seed, limit_photos)
    clips = clip_set(own, folder / "clips", **simulation)
    is_trained = any(map(trained_for, methods.values()))
    seen = photos_seen(methods)
    unseen = [
        recording
        for recording in clips.held_out + ([] if is_trained else clips.training)
        if seen.isdisjoint([recording.sha256, *recording.photos])
    ]
    recordings = aligned(unseen, wavelet_camera(own.fingerprint, cache_dir))
    require(recordings, own, "that no network was trained on")

    scores: list[FrameScore] = []
    for method, extractor in methods.items():
        whole = np.s_[:, :]
        fingerprints = {
            split.device.name: enroll_window(
                extractor, split.fingerprint, whole, cache_dir
            ).fingerprint
            for split in (own, *others)
        }
        if not others:
            fingerprints[DISPLACED] = displaced(fingerprints[own.device.name])
        for recording in recordings:
            scores += _scores(method, extractor, recording, fingerprints, frames)
    with csv_rows(folder / "scores.csv", FrameScore._fields) as write:
        for score in scores:
            write(score)
    write_results(scores, folder, simulated=clips.simulated)
    return {
        name: found | {"simulated": clips.simulated} for name, found in summarise(scores).items()
    }


def _scores(
    method: str,
    extractor: Extractor,
    recording: Recording,
    fingerprints: dict[str, np.ndarray],
    frames: int,
) -> Iterator[FrameScore]:
    """Score each frame, and their sum, against each fingerprint. The first is the right one."""
    assert recording.transform
    clip = Clip(recording.path)
    patterns = {
        camera: recording.transform.onto_probe(fingerprint, clip.shape)
        for camera, fingerprint in fingerprints.items()
    }

    def against_all(kind: str, count: int, residual: np.ndarray) -> Iterator[FrameScore]:
        for number, (camera, pattern) in enumerate(patterns.items()):
            found = pce(residual, pattern)
            yield FrameScore(method, recording.name, camera, number == 0, kind, count, found)

    total = FrameSum(extractor, clip.shape)
    for frame in islice(clip.in_order(), frames):
        _, residual = total.add(frame)
        yield from against_all("I" if frame.is_intra else "other", total.count, residual)
    for count, residual in total.history(total.count):
        yield from against_all("sum", count, residual)
