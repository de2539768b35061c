"""Planted patterns, edited with Pillow, whose geometry is not ours."""

import math

import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulated import simulated_device
from spn.search.geometry import TURNS
from spn.search.steps import edit_steps

SIZE = (400, 300)
SENSOR = np.random.default_rng(0).standard_normal(SIZE[::-1], np.float32)
BICUBIC = Image.Resampling.BICUBIC


def search(image, turn, step, sensors=(SENSOR,)):
    plane = turn.unturn(np.asarray(image))
    probe = plane + np.random.default_rng(1).normal(0, 4, plane.shape).astype(np.float32)
    return edit_steps(probe.shape, sensors[0].shape)[step].run(probe, sensors)


def straightened(image, angle, ending):
    tilted, inner = image.rotate(angle, BICUBIC, expand=ending == "canvas"), (24, 18, 376, 282)
    if ending in ("blank corners", "canvas"):
        return tilted
    size = {"cropped": (352, 264), "enlarged": SIZE, "shrunk": (264, 198)}[ending]
    return tilted.crop(inner).resize(size, BICUBIC)


@pytest.mark.parametrize(
    ("turn", "angle"), [*zip(TURNS, (0.5, -5, 5, -1, 2.3, 3, -4, -2), strict=True)]
)
@pytest.mark.parametrize(
    ("ending", "scale"),
    [
        ("blank corners", 1),
        ("canvas", 1),
        ("cropped", 1),
        ("enlarged", 400 / 352),
        ("shrunk", 0.75),
    ],
)
def test_a_straightened_photo_is_placed(turn, angle, ending, scale):
    (found,) = search(straightened(Image.fromarray(SENSOR), angle, ending), turn, 0)
    assert (found.transform.mirrored, found.transform.rotation) == (turn.mirrored, turn.rotation)
    assert found.transform.tilt == pytest.approx(-angle, abs=0.1)
    assert found.transform.scale == pytest.approx(scale, abs=0.003)
    assert found.score > 20


@pytest.mark.parametrize("turn", TURNS[::3])
def test_a_shift_is_exact(turn):
    (found,) = search(Image.fromarray(SENSOR).crop((-3, 11, 397, 311)), turn, 1)
    assert (found.transform.offset, found.transform.scale) == ((11, -3), 1)
    assert found.placements == 4 * 33 * 33


@pytest.mark.parametrize("turn", TURNS[::3])
@pytest.mark.parametrize("box", [(0, 0, 340, 255), (37, 4, 397, 274), (8, 8, 392, 292)])
def test_a_trim_is_placed_with_its_slight_stretch(turn, box):
    left, top, right, bottom = box
    (found,) = search(Image.fromarray(SENSOR).resize(SIZE, BICUBIC, box), turn, 2)
    corners = found.transform.matrix @ [[0, SIZE[0]], [0, SIZE[1]], [1, 1]]
    assert corners[:2] == pytest.approx(np.array([[left, right], [top, bottom]]), abs=0.8)


def test_every_turn_of_a_square_sensor_is_tried():
    square = np.ascontiguousarray(SENSOR[:, :300])
    image = Image.fromarray(square).resize((300, 300), BICUBIC, (25, 3, 295, 273))
    for turn in TURNS[:2]:
        (found,) = search(image, turn, 2, [square])
        assert found.transform.rotation == turn.rotation
        assert found.transform.offset == pytest.approx((3, 25), abs=0.8)


@pytest.mark.parametrize("step", range(3))
def test_wrong_cameras_score_no_more_than_the_placements_allow(step):
    sensors = list(np.random.default_rng(7).standard_normal((16, *SENSOR.shape), np.float32))
    for found in filter(None, search(SENSOR, TURNS[0], step, sensors)):
        assert found.score < math.sqrt(2 * math.log(found.placements * len(sensors))) + 0.5


@pytest.mark.parametrize("shape", [(64, 64), (64, 3000), (3000, 64)])
@pytest.mark.parametrize("sensor", [(64, 64), (64, 3000), (300, 400)])
def test_odd_shapes_and_blank_planes_are_searched_without_a_find(shape, sensor):
    for step in edit_steps(shape, sensor):
        (found,) = step.run(np.zeros(shape, np.float32), [np.zeros(sensor, np.float32)])
        assert found is None or found.score == 0


def test_identify_finds_edited_photos_by_default():
    device = simulated_device("a", (5,), SIZE[::-1], 5, 0, deviation=0.02)
    *references, photo = device.flat.values()
    camera, image = spn.enroll(references, extractor="wavelet"), Image.fromarray(photo)
    for edited in (
        straightened(image, 2, "enlarged"),
        straightened(image, -3, "cropped"),
        image.resize(SIZE, BICUBIC, (36, 2, 396, 272)),
    ):
        assert spn.identify(np.asarray(edited), camera).verdict == "match"
