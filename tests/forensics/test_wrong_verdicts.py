"""Cases that invite a false match or a false exclusion, on planted patterns."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulator.scenes import bundled_scenes
from spn.datasets.video.encoding import write_clip
from spn.forensics.extractors import WaveletExtractor
from spn.forensics.identifying.frame_sum import FrameSum
from spn.media.video import Clip
from spn.prnu.guards.resampling import resampling_peak

pytestmark = pytest.mark.filterwarnings("ignore::spn.EnrolmentWarning")


def enroll(images, **options):
    return spn.enroll(images, extractor="wavelet", **options)


def scene(number, shape=(320, 416)):
    grey = cv2.cvtColor(bundled_scenes()[number], cv2.COLOR_RGB2GRAY)
    return 0.8 * cv2.resize(grey, shape[::-1], interpolation=cv2.INTER_AREA) + 20


@pytest.fixture(scope="module")
def own(sensor):
    return sensor(1, deviation=0.015)


@pytest.fixture(scope="module")
def camera(own):
    return enroll(own.photos(6), name="own")


def test_a_clear_minority_is_found_among_faint_references(sensor):
    host, guest = sensor(2, deviation=0.0012), sensor(3)
    camera = enroll(host.photos(8) + guest.photos(2))
    assert [finding.issue for finding in camera.findings[8:]] == ["stray"] * 2
    assert spn.identify(guest.shoot(), camera, "none").verdict != "match"


def test_a_match_that_rests_on_a_few_references_says_so(sensor):
    host, guest = sensor(2, deviation=0), sensor(3, deviation=0.004)
    camera = enroll(host.photos(7, scene=16, noise=6) + guest.photos(2))
    assert [(f.issue, f.used) for f in camera.findings[7:]] == [("unconfirmed", True)] * 2
    result = spn.identify(guest.shoot(), camera)
    assert (result.verdict, result.code) == ("inconclusive", "few_references")
    assert "array 7" in result.reason


def test_originals_outrank_more_numerous_shrunk_copies(sensor, own):
    def shrunk(pixels):
        return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    other = sensor(4)
    camera = enroll([*map(shrunk, own.photos(3) + other.photos(2)), *own.photos(3)])
    assert camera.shape == own.shape
    assert [finding.issue for finding in camera.findings] == ["size"] * 5 + [None] * 3


def test_tags_tell_the_original_when_it_is_alone(own, tmp_path):
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x0110: "Model"})
    exif.get_ifd(0x8769)[0x829A] = 0.01
    Image.fromarray(own.shoot()).save(tmp_path / "original.jpg", exif=exif, quality=95)
    copies = [pixels[::2, ::2] for pixels in own.photos(3)]
    assert enroll([*copies, tmp_path / "original.jpg"]).shape == own.shape


def test_a_piece_of_a_scene_that_two_references_show(sensor):
    first, second = sensor(5, deviation=0.004), sensor(6, deviation=0.004)
    views = [scene(0), *map(scene, range(4)), 140, 150]
    camera = spn.enroll([first.shoot(view) for view in views])
    result = spn.identify(second.shoot(np.vstack([scene(4)[:240], scene(0)[240:]])), camera)
    assert result.candidates[0].false_alarm < 1e-8  # Or the case would show nothing.
    assert result.verdict == "inconclusive"


def test_a_logo_in_one_corner_of_every_photo(sensor, rng):
    logo = np.zeros((320, 416))
    logo[200:300, 280:400] = rng.normal(0, 1.5, (100, 120))
    camera = enroll(sensor(5).photos(5, added=logo))
    assert spn.identify(sensor(6).shoot(added=logo), camera).code == "one_region"


@pytest.mark.parametrize("strength", [0.35, 0.5])
def test_local_alignment_does_not_make_a_faint_logo_a_match(sensor, rng, strength):
    shape = 640, 832
    logo = np.zeros(shape)
    logo[320:, 520:] = rng.normal(0, strength, (320, 312))
    camera = enroll(sensor(5, shape, 0.002).photos(5, added=logo))
    result = spn.identify(sensor(6, shape, 0.002).shoot(added=logo), camera)
    assert result.code == "one_region"


def test_clips_that_end_on_one_still_picture(sensor, tmp_path):
    card = sensor(9, (160, 224)).shoot(noise=6)

    def film(device, name):
        frames = device.photos(8) + [card] * 8
        write_clip(tmp_path / name, (np.dstack([f] * 3) for f in frames), crf=12, key_interval=4)
        return tmp_path / name

    first, second = sensor(7, (160, 224)), sensor(8, (160, 224))
    camera = enroll([film(first, f"{number}.mp4") for number in range(3)])
    assert spn.identify(film(second, "other.mp4"), camera, "none").code == "few_frames"
    assert spn.identify(film(first, "own.mp4"), camera, "none").verdict == "match"


def test_a_scene_late_in_a_clip_is_seen(sensor, tmp_path):
    first, second = sensor(7, deviation=0.002), sensor(8, deviation=0.002)
    camera = spn.enroll([first.shoot(scene(0)) for _ in range(3)])
    frames = [second.shoot(), *(second.shoot(scene(0)) for _ in range(3))]
    write_clip(tmp_path / "a.mp4", (np.dstack([f] * 3) for f in frames), crf=10, key_interval=1)
    assert spn.identify(tmp_path / "a.mp4", camera, "none").code == "shared_scene"


def test_no_match_needs_a_clean_photo_and_a_finished_search(sensor, camera, tmp_path):
    photo = sensor(10).shoot()
    assert spn.identify(photo, camera).code == "pattern_absent"
    assert spn.identify(photo, camera, "none").code == "not_searched"
    Image.fromarray(photo).save(tmp_path / "a.webp", quality=95)
    Image.fromarray(photo).save(tmp_path / "a.jpg", quality=80)
    for name in "a.webp", "a.jpg":
        assert spn.identify(tmp_path / name, camera).verdict == "inconclusive"
    enlarged = cv2.resize(photo[:290, :377], photo.shape[::-1], interpolation=cv2.INTER_CUBIC)
    assert spn.identify(enlarged, camera).code == "resampled"


def test_resampling_shows_and_compression_does_not(sensor, tmp_path):
    image = Image.fromarray(sensor(10).shoot())
    image.save(tmp_path / "a.jpg", quality=92)
    assert resampling_peak(np.asarray(Image.open(tmp_path / "a.jpg"))) < 25
    assert resampling_peak(np.asarray(image.rotate(3, Image.Resampling.BILINEAR))) > 25


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: image.rotate(0.5, Image.Resampling.BICUBIC),
        lambda image: Image.fromarray(np.roll(image, 3, 1)),
        lambda image: image.crop((0, 0, 395, 304)).resize(image.size, Image.Resampling.BICUBIC),
        lambda image: image.reduce(2).resize(image.size, Image.Resampling.BICUBIC),
    ],
)
def test_everyday_edits_still_match(own, camera, edit):
    assert spn.identify(np.asarray(edit(Image.fromarray(own.shoot()))), camera).verdict == "match"


def test_a_damaged_photo_is_reported_and_never_excluded(sensor, camera, tmp_path):
    Image.fromarray(sensor(10).shoot()).save(path := tmp_path / "a.jpg", quality=98)
    content = bytearray(path.read_bytes())
    content[3000:3512] = bytes(512)
    path.write_bytes(content)
    result = spn.identify(path, camera)
    assert (result.verdict, result.code, bool(result.damage)) == ("inconclusive", "damaged", True)


def test_a_trace_stays_a_trace_among_many_cameras(own, camera, rng):
    others = [
        replace(camera, name=str(n), fingerprint=rng.standard_normal(camera.shape, np.float32))
        for n in range(30)
    ]
    faint = (own.shoot(added=-140 * share * own.pattern) for share in np.linspace(0.95, 1, 40))
    photo = next(
        p for p in faint if 1e-5 < spn.identify(p, camera, "none").candidates[0].false_alarm < 1e-4
    )
    found = spn.identify(photo, [*others, camera], "none").candidates
    assert next(each.code for each in found if each.camera == "own") == "trace"


def test_an_opposed_match_does_not_end_the_search(sensor, own, camera, rng):
    logo = np.zeros(own.shape)
    logo[200:300, 280:400] = rng.normal(0, 2, (100, 120))
    turned = own.shoot(added=logo[::-1, ::-1])[::-1, ::-1]
    decoy = enroll(sensor(5).photos(5, added=logo), name="decoy")  # It scores on the stored grid.
    result = spn.identify(turned, [decoy, camera])
    assert result.camera == "own"
    assert [each.code for each in result.candidates] == ["sensor_pattern", "one_region"]


def test_a_pattern_that_shows_only_in_patches_is_still_a_match(sensor):
    phone = sensor(11)
    rows, columns = np.indices(phone.shape)
    view = np.where((rows // 80 + columns // 104) % 3 == 0, 190.0, 25.0)
    view = cv2.GaussianBlur(view, (0, 0), 12)
    camera = spn.enroll([phone.shoot(np.roll(view, 23 * n, (0, 1))) for n in range(1, 5)])
    assert spn.identify(phone.shoot(view), camera).verdict == "match"


def test_a_messenger_copy_of_a_reference_is_disclosed(sensor, tmp_path):
    references = sensor(12, (640, 832), 0.004).photos(5)
    small = Image.fromarray(references[2]).resize((333, 256), Image.Resampling.LANCZOS)
    small.save(tmp_path / "a.jpg", quality=85)
    result = spn.identify(tmp_path / "a.jpg", spn.enroll(references))
    assert result.code in ("reference", "reference_copy")
    assert "array 2" in result.reason


def test_a_loose_rate_holds_for_later_looks_too(own, camera):
    faint = (own.shoot(added=-140 * share * own.pattern) for share in np.linspace(0.96, 1, 40))
    photo = next(
        p for p in faint if 2e-5 < spn.identify(p, camera, "none").candidates[0].false_alarm < 4e-4
    )
    # The turns count as 126 hypotheses, which makes the false-alarm probability at most 0.05.
    result = spn.identify(photo[::-1, ::-1], camera, false_alarm_rate=0.06)
    assert (result.verdict, result.candidates[0].transform.rotation) == ("match", 180)


def test_a_sum_of_frames_that_was_not_kept_is_refused(own, tmp_path):
    write_clip(tmp_path / "a.mp4", (np.dstack([f] * 3) for f in own.photos(5)), key_interval=1)
    total = FrameSum(WaveletExtractor(), own.shape)
    for frame in Clip(tmp_path / "a.mp4").frames(5):
        total.add(frame)
    assert not np.array_equal(total.residual(4), total.residual(5))
    with pytest.raises(ValueError, match="3 frames"):
        total.residual(3)


def test_an_rgba_array_is_one_bad_image_and_not_many():
    with pytest.raises(spn.InputError, match=r"not \(100, 100, 4\)"):
        spn.enroll(np.zeros((100, 100, 4), np.uint8))


def test_one_name_cannot_stand_for_two_extractors(own):
    photos = own.photos(2)
    with pytest.raises(spn.InputError, match="two different cameras"):
        spn.identify(own.shoot(), [enroll(photos, name="a"), spn.enroll(photos, name="a")])
