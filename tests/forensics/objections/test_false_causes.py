"""Pictures from two cameras that share something else than a sensor."""

import cv2
import numpy as np
import pytest

import spn
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field

SHAPE = (288, 384)


@pytest.fixture(scope="module")
def shoot():
    devices = [simulated_device(str(n), (7, n), SHAPE, 0, 0, deviation=0.01) for n in range(2)]
    rng = np.random.default_rng(4)

    def shoot(camera, scene=None):
        scene = random_flat_field(SHAPE, rng) if scene is None else scene
        return devices[camera].shoot(scene, rng)

    return shoot


def view(number, top=0, left=0):
    scene = bundled_scenes()[number][top : top + SHAPE[0], left : left + SHAPE[1]]
    return scene.astype(np.float32) / 255


def assert_rejected(result, *codes):
    assert result.candidates[0].false_alarm < 1e-8  # Or the case would show nothing.
    assert result.verdict == "inconclusive"
    assert result.code in codes


def test_a_scene_that_the_search_lines_up(shoot):
    camera = spn.enroll([shoot(0, view(number)) for number in range(4)])
    result = spn.identify(shoot(1, view(1, 9, 21))[:260, :350], camera)
    assert_rejected(result, "shared_scene", "reference_copy")
    assert spn.identify(shoot(0, view(4))[:260, :350], camera).verdict == "match"


@pytest.mark.parametrize("opacity", [0.02, 0.04])
def test_faint_text_all_over(shoot, opacity):
    def marked(pixels):
        text = pixels.copy()
        for row in range(30, SHAPE[0], 53):
            cv2.putText(text, "Sample sample sample 2026", (row % 29, row), 0, 0.75, (255,) * 3, 2)
        return cv2.addWeighted(text, opacity, pixels, 1 - opacity, 0)

    camera = spn.enroll([marked(shoot(0)) for _ in range(5)])
    assert_rejected(spn.identify(marked(shoot(1)), camera), "overlay", "shared_pattern")


def test_one_reference_from_the_other_camera(shoot):
    camera = spn.enroll([shoot(0), shoot(1)])  # Two cannot outvote each other.
    assert_rejected(spn.identify(shoot(1, view(1)), camera), "few_references", "reference_copy")
