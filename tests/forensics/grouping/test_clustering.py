import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import spn
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator import Pipeline, capture
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.simulator.scenes import bundled_scenes, random_view
from spn.media.orientation import orient
from spn.prnu.groups.turned import TurnedPlanes
from spn.scratch import Scratch


def flats(seed, shape, count, deviation=0.015):
    return list(simulated_device("", (9, seed), shape, count, 0, deviation=deviation).flat.values())


@given(st.integers(1, 4), st.integers(1, 4))
def test_turned_products_equal_the_literal_ones(rows, columns):
    planes = np.random.default_rng(0).standard_normal((3, 2 * rows, 2 * columns), np.float32)
    turned = TurnedPlanes(Scratch(), rounded=False)
    for number, plane in enumerate(planes):
        turned[number] = plane
    assert np.allclose(turned[1], planes[1], atol=1e-5)
    turns = range(1, 9 if rows == columns else 5)
    literal = [[[np.vdot(a, orient(b, t)) for b in planes] for a in planes] for t in turns]
    assert np.allclose(turned.products(), literal, atol=1e-4)


@pytest.mark.parametrize("extractor", ["wavelet", "universal"])
def test_sizes_turns_copies_and_bad_files(extractor, tmp_path):
    wide, twin, square = flats(0, (192, 256), 4), flats(1, (192, 256), 3), flats(2, (200, 200), 8)
    (tmp_path / "empty.jpg").touch()
    images = [
        *(orient(photo, turn) for turn, photo in enumerate(square, 1)),
        *(np.rot90(photo, turn) for turn, photo in enumerate(wide)),
        wide[0],
        through_jpeg(wide[0], 85),
        *twin,
        *flats(3, (192, 256), 1),
        wide[0][:99],
        wide[0][:9],
        tmp_path / "empty.jpg",
    ]
    steps = []
    result = spn.cluster(images, extractor=extractor, progress=lambda *step: steps.append(step))
    assert result.groups == (0,) * 8 + (1,) * 6 + (2,) * 3 + (None, 1, None, None)
    assert all((m.score > result.threshold) == (m.group is not None) for m in result.members)
    assert [member.error is None for member in result.members] == [True] * 20 + [False]
    assert np.allclose(result.scores, result.scores.T, atol=1e-3)
    assert steps[-1] == (21, 21)


@pytest.mark.parametrize("extractor", ["wavelet", "universal"])
def test_one_scene_and_one_stamp_do_not_join_two_cameras(extractor, rng):
    shape = 256, 320
    scenes = [random_view(bundled_scenes(), shape, rng) for _ in range(5)]
    photos = []
    for _ in range(2):
        pattern = np.float32(0.02) * rng.standard_normal(shape, np.float32)
        for scene in scenes:
            picture = Image.fromarray(capture(scene, Pipeline(), rng, pattern).pixels)
            ImageDraw.Draw(picture).text((220, 230), "2019/07/14 12:00", fill=(255, 140, 0))
            photos.append(np.asarray(picture))
    assert spn.cluster(iter(photos), extractor=extractor).groups == (0,) * 5 + (1,) * 5


def test_a_faint_watermark_joins_nothing():
    mark = Image.new("L", (512, 384))
    ImageDraw.Draw(mark).text((20, 320), "SHOT ON PHONE", fill=40, font_size=28)
    photos = [
        cv2.add(photo, np.asarray(mark.convert("RGB")))
        for seed in range(2)
        for photo in flats(seed, (384, 512), 4, deviation=0.006)
    ]
    assert spn.cluster(photos, extractor="wavelet").groups == (0,) * 4 + (1,) * 4


@pytest.fixture(scope="module")
def two_cameras():
    return [photo for seed in range(2) for photo in flats(seed, (192, 256), 4, deviation=0.01)]


def printed(photos, opacity, size=14):
    mark = Image.new("L", (256, 192))
    for top in range(0, 192, 2 * size):
        ImageDraw.Draw(mark).text((-top % 11, top), "Property of ACME " * 9, 255, font_size=size)
    cover = opacity * np.asarray(mark)[..., None] / 255
    return [np.rint(photo + cover * (255 - photo)).astype(np.uint8) for photo in photos]


@pytest.mark.parametrize(
    ("extractor", "opacity", "size"),
    [("universal", 0.02, 24), ("universal", 0.03, 9), ("wavelet", 0.03, 14), ("wavelet", 0.5, 14)],
)
def test_tiled_print_merges_no_cameras(two_cameras, extractor, opacity, size):
    groups = spn.cluster(printed(two_cameras, opacity, size), extractor=extractor).groups
    assert set(groups[:4]) & set(groups[4:]) <= {None}


def test_print_on_one_photo_of_each_camera_spares_the_others(two_cameras):
    photos = two_cameras.copy()
    photos[::4] = printed(photos[::4], 0.06)
    groups = spn.cluster(photos).groups
    assert {groups[1:4], groups[5:]} == {(0, 0, 0), (1, 1, 1)}
    assert groups[0] in (None, groups[1])
    assert groups[4] in (None, groups[5])


def test_black_bars_are_not_a_shared_scene(two_cameras):
    photos = np.array(two_cameras)
    photos[:, :27] = photos[:, -27:] = 0
    photos[:, :, :19] = photos[:, :, -19:] = 0
    assert spn.cluster(list(photos), extractor="wavelet").groups == (0,) * 4 + (1,) * 4


def test_blank_photos_and_none():
    blank = [np.full((64, 64), level, np.uint8) for level in (0, 128, 128, 200)]
    result = spn.cluster(blank, extractor="wavelet")
    assert result.groups == (None,) * 4
    assert np.isfinite(result.scores).all()
    assert spn.cluster([], extractor="wavelet").members == ()


def test_two_real_bodies_that_shot_the_same_scenes(real_data):
    result = spn.cluster(sorted(real_data.glob("crops/Nikon_D70_?")), extractor="wavelet")
    for body, groups in enumerate((result.groups[:16], result.groups[16:])):
        assert len(set(groups) - {None}) == 1, body
    assert set(result.groups) - {None} == {0, 1}
