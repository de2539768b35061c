import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.video.encoding import write_clip
from spn.media.video import Clip, is_video

SENSOR = (300, 400)


def exposures(seed, count, *, deviation=0.02):
    """Slow gradients through a planted pattern, with noise of their own."""
    pattern = np.random.default_rng(seed).normal(0, deviation, SENSOR)
    rng = np.random.default_rng([seed, count])
    for _ in range(count):
        scene = cv2.resize(rng.uniform(90, 200, (3, 4, 3)), SENSOR[::-1], interpolation=2)
        noisy = scene * (1 + pattern[..., None]) + rng.normal(0, 3, (*SENSOR, 1))
        yield noisy.clip(0, 255).astype(np.uint8)


def steady(seed, count=8, **options):
    for pixels in exposures(seed, count, **options):
        yield np.asarray(Image.fromarray(pixels).resize((320, 180), box=(0, 40, 400, 265)))


def shaken(seed, count=6):
    rng = np.random.default_rng(1)
    for pixels in exposures(seed, count, deviation=0.002):
        matrix = cv2.getRotationMatrix2D((200, 150), rng.uniform(-1, 1), 0.95)
        matrix[:, 2] += np.array([-40, -60]) + rng.uniform(-12, 12, 2)
        yield cv2.warpAffine(pixels, matrix, (320, 180), flags=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def stills():
    return spn.enroll(exposures(0, 5), name="stills")


@pytest.fixture
def clip(tmp_path):
    def encode(frames, name="clip.mp4", **options):
        write_clip(tmp_path / name, frames, **{"crf": 16, "key_interval": 4} | options)
        return tmp_path / name

    return encode


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("b (1).MOV", {"codec": "libx265"}),
        ("ten bits.mkv", {"pixel_format": "yuv420p10le"}),
        ("c.3gp", {}),
    ],
)
def test_a_clip_matches_the_camera_of_the_stills(stills, clip, name, options):
    result = spn.identify(clip(steady(0), name, **options), stills)
    best = result.candidates[0]
    assert result.camera == "stills"
    assert best.transform.scale == pytest.approx(0.8, rel=0.005)
    assert best.transform.offset == pytest.approx((40, 0), abs=1)
    assert [frames for frames, _ in best.curve][:2] == [1, 2]
    assert best.pce == best.curve[-1][1] > best.curve[0][1]
    assert (result.clip.frames, result.clip.damaged) == (8, False)
    assert result.clip.frames_used == best.curve[-1][0] <= 4


def test_portrait_and_a_wrong_extension(stills, clip, tmp_path):
    misnamed = shutil.move(clip(map(np.rot90, steady(0))), tmp_path / "clip.jpg")
    assert spn.identify(misnamed, stills).candidates[0].transform.rotation == 270


def test_a_weak_clip_takes_more_frames_and_pays_for_each_look(clip):
    camera = spn.enroll(exposures(0, 5), extractor="wavelet")
    strong, weak = (
        spn.identify(clip(steady(0, 70, deviation=d), crf=8), camera) for d in (0.02, 0.0004)
    )
    assert (strong.verdict, weak.verdict) == ("match", "match")
    assert strong.clip.frames_used == 4 < weak.clip.frames_used
    assert weak.candidates[0].hypotheses > 10 * strong.candidates[0].hypotheses


def test_shaken_frames_are_registered_one_by_one(stills, clip):
    from spn.forensics.cameras.clip_reference import weighted_residual
    from spn.forensics.identifying.inquiry import Inquiry
    from spn.forensics.identifying.stabilized import FrameSet, registrations
    from spn.prnu.correlation import pce

    path = clip(shaken(0), key_interval=1)
    assert spn.identify(path, stills).camera == "stills"
    frames = FrameSet([(frame, {}) for frame in Clip(path).frames(6)])
    tries = registrations(frames, stills, Inquiry([stills], "auto", 1e-8, None))
    (first, placed), *others = registration = next(own for found, own in tries if found)
    assert len(others) >= 2
    _, single = weighted_residual(stills.extractor, frames.frames[first])
    *_, (_, total) = frames.sums(stills.extractor, registration)
    alone, summed = (pce(*placed.transform.overlap(r, stills.fingerprint)) for r in (single, total))
    assert summed > 1.5 * alone


