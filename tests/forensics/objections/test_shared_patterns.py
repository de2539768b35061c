"""Simulated phones whose firmware prints the same noise in every device."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import spn
from spn.datasets.simulator.firmware import fixed_pattern, repeating_pattern
from spn.datasets.video.encoding import write_clip
from spn.forensics.cameras.known_sharing import known_sharing
from spn.media.metadata import Metadata
from spn.prnu.guards.repeats import find_lags

SHAPE = (384, 512)


@pytest.fixture(scope="module")
def phones(sensor):
    """Three devices. As in real phones, the sensor's pattern is coarser than the firmware's."""
    devices = [sensor(seed, SHAPE, 0.03) for seed in (21, 22, 23)]
    for device in devices:
        device.pattern = cv2.GaussianBlur(device.pattern, (0, 0), 1)
    return devices


@pytest.fixture(scope="module")
def lattice():
    return repeating_pattern(SHAPE, ((65, 60), (16, -83)), 1.0, np.random.default_rng(0))


@pytest.fixture(scope="module")
def grain():
    return fixed_pattern(SHAPE, 1.0, np.random.default_rng(0))


@pytest.fixture(scope="module", params=["wavelet", "universal"])
def repeating(request, phones, lattice):
    return spn.enroll(phones[0].photos(6, added=lattice), name="a", extractor=request.param)


def tagged(pixels, path, model, **tags):
    exif = Image.Exif()
    exif.update({0x010F: "Apple", 0x0110: model})
    exif.get_ifd(0x8769).update({0x829A: 0.01, **{int(tag): value for tag, value in tags.items()}})
    Image.fromarray(pixels).save(path, exif=exif, quality=97)
    return path


def assert_shared(result):
    best = result.candidates[0]
    assert best.false_alarm < 1e-8  # Or the case would show nothing.
    assert (result.verdict, result.code, best.uniqueness) == (
        "inconclusive",
        "shared_pattern",
        "shared",
    )


@settings(max_examples=8)
@given(st.integers(50, 110), st.integers(0, 60), st.integers(0, 40), st.integers(70, 150))
def test_repeats_are_found_on_any_lattice(a, b, c, d):
    rng = np.random.default_rng(a)
    noise = rng.standard_normal(SHAPE, np.float32)
    pattern = repeating_pattern(SHAPE, ((a, b), (c, -d)), 0.5, rng)
    lags = find_lags(noise + pattern, 8)
    steps = np.linalg.solve([[a, c], [b, -d]], np.array([lag[:2] for lag in lags[:2]]).T)
    assert np.allclose(steps, steps.round())
    assert not find_lags(noise + fixed_pattern(SHAPE, 0.5, rng), 8)


def test_a_repeating_pattern_is_subtracted_and_the_sensor_decides(repeating, phones, lattice):
    assert repeating.uniqueness == "shared"
    assert_shared(spn.identify(phones[1].shoot(added=lattice), repeating))
    for added in lattice, 0:
        result = spn.identify(phones[0].shoot(added=added), repeating)
        assert (result.verdict, result.candidates[0].uniqueness) == ("match", "shared")
    assert spn.identify(phones[1].shoot(), repeating).verdict == "inconclusive"


def test_fine_grain_that_does_not_repeat_does_not_pass_for_the_sensor(phones, lattice, grain):
    fine = grain - cv2.GaussianBlur(grain, (0, 0), 1)
    camera = spn.enroll(phones[0].photos(6, added=lattice + 1.5 * fine), extractor="wavelet")
    assert_shared(spn.identify(phones[1].shoot(added=lattice + 1.5 * fine), camera))


def test_so_it_is_in_copies_clips_sets_and_imports(repeating, phones, lattice, tmp_path):
    photos = phones[1].photos(4, added=lattice)
    assert_shared(spn.identify(cv2.resize(photos[0], (400, 300), interpolation=3), repeating))
    write_clip(tmp_path / "a.mp4", (np.dstack([p] * 3) for p in photos), crf=10, key_interval=1)
    assert_shared(spn.identify(tmp_path / "a.mp4", repeating, "none"))
    assert spn.compare(photos, repeating).code == "shared_pattern"
    spn.export_fingerprint(repeating, tmp_path / "a.npy")
    assert_shared(spn.identify(photos[0], spn.import_fingerprint(tmp_path / "a.npy")))


def test_a_reference_that_lacks_the_pattern_stays(sensor, lattice):
    faint = sensor(24, SHAPE, 0.0005)
    camera = spn.enroll([*faint.photos(5, added=lattice), faint.shoot()], extractor="wavelet")
    assert len(camera.references) == 6


@pytest.mark.parametrize("extractor", ["wavelet", "universal"])
def test_a_control_shows_what_is_shared_and_is_stored(phones, grain, extractor, tmp_path):
    first, second, third = phones
    controls = second.photos(5, added=grain)
    spn.enroll(first.photos(5, added=grain), extractor=extractor, controls=controls).save(
        tmp_path / "a.spn"
    )
    camera = spn.Camera.load(tmp_path / "a.spn")
    assert (camera.uniqueness, camera.controls[0].outcome) == ("shared", "shared")
    assert_shared(spn.identify(third.shoot(added=grain), camera))
    assert spn.identify(first.shoot(added=grain), camera).verdict == "match"


def test_a_control_that_shares_nothing_makes_the_camera_tested(phones, tmp_path, run_spn):
    first, second, _ = phones
    plain = spn.enroll(first.photos(4), extractor="wavelet")
    assert plain.uniqueness == "untested"
    assert spn.enroll([], add_to=plain, controls=[second.shoot()]).uniqueness == "untested"
    spn.enroll(second.photos(4), extractor="wavelet").save(tmp_path / "b.spn")
    (tmp_path / "own").mkdir()
    for number, pixels in enumerate(first.photos(4)):
        Image.fromarray(pixels).save(tmp_path / f"own/{number}.png")
    options = "-o", tmp_path / "a.spn", "--extractor", "wavelet", "--control", tmp_path / "b.spn"
    assert (
        "shares no pattern with the control b" in run_spn("enroll", tmp_path / "own", *options)[1]
    )
    assert json.loads(run_spn("info", tmp_path / "a.spn", "--json")[1])["uniqueness"] == "tested"
    with pytest.raises(spn.InputError, match="is 500 x 384"):
        spn.enroll([], add_to=plain, controls=[second.shoot()[:, :500]])


def test_cameras_in_one_question_are_each_others_controls(phones, grain):
    cameras = [
        spn.enroll(phone.photos(5, added=grain), name=name, extractor="wavelet")
        for name, phone in zip("ab", phones, strict=False)
    ]
    assert_shared(spn.identify(phones[2].shoot(added=grain), cameras))
    result = spn.identify(phones[1].shoot(added=grain), cameras)
    assert result.camera == "b"
    upside_down = replace(cameras[1], fingerprint=cameras[1].fingerprint[::-1, ::-1], record=None)
    assert_shared(spn.identify(phones[2].shoot(added=grain), [cameras[0], upside_down]))


def test_a_control_in_another_mode_clears_no_second_pattern(sensor, grain, rng):
    ramp, second = np.linspace(30, 200, SHAPE[1]), 1.5 * rng.standard_normal(SHAPE)
    own, control, stranger = (sensor(seed, SHAPE, 0.004) for seed in (25, 26, 27))
    both = 0.2 * grain + second
    controls = control.photos(6, scene=ramp, added=grain)
    camera = spn.enroll(
        own.photos(6, scene=ramp, added=both), extractor="wavelet", controls=controls
    )
    assert camera.has_sharing_control
    assert_shared(spn.identify(stranger.shoot(ramp, both), camera))


def test_a_pattern_in_only_some_references_is_a_modes(phones, grain):
    references = phones[0].photos(4, added=grain) + phones[0].photos(2)
    camera = spn.enroll(references, extractor="wavelet")
    assert_shared(spn.identify(phones[1].shoot(added=grain), camera))


def test_grain_that_is_as_strong_in_the_shadows_is_no_sensors(phones, grain):
    ramp = np.linspace(25, 180, SHAPE[1])
    camera = spn.enroll(phones[0].photos(5, added=grain), extractor="wavelet")
    assert_shared(spn.identify(phones[1].shoot(ramp, grain), camera))
    plain = spn.enroll(phones[0].photos(5), extractor="wavelet")
    assert spn.identify(phones[0].shoot(ramp), plain).verdict == "match"


def test_a_listed_model_needs_a_control(phones, grain, tmp_path):
    paths = [
        tagged(pixels, tmp_path / f"{number}.jpg", "SM-A705FN")
        for number, pixels in enumerate(phones[0].photos(5, added=grain))
    ]
    camera = spn.enroll(paths[1:], extractor="wavelet")
    assert camera.findings[0].metadata.model == "SM-A705FN"
    assert_shared(spn.identify(phones[1].shoot(added=grain), camera))
    # A camera that knows no metadata, as in format version 1, goes by the probe's.
    unknowing = replace(
        camera, findings=tuple(replace(f, metadata=Metadata()) for f in camera.findings)
    )
    assert_shared(spn.identify(paths[0], unknowing))
    controlled = spn.enroll([], add_to=camera, controls=phones[1].photos(4, added=grain))
    assert spn.identify(paths[0], controlled).verdict == "match"


def test_portraits_are_left_out_and_mixed_models_reported(phones, tmp_path, run_spn):
    for number, pixels in enumerate(phones[0].photos(4)):
        mode = {str(0xA401): 8} if number == 3 else {}
        tagged(pixels, tmp_path / f"{number}.jpg", f"iPhone {11 + (number == 0)}", **mode)
    _, out, err = run_spn("enroll", tmp_path, "-o", tmp_path / "a.spn", "--extractor", "wavelet")
    assert "mix models" in out
    assert "3.jpg: left out. A pattern is shared between iPhones in portrait mode" in err


@pytest.mark.parametrize(
    ("model", "shape", "is_listed"),
    [
        ("SM-G973F", (3024, 4032), True),
        ("SM-A505G", (3024, 4032), True),
        (None, (5712, 4284), True),
        ("iPhone 16 Pro", (3024, 4032), False),
        ("SM-A202F", (2322, 4128), False),
        (None, (3024, 4032), False),
    ],
)
def test_the_table(model, shape, is_listed):
    assert bool(known_sharing(shape, [Metadata(model=model)])) == is_listed
