from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulator.compression import through_jpeg


@pytest.fixture
def photo(study):
    return study.device.natural["nat/000"]


def test_photos_match_their_own_camera_and_no_sibling(study, cameras):
    for device in study.devices:
        results = [spn.identify(photo, cameras) for photo in device.natural.values()]
        expected = device.name if device is not study.devices[2] else None
        assert {result.camera for result in results} <= {expected, None}
        assert all(result.verdict != "no_match" for result in results if expected)
        assert sum(result.verdict == "match" for result in results) >= (4 if expected else 0)


def test_a_planted_pattern_is_found_without_the_simulator(cameras, rng):
    pattern = 0.01 * rng.standard_normal((128, 160))
    *flats, probe = (
        np.rint(150 * (1 + pattern) + rng.normal(0, 2, pattern.shape)).astype("u1")
        for _ in range(7)
    )
    camera = spn.enroll(flats, extractor=cameras[0].extractor.name)
    assert np.corrcoef(camera.fingerprint.ravel(), pattern.ravel())[0, 1] > 0.6
    assert spn.identify(probe, camera).verdict == "match"


@pytest.mark.parametrize("level", [0, 1, 128, 255])
def test_constant_images_are_inconclusive(cameras, level):
    blank = np.full((*cameras[0].shape, 3), level, np.uint8)
    result = spn.identify(blank, cameras)
    assert result.verdict == "inconclusive"
    assert np.isfinite([(c.pce, c.false_alarm) for c in result.candidates]).all()
    of_blanks = spn.enroll([blank // 2 + 15, blank // 2 + 20], extractor=cameras[0].extractor.name)
    assert spn.identify(blank, of_blanks).verdict == "inconclusive"


@pytest.mark.parametrize("deviation", [1, 5, 60])
def test_pure_noise_never_matches(cameras, rng, deviation):
    for _ in range(3):
        noise = np.clip(rng.normal(128, deviation, cameras[0].shape), 0, 255).astype(np.uint8)
        assert spn.identify(noise, cameras).candidates[0].false_alarm > 1e-4


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda photo: photo // 24, "dark"),
        (lambda photo: np.minimum(photo.astype(int) * 40 + 200, 255).astype(np.uint8), "saturated"),
        (lambda photo: through_jpeg(photo, 5), "compressed"),
        (lambda photo: np.asarray(Image.fromarray(photo).resize((400, 300))), "resizing"),
    ],
)
def test_a_hidden_pattern_is_not_called_absent(cameras, photo, spoil, cause):
    result = spn.identify(spoil(photo), cameras[1])
    assert result.verdict == "inconclusive"
    assert cause in result.reason


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_turns_are_found_and_reported(cameras, photo, mirrored, rotation):
    turned = np.rot90(photo, -rotation // 90)
    turned = turned[:, ::-1] if mirrored else turned
    result = spn.identify(turned, cameras)
    assert result.camera == "simulated_0"
    assert result.candidates[0].transform == spn.Transform(mirrored, rotation)
    assert (spn.identify(turned, cameras, "none").verdict == "match") == (
        not mirrored and not rotation
    )


def test_a_crop_is_placed(cameras, photo):
    result = spn.identify(photo[21:371, 13:480], cameras)
    assert result.camera == "simulated_0"
    assert result.candidates[0].transform == spn.Transform(offset=(21, 13))


def test_false_alarm_counts_cameras_turns_and_shifts(cameras, photo):
    def hypotheses(image, cameras, search):
        best = spn.identify(image, cameras, search).candidates[0]
        single = cameras[0].extractor.calibration.false_alarm(best.score, best.pixels)
        assert best.false_alarm == pytest.approx(single * best.hypotheses, abs=0)
        return best.hypotheses

    assert hypotheses(photo, cameras[:1], "none") == 1
    assert hypotheses(photo, cameras, "none") == 2
    # The first look gets half of the rate, and local alignment takes the next four.
    assert hypotheses(photo, cameras, "auto") == 2 * 2
    assert hypotheses(photo[::-1], cameras, "auto") == 2 * 3 * (6 * 7)
    assert hypotheses(photo[:-8, :-16], cameras, "full") == 2 * (4 * 9 * 17) * (6 * 7)


def test_many_cameras_give_the_same_match_and_a_short_list(photo, cameras):
    own = cameras[0]
    rng = np.random.default_rng(99)
    others = [
        replace(own, name=str(n), fingerprint=rng.standard_normal(own.shape, np.float32))
        for n in range(30)
    ]
    calls = []
    result = spn.identify(photo, [*others, own], progress=lambda *call: calls.append(call))
    assert (result.camera, len(result.candidates)) == (own.name, 5)
    assert result.candidates[0].pce == spn.identify(photo, own).candidates[0].pce
    assert calls == [(31, 31)]
    assert len(spn.identify(photo, others[:20], "none").candidates) == 20


def test_two_matching_cameras_name_neither(cameras, photo):
    result = spn.identify(photo, [cameras[0], replace(cameras[0], name="twin")])
    assert (result.verdict, result.camera) == ("inconclusive", None)
    assert "twin" in result.reason


def test_a_reference_is_scored_against_the_other_references(study, cameras):
    first, *others = study.device.flat.values()
    result = spn.identify(first, cameras)
    assert (result.verdict, result.code) == ("match", "reference")
    without = spn.identify(first, spn.enroll(others, extractor=cameras[0].extractor.name))
    assert 0.6 < result.candidates[0].score / without.candidates[0].score < 1.1
    alone = spn.identify(first, spn.enroll(first, extractor=cameras[0].extractor.name))
    assert (alone.verdict, alone.code) == ("inconclusive", "reference_copy")


def test_depth_and_container_do_not_matter(cameras, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "photo.png")
    expected = spn.identify(photo, cameras).candidates[0].pce
    for same in (tmp_path / "photo.png", photo.astype(np.uint16) * 257, np.asfortranarray(photo)):
        assert spn.identify(same, cameras).candidates[0].pce == pytest.approx(expected, rel=0.01)


def test_bad_questions_are_refused(cameras, photo):
    for arguments in (
        (photo, []),
        (photo, ["a.spn"]),
        (photo, cameras, "deep"),
        (photo[:63], cameras),
    ):
        with pytest.raises(spn.InputError):
            spn.identify(*arguments)


@pytest.mark.parametrize("extractor", ["wavelet", "universal"])
def test_the_real_nikons_are_told_apart(real_data, extractor):
    bodies = [real_data / "dresden" / name for name in ("Nikon_D70_0", "Nikon_D70_1")]
    cameras = [spn.enroll(body / "flat", name=body.name, extractor=extractor) for body in bodies]
    results = [
        (body.name, spn.identify(photo, cameras))
        for body in bodies
        for photo in sorted((body / "nat").iterdir())[::4]
    ]
    assert sum(result.camera == name for name, result in results) >= len(results) - 1
    for name, result in results:
        assert result.verdict != "no_match"
        assert all(c.false_alarm > 1e-4 for c in result.candidates if c.camera != name)


@pytest.mark.parametrize("references", ["flat", "natural"])
def test_a_watermark_that_two_cameras_print_is_no_match(study, cameras, references):
    def stamped(pixels):
        canvas = pixels.copy()
        for row, text in ((300, "SHOT ON A PHONE"), (350, "2019-07-09 08:38")):
            cv2.putText(canvas, text, (20, row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 150, 30), 3)
        return through_jpeg(canvas, 95)

    camera = spn.enroll(
        map(stamped, getattr(study.device, references).values()),
        extractor=cameras[0].extractor.name,
    )
    for photo in study.others[0].natural.values():
        assert spn.identify(stamped(photo), camera).candidates[0].false_alarm > 1e-3
    assert camera.fingerprint[:240].astype(bool).mean() > 0.85


def test_the_same_pixels_in_another_file_are_still_a_reference(study, cameras, tmp_path):
    Image.fromarray(study.device.flat["flat/000"]).save(tmp_path / "copy.png")
    assert spn.identify(tmp_path / "copy.png", cameras).code == "reference"


def test_names_tell_cameras_apart(study, cameras, photo, tmp_path):
    unnamed = [spn.enroll(d.flat.values(), extractor="wavelet") for d in study.devices[:2]]
    assert spn.identify(photo, unnamed).camera == unnamed[0].name != unnamed[1].name
    unnamed[0].save(tmp_path / "mine.spn")
    assert spn.Camera.load(tmp_path / "mine.spn").name == "mine"
    with pytest.raises(spn.InputError, match="two different cameras"):
        spn.identify(photo, [replace(camera, name="same") for camera in cameras])


def test_a_real_photo_that_was_shrunk_and_enlarged_is_not_excluded(real_data):
    body = real_data / "dresden/Nikon_D70_0"
    camera = spn.enroll(body / "flat", extractor="wavelet")
    for path in sorted((body / "nat").iterdir())[::2]:
        photo = Image.open(path)
        blurred = photo.reduce(3).resize(photo.size, Image.Resampling.BICUBIC)
        assert spn.identify(np.asarray(blurred), camera, "none").verdict != "no_match"
