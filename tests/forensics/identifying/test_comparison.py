import json

import cv2
import numpy as np
import pytest
from PIL import Image

import spn


@pytest.fixture(scope="module")
def pair(sensor):
    return sensor(31), sensor(32)


@pytest.fixture(scope="module")
def camera(pair):
    return spn.enroll(pair[0].photos(6), name="own", extractor="wavelet")


def posted(device, count, noise):
    """Shrunk, and every second one turned upright."""
    small = (
        cv2.resize(p, (208, 160), interpolation=cv2.INTER_AREA)
        for p in device.photos(count, noise=noise)
    )
    return [np.rot90(pixels, number % 2) for number, pixels in enumerate(small)]


def test_two_photos(pair):
    first, second = pair
    assert spn.compare(first.shoot(), first.shoot(), extractor="wavelet").verdict == "match"
    assert spn.compare(first.shoot(), second.shoot(), extractor="wavelet").verdict != "match"
    photo = first.shoot()
    assert spn.compare(photo, photo, extractor="wavelet").code == "reference_copy"


def test_copies_too_faint_alone_add_up_on_either_side(pair, camera):
    copies = posted(pair[0], 8, 45)
    assert all(spn.identify(copy, camera).verdict != "match" for copy in copies[:2])
    result = spn.compare(copies, camera)
    assert (result.verdict, result.pooled) == ("match", 8)
    assert spn.compare(camera, copies).score == result.score
    assert spn.compare(posted(pair[1], 3, 45), camera).false_alarm > 1e-3


def test_one_file_many_times_is_no_more_evidence(pair, camera):
    (copy,) = posted(pair[0], 1, 45)
    assert spn.compare([copy] * 4, camera).score == pytest.approx(
        spn.compare([copy] * 2, camera).score, rel=0.01
    )


def test_crops_are_searched_one_by_one(pair, camera):
    assert spn.compare([p[30:290, 9:200] for p in pair[0].photos(2)], camera).verdict == "match"


def test_a_camera_is_found_in_a_library(pair, camera):
    again, other = (spn.enroll(device.photos(5), extractor="wavelet") for device in pair)
    assert spn.compare(again, camera).verdict == "match"
    assert spn.compare(other, camera).verdict == "no_match"
    assert spn.compare(camera, camera).code == "reference_copy"


def test_two_cameras_report_the_chance_that_their_verdict_rests_on(pair, camera):
    faint = spn.enroll(pair[0].photos(2, noise=60), extractor="wavelet")
    chance = spn.compare(faint, camera).false_alarm
    assert 0 < chance < 1e-4
    assert spn.compare(faint, camera, false_alarm_rate=1.1 * chance).verdict == "match"
    assert spn.compare(faint, camera, false_alarm_rate=0.9 * chance).verdict != "match"


def test_a_zoomed_camera_is_found_from_either_side(pair, camera):
    photos = (cv2.resize(p[40:280, 52:364], (416, 320), interpolation=2) for p in pair[0].photos(7))
    zoomed = spn.enroll(photos, extractor="wavelet")
    assert spn.compare(zoomed, camera).verdict == spn.compare(camera, zoomed).verdict == "match"


def test_the_command(pair, camera, tmp_path, run_spn):
    camera.save(tmp_path / "own.spn")
    (tmp_path / "posts").mkdir()
    for number, pixels in enumerate(posted(pair[0], 3, 2)):
        Image.fromarray(pixels).save(tmp_path / f"posts/{number}.png")
    status, out, _ = run_spn("compare", tmp_path / "posts", tmp_path / "own.spn", "--json")
    row = json.loads(out)
    assert (status, row["verdict"], row["code"], row["pooled"]) == (0, "match", "sensor_pattern", 3)
    assert run_spn("compare", tmp_path / "gone.jpg", tmp_path / "own.spn")[0] == 2
    with pytest.raises(spn.InputError, match="each side"):
        spn.compare([], camera)


@pytest.mark.parametrize("other", ["own.spn", "one.png"], ids=["tested", "enrolled"])
def test_the_command_names_unreadable_files_and_goes_on(other, pair, camera, tmp_path, run_spn):
    camera.save(tmp_path / "own.spn")
    (posts := tmp_path / "posts").mkdir()
    for name in "one", "posts/a", "posts/b":
        Image.fromarray(pair[0].shoot()).save(tmp_path / f"{name}.png")
    # The first fails only when it is decoded, and the second as soon as its header is read.
    (cut := posts / "cut.png").write_bytes((posts / "a.png").read_bytes()[:2000])
    (empty := posts / "empty.jpg").touch()
    sides, report = (posts, tmp_path / other), tmp_path / "report.html"
    options = ["--extractor", "wavelet"] if other == "one.png" else []

    status, out, errors = run_spn("compare", *sides, *options, "--json", "--report", report)
    row = json.loads(out)
    assert (status, row["verdict"]) == (2, "match")
    assert [each["file"] for each in row["errors"]] == [str(cut), str(empty)]
    for text in errors, report.read_text().partition('id="passed-over"')[2]:
        assert str(cut) in text
        assert str(empty) in text
    with pytest.raises(spn.InputError, match=r"cut\.png|empty\.jpg"):
        spn.compare(*sides)
    with pytest.raises(spn.InputError, match="none of the files"):
        spn.compare([cut, empty], camera, on_error=lambda *_: None)
