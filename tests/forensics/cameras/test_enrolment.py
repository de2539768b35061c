import json
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulator import Pipeline, capture
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.simulator.scenes import bundled_scenes, random_view
from spn.datasets.video.encoding import write_clip
from spn.forensics.cameras.enrolment import enroll_with
from spn.forensics.extractors import WaveletExtractor
from spn.media.files import list_photos
from spn.media.images import read_pixels
from spn.prnu import fingerprint
from spn.prnu.correlation import correlation

pytestmark = pytest.mark.filterwarnings("ignore::spn.EnrolmentWarning")


@pytest.fixture(scope="module")
def photos():
    """Eight flats of each of two simulated cameras with a clear pattern."""
    from spn.datasets.simulated import simulated_device

    devices = (simulated_device("", (7, n), (256, 320), 8, 0, deviation=0.015) for n in range(2))
    return [list(device.flat.values()) for device in devices]


@pytest.fixture(scope="module")
def clean(photos):
    return enroll(photos[0])


def enroll(images, **options):
    return spn.enroll(images, extractor="wavelet", **options)


def issues(camera):
    return [(finding.issue, finding.used) for finding in camera.findings if finding.issue]


@pytest.mark.parametrize(
    ("extra", "issue"),
    [
        (lambda own, other: own[2].copy(), "copy"),
        (lambda own, other: own[2].astype(np.uint16) * 257, "copy"),
        (lambda own, other: through_jpeg(own[2], 70), "copy"),
        (lambda own, other: own[2][:200], "size"),
        (lambda own, other: own[2][:9], "size"),
        (lambda own, other: own[2] // 32, "dark"),
        (lambda own, other: np.full_like(own[2], 255), "saturated"),
        (lambda own, other: other[0], "stray"),
        (lambda own, other: np.rot90(other[0]), "turned"),
    ],
)
def test_what_would_harm_is_left_out_and_named(photos, clean, extra, issue):
    with pytest.warns(spn.EnrolmentWarning, match="array 3 is left out"):
        camera = enroll([*photos[0][:3], extra(*photos), *photos[0][3:]])
    assert issues(camera) == [(issue, False)]
    assert camera.references == clean.references
    assert np.array_equal(camera.fingerprint, clean.fingerprint)


def test_the_better_of_two_copies_is_kept(study, cameras):
    flats = list(study.device.flat.values())
    copies = [through_jpeg(flats[0], quality) for quality in (70, 75, 80)]
    camera = spn.enroll(copies + flats, extractor=cameras[0].extractor.name)
    assert camera.references == cameras[0].references


def test_turned_photos_are_turned_back(photos, clean):
    first, second, third, *rest = photos[0]
    turned = [np.rot90(first), second[::-1, ::-1], third[:, ::-1], *rest, np.rot90(rest[0], 3)]
    camera = enroll(photo for photo in turned)
    assert issues(camera) == [("turned", True)] * 3 + [("copy", False)]
    assert correlation(camera.fingerprint, clean.fingerprint) > 0.999


def test_strays_that_agree_with_each_other_are_still_strays(photos, clean):
    assert enroll(photos[1][:3] + photos[0]).references == clean.references
    with pytest.raises(spn.InputError, match="split evenly"):
        enroll(photos[0][:4] + photos[1][:4])


def test_a_photo_that_cannot_show_the_pattern_is_no_stray(photos, rng):
    busy = rng.integers(256, size=photos[0][0].shape, dtype=np.uint8)
    assert issues(enroll([*photos[0], busy])) == [("unconfirmed", True)]


def test_anything_large_enough_can_be_enrolled():
    assert issues(enroll(np.zeros((64, 64), np.uint8))) == [("dark", True)]
    for images, message in (([], "no usable"), ([np.zeros((9, 99), np.uint8)], "at least")):
        with pytest.raises(spn.InputError, match=message):
            enroll(images)


def test_quality_is_the_share_that_is_pattern(photos, clean):
    halves = enroll(photos[0][:4]), enroll(photos[0][4:])
    agreement = correlation(*(half.fingerprint for half in halves))
    assert clean.quality == pytest.approx(2 * agreement / (1 + agreement), abs=0.03)
    assert halves[0].quality < clean.quality


def test_adding_later_equals_enrolling_at_once(study, cameras, tmp_path):
    flats = list(study.device.flat.values())
    spn.enroll(flats[:5], extractor=cameras[0].extractor.name).save(tmp_path / "mine.spn")
    later = [*flats[4:], through_jpeg(flats[0], 80)]
    camera = spn.enroll(later, add_to=spn.Camera.load(tmp_path / "mine.spn"))
    assert (camera.name, camera.references) == ("mine", cameras[0].references)
    assert issues(camera) == [("copy", False)] * 2
    # References are weighed against those that are enrolled with them, so the weights differ a bit.
    assert correlation(camera.fingerprint, cameras[0].fingerprint) > 0.998
    assert camera.strength == pytest.approx(cameras[0].strength, rel=0.02)


def test_the_old_references_outvote_any_number_of_new_ones(photos):
    camera = spn.enroll(photos[1], add_to=enroll(photos[0][:4]))
    assert issues(camera) == [("stray", False)] * 8


@pytest.mark.parametrize("extractor", ["wavelet", "universal"])
def test_a_second_exposure_is_no_copy(extractor, rng):
    shape = 256, 320
    pattern = np.float32(0.006) * rng.standard_normal(shape, np.float32)
    scenes = [random_view(bundled_scenes(), shape, rng) for _ in range(3)]
    first, second = ([capture(s, Pipeline(), rng, pattern).pixels for s in scenes] for _ in "12")
    assert issues(spn.enroll(first + second, extractor=extractor)) == [("scene", True)] * 3


def test_a_clip_counts_as_one_reference(photos, clean, tmp_path):
    for name, frames in (("a.mp4", photos[0][:4]), ("b.MOV", photos[0][4:])):
        write_clip(tmp_path / name, frames, crf=10)
    (tmp_path / "copy").write_bytes((tmp_path / "a.mp4").read_bytes())
    camera = spn.enroll(tmp_path)
    assert (len(camera.references), issues(camera)) == (2, [("copy", False)])
    assert correlation(camera.classical().fingerprint, clean.fingerprint) > 0.5


def test_bands_give_the_fingerprint_of_the_whole(photos, clean, monkeypatch):
    monkeypatch.setattr(fingerprint, "MOST_AT_ONCE", 0)
    monkeypatch.setattr(fingerprint, "BAND", 96)
    banded = enroll_with(WaveletExtractor(), photos[0])
    assert correlation(banded.fingerprint, clean.fingerprint) > 0.999


def test_memory_does_not_grow(rng):
    def peak(count):
        tracemalloc.start()
        enroll(rng.integers(256, size=(256, 256, 3), dtype=np.uint8) for _ in range(count))
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(60) < 1.2 * peak(6)


def test_the_command_adds_reports_and_describes(photos, tmp_path, monkeypatch, run_spn):
    monkeypatch.chdir(tmp_path)
    for number, pixels in enumerate([*photos[0], photos[1][0]]):
        Image.fromarray(pixels).save(f"{number}.png", compress_level=0)
    first = run_spn("enroll", "0.png", "1.png", "2.png", "-o", "a.spn", "--extractor", "wavelet")
    assert "Quality is" in first[1]
    assert run_spn("enroll", "3.png", "-o", "b.spn", "--add")[0] == 2
    status, out, err = run_spn("enroll", ".", "gone.png", "-o", "a.spn", "--add", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert [row.get("issue") for row in rows] == ["copy"] * 3 + [None] * 5 + ["stray", None]
    assert "error" in rows[-1]
    assert "8.png: left out" in err

    run_spn("sign", "0.png", "-o", "0.sig")
    status, out, _ = run_spn("info", "a.spn", "0.sig", "0.png", "--json")
    camera, signature, photo = map(json.loads, out.splitlines())
    assert (status, camera["references"], camera["grade"]) == (0, 8, "good")
    assert (signature["kind"], photo["width"]) == ("signature", 320)
    assert "8.png: It should show" in run_spn("info", "a.spn")[1]
    data = (tmp_path / "a.spn").read_bytes()
    (tmp_path / "a.spn").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert "checksum" in run_spn("info", "a.spn")[2]


def test_real_photos(real_data):
    """Whole D70 frames: ordinary photos of the body stay, and those of its twin go."""
    own, twin = (real_data / f"dresden/Nikon_D70_{n}" for n in range(2))
    images = list_photos([own / "flat"])[:5] + list_photos([own / "nat"])[:2]
    copy = through_jpeg(read_pixels(images[0]), 85)
    camera = enroll([*images, list_photos([twin / "flat"])[0], copy])
    assert [f.issue for f in camera.findings if not f.used] == ["stray", "copy"]


def test_references_that_keep_little_of_the_pattern_count_for_less(rng):
    pattern = rng.standard_normal((256, 256))
    shots = [
        np.rint(150 + kept * pattern + rng.normal(0, 3, pattern.shape)).astype("u1")
        for kept in [0.7, 0.2] * 4
    ]
    weighted = spn.enroll(shots)
    equal = enroll_with(weighted.extractor, shots)
    assert len(weighted.references) == 8
    assert correlation(weighted.fingerprint, pattern) > 1.05 * correlation(
        equal.fingerprint, pattern
    )
