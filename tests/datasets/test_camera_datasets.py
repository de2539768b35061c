from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spn.datasets import fingerprints
from spn.datasets.devices import Device
from spn.datasets.simulator import Pipeline, capture, random_phone, random_pipeline
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field, random_view
from spn.datasets.splits import split_device, split_devices
from spn.errors import MissingDataError
from spn.prnu.correlation import correlation
from spn.prnu.grey import to_grey
from spn.prnu.wavelet import wavelet_residual

ROLES = ("fingerprint", "training", "validation", "test")


def device(flat, natural):
    photos = [np.full((4, 4), number, np.uint16) for number in range(flat + natural)]
    return Device(
        "a",
        {f"flat/{n}": photos[n] for n in range(flat)},
        {f"nat/{n}": photos[flat + n] for n in range(natural)},
    )


def digests(split):
    return [[shot.sha256 for shot in getattr(split, role)] for role in ROLES]


@given(st.integers(0, 5), st.integers(4, 220), st.integers(0, 99))
def test_each_photo_has_exactly_one_role(flat, natural, seed):
    roles = digests(split_device(device(flat, natural), seed))
    assert all(roles)
    assert len(set().union(*roles)) == sum(map(len, roles)) == flat + natural


def test_splits_follow_the_paper_and_the_seed_but_not_names():
    photos = device(5, 132)
    split = digests(split_device(photos, 0))
    assert [len(role) for role in split] == [5, 100, 8, 24]
    renamed = replace(
        photos, natural={f"x{n}": p for n, p in enumerate(reversed(photos.natural.values()))}
    )
    assert digests(split_device(renamed, 0)) == split != digests(split_device(photos, 1))


def test_copies_and_odd_sizes_are_left_out():
    photos = device(2, 6)
    extra = {"copy": photos.flat["flat/0"], "odd": np.zeros((5, 4), np.uint8)}
    assert set(split_device(replace(photos, natural=photos.natural | extra), 0).left_out) == set(
        extra
    )
    with pytest.raises(MissingDataError, match="both"):
        split_devices([photos, replace(photos, name="b")], 0)
    with pytest.raises(MissingDataError, match="at least 3"):
        split_device(device(2, 2), 0)


def test_fingerprints_are_cached_by_content(study, tmp_path, monkeypatch):
    shots = split_device(study.device, 0).fingerprint
    first = fingerprints.wavelet_camera(shots, tmp_path)
    fingerprints.wavelet_camera(shots[1:], tmp_path)
    monkeypatch.setattr(fingerprints, "enroll", None)
    again = fingerprints.wavelet_camera([shot._replace(name="moved") for shot in shots], tmp_path)
    assert np.array_equal(first.fingerprint, again.fingerprint)
    assert len(list(tmp_path.glob("*.spn"))) == 2


def test_racing_jobs_enroll_once(study, tmp_path, monkeypatch):
    shots, calls, enroll = split_device(study.device, 0).fingerprint[:2], [], fingerprints.enroll
    monkeypatch.setattr(fingerprints, "enroll", lambda *a, **k: calls.append(1) or enroll(*a, **k))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(fingerprints.wavelet_camera, [shots] * 4, [tmp_path / "new"] * 4)
    assert len(calls) == 1
    assert all(np.array_equal(first.fingerprint, other.fingerprint) for other in others)


@given(st.integers(0, 10**6), st.booleans())
def test_any_drawn_camera_takes_a_photo(seed, is_phone):
    rng = np.random.default_rng(seed)
    pipeline = random_phone(rng) if is_phone else random_pipeline(rng, simple_share=0.2)
    pixels, evidence = capture(random_view(bundled_scenes(), (96, 128), rng), pipeline, rng)
    assert (pixels.dtype, pixels.shape) == (np.uint8, (*evidence.shape, 3))
    assert np.isfinite(evidence).all()


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"mosaic": None},
        {"mosaic": 3},
        {"zoom": 1.3},
        {"scale": 0.7},
        {"shift": (3, 5), "second_quality": 90},
        {"video_qp": 18},
        {"denoiser": "median"},
        {"denoiser": "pyramid", "local_tone": 0.4},
        {"frames": 5},
        {"quality": None, "heic_qp": 16},
    ],
)
def test_planted_evidence_stays_aligned_with_the_pixels(rng, change):
    pixels, evidence = capture(random_flat_field((128, 128), rng), Pipeline(snr=25, **change), rng)
    residual = wavelet_residual(to_grey(pixels), 3)
    moved = [
        correlation(np.roll(residual, step, axis), evidence) for step in (1, -1) for axis in (0, 1)
    ]
    assert correlation(residual, evidence) > max(0.3, *moved)


def test_merging_frames_lowers_the_noise_and_smears_the_pattern(rng):
    flat, pattern = np.full((128, 128, 3), 0.5, "f4"), rng.normal(0, 0.02, (128, 128)).astype("f4")
    plain = {"mosaic": None, "denoising": 0, "sharpening": 0, "quality": None, "snr": 20}

    def noise_and_pattern(frames):
        pipeline = Pipeline(frames=frames, shake=1.5, **plain)
        shots = np.array([to_grey(capture(flat, pipeline, rng, pattern).pixels) for _ in range(8)])
        return shots.std(axis=0).mean(), np.mean((shots - shots.mean()) * pattern)

    noise, kept = np.divide(noise_and_pattern(9), noise_and_pattern(1))
    assert noise < 0.4
    assert 0.1 < kept < 0.4  # The first frame's ninth, and a little of the smeared rest.