@pytest.mark.parametrize("frames", [steady, shaken])
def test_another_cameras_clip_is_inconclusive(stills, clip, frames):
    result = spn.identify(clip(frames(1)), stills)
    assert result.verdict == "inconclusive"
    assert "could not be registered" in result.reason
    assert result.candidates[0].false_alarm > 1e-4


def test_a_camera_enrolled_from_clips_knows_clips_and_stills(clip):
    references = [clip(steady(0, count), f"{count}.mp4") for count in (9, 10)]
    camera = spn.enroll(references, name="clips")
    assert spn.identify(clip(steady(0)), camera, "none").camera == "clips"
    assert spn.identify(next(exposures(0, 1)), camera).camera == "clips"
    assert "reference" in spn.identify(references[0], camera).reason
    assert "from clips" in spn.identify(next(steady(1)), camera).reason


def test_frames_come_key_frames_first_and_within_the_budget(clip):
    grey = (np.full((64, 64, 3), 20 + 5 * n, np.uint8) for n in range(40))
    opened = Clip(clip(grey, key_interval=10))
    numbers = [
        [(round((frame.pixels.mean() - 20) / 5), frame.is_intra) for frame in opened.frames(most)]
        for most in (2, 8)
    ]
    assert numbers[0] == [(0, True), (20, True)]
    assert numbers[1] == [(n, n % 10 == 0) for n in (0, 10, 20, 30, 9, 19, 29, 39)]


def test_a_damaged_clip_says_so(stills, clip, tmp_path):
    whole = clip(steady(0, 16), "whole.mp4").read_bytes()
    (cut := tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(spn.InputError, match="truncated"):
        spn.identify(cut, stills)
    third = len(whole) // 3
    cut.write_bytes(whole[:third] + bytes(third) + whole[2 * third :])
    assert spn.identify(cut, stills).camera == "stills"
    result = spn.identify(cut, stills, "none")  # Which finds nothing, and so reads on.
    assert result.clip.damaged
    assert 0 < result.clip.frames_read < 16
    assert f"{result.clip.frames_read} frames were read" in result.reason


def test_a_transport_stream_is_found_and_its_usual_size_is_read(stills, clip, tmp_path):
    intro = clip([np.zeros((64, 64, 3), np.uint8)], "intro.ts").read_bytes()
    (path := tmp_path / "dashcam.ts").write_bytes(intro + clip(steady(0), "a.ts").read_bytes())
    (source := tmp_path / "code.ts").write_text("Good morning " * 99)
    assert (is_video(path), is_video(source)) == (True, False)
    assert spn.identify(path, stills).camera == "stills"


def test_tags_need_not_be_utf8(clip):
    path = clip(steady(0, 2))
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert Clip(path).length == 2


def test_a_playlist_is_not_followed(stills, clip, tmp_path):
    clip(steady(0), "part.mp4")
    (playlist := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile part.mp4\n")
    with pytest.raises(spn.InputError, match="not a supported video"):
        spn.identify(playlist, stills)


def test_the_commands_take_clips(stills, clip, tmp_path, run_spn):
    stills.save(camera := tmp_path / "stills.spn")
    path = clip(steady(0))
    status, out, _ = run_spn("identify", tmp_path, "--camera", camera, "--json")
    assert (status, json.loads(out)["camera"], json.loads(out)["clip"]["frames"]) == (
        0,
        "stills",
        8,
    )
    status, _, error = run_spn("localize", path, "--camera", camera)
    assert status == 2
    assert "only photos" in error


def test_real_containers_are_told_from_photos_and_read(real_data):
    clips = {p.name: Clip(p) for p in (real_data / "formats").iterdir() if is_video(p)}
    assert {name.rpartition(".")[2] for name in clips} == {"3gp", "MOV"}
    assert clips["dolbyVision-hdr.MOV"].first.pixels.dtype == np.uint16
    assert all(len(list(c.in_order())) == c.length and not c.damaged for c in clips.values())
