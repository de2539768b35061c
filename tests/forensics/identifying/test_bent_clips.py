import numpy as np
import pytest

import spn
from spn.datasets.simulator.firmware import drifted
from spn.datasets.video.encoding import write_clip
from spn.forensics.identifying.inquiry import Inquiry
from spn.forensics.identifying.stabilized import FrameSet, bent_steps, registrations
from spn.media.video import Clip

SENSOR, FRAME = (448, 640), (416, 624)


def exposures(count, seed):
    pattern = np.random.default_rng(0).normal(0, 0.005, (*SENSOR, 1))
    noise = np.random.default_rng(seed).normal(0, 3, (count, *SENSOR, 1))
    return np.rint(150 * (1 + pattern) + noise).astype(np.uint8).repeat(3, axis=3)


@pytest.fixture(scope="module")
def camera():
    return spn.enroll(exposures(8, 1), extractor="wavelet")


def bent_frames(path, seeds):
    crops = exposures(len(seeds), 2)[:, 16 : 16 + FRAME[0], 8 : 8 + FRAME[1]]
    bends = map(np.random.default_rng, seeds)
    frames = (drifted(crop, 4, rng) for crop, rng in zip(crops, bends, strict=True))
    write_clip(path, frames, crf=8, key_interval=1)
    return FrameSet([(frame, {}) for frame in Clip(path).frames(len(seeds))])


def test_frames_that_are_bent_alike_are_aligned_as_a_sum(camera, tmp_path):
    frames = bent_frames(tmp_path / "lens.mp4", [1, 1, 1])
    total = sum(frames.residual(camera.extractor, number) for number in range(3))
    tries = (step.run(total, [camera.fingerprint])[0] for step in bent_steps(FRAME, SENSOR))
    found = next(filter(None, tries))
    assert found.warp
    assert Inquiry([camera], "auto", 1e-8, None).weigh(camera, found).false_alarm < 1e-8


def test_frames_that_are_bent_differently_each_get_a_warp(camera, tmp_path):
    frames = bent_frames(tmp_path / "stabilized.mp4", [1, 2, 3])
    tries = registrations(frames, camera, Inquiry([camera], "auto", 1e-8, None))
    found, registration = next((found, own) for found, own in tries if found and found.warp)
    (_, anchor), *others = registration
    assert len(others) == 2
    assert found.score > 1.2 * anchor.score
    assert found.placements > np.prod([float(placed.placements) for _, placed in registration])
