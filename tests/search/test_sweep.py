import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from spn.prnu.correlation import correlation
from spn.search import sweep as sweeps
from spn.search.geometry import TURNS, Transform
from spn.search.steps import try_sweep
from spn.search.sweep import Sweep, scan

SENSOR = np.random.default_rng(0).standard_normal((240, 320), np.float32)
turns = st.sampled_from(TURNS)


def shared(turn, box, size):
    """Crop, resize and turn with Pillow, whose geometry is not ours."""
    image = Image.fromarray(SENSOR).resize(size, Image.Resampling.LANCZOS, box)
    image = image.rotate(-turn.rotation, expand=True)
    return np.asarray(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if turn.mirrored else image)


@given(turns, st.integers(0, 90), st.integers(0, 110), st.sampled_from([0.4, 0.7, 1, 1.5, 2]))
def test_a_transform_says_what_pillow_did(turn, top, left, scale):
    probe = shared(
        turn, (left, top, left + 200, top + 150), (round(200 * scale), round(150 * scale))
    )
    transform = Transform(turn.mirrored, turn.rotation, (top, left), scale)
    assert correlation(*transform.overlap(probe, SENSOR)) > 0.9
    assert correlation(probe, transform.onto_probe(SENSOR, probe.shape)) > 0.9
    assert transform.covered(probe.shape, SENSOR.shape) == np.s_[top : top + 150, left : left + 200]
    assert np.allclose(transform.centre(probe.shape), (left + 100, top + 75))


@given(turns, st.integers(0, 90), st.integers(0, 110), st.integers(90, 380))
def test_a_sweep_recovers_the_turn_crop_and_scale(turn, top, left, width):
    probe = shared(turn, (left, top, left + 200, top + 150), (width // 4 * 4, width // 4 * 3))
    probe = probe + np.random.default_rng(width).normal(0, probe.std(), probe.shape).astype("f4")
    scale = width // 4 / 50
    alike = tuple(other for other in TURNS if other.rotation % 180 == turn.rotation % 180)
    sweep = Sweep(probe.shape, SENSOR.shape, alike, (0.93 * scale, 1.1 * scale), 0, 2, 0.5)
    (found,) = try_sweep(sweep, probe, [SENSOR])
    assert (found.transform.mirrored, found.transform.rotation) == (turn.mirrored, turn.rotation)
    assert found.transform.scale == pytest.approx(scale, rel=0.005)
    assert found.transform.offset == pytest.approx((top, left), abs=0.9)


@pytest.mark.parametrize("turn", TURNS[::3])
def test_a_tilt_is_recovered_with_its_sign(turn):
    # OpenCV's positive angles turn counter-clockwise, so the transform must turn it back.
    tilted = cv2.warpAffine(SENSOR, cv2.getRotationMatrix2D((160, 120), 0.8, 1), (320, 240))
    probe = np.ascontiguousarray(turn.unturn(tilted[20:220, 30:290]))
    sweep = Sweep(probe.shape, SENSOR.shape, (turn,), (1, 1), 1.5, resolution=0.6)
    (found,) = try_sweep(sweep, probe, [SENSOR])
    assert found.transform.tilt == pytest.approx(-0.8, abs=0.1)


def test_only_offsets_that_fit_are_counted():
    sweep = Sweep((200, 300), SENSOR.shape, TURNS[:1], (1, 1))
    assert sweep.placements == 41 * 21
    wrapped = np.roll(SENSOR, (-100, -100), (0, 1))[:200, :300]
    assert scan(sweep, wrapped, [SENSOR])[0][0].height < 5


def test_pytorch_gives_the_same_leads(monkeypatch):
    """The GPU's code, on the CPU."""
    probe = shared(TURNS[2], (30, 20, 230, 170), (160, 120))
    sweep = Sweep(probe.shape, SENSOR.shape, TURNS[::2], (0.75, 0.85), resolution=0.6)
    expected = scan(sweep, probe, [SENSOR])[0][0]
    monkeypatch.setattr(sweeps, "_backend", lambda: (torch, torch.fft, torch.from_numpy))
    found = scan(sweep, probe, [SENSOR])[0][0]
    assert found.transform == expected.transform
    assert found.height == pytest.approx(expected.height, rel=1e-3)
