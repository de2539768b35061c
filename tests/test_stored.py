"""Files of each format version, from planted patterns and a tiny untrained network.

They must never be regenerated.
"""

from pathlib import Path

import pytest

import spn
from spn.networks.weights import Weights

STORED = Path(__file__).with_name("stored")
PROBE = STORED / "probe.png"


@pytest.mark.parametrize(
    ("name", "pce", "score", "verdict"),
    [
        ("camera-1", 5204.8, 11.836, "match"),
        # The untrained network has a high PCE and a low score. It is the score that decides.
        ("learned-camera-1", 3421.9, 3.647, "no_match"),
    ],
)
def test_a_stored_camera_gives_the_answer_it_gave_and_takes_more_photos(name, pce, score, verdict):
    camera = spn.Camera.load(STORED / f"{name}.spn")
    (best,) = spn.identify(PROBE, camera).candidates
    assert (camera.name, len(camera.findings)) == ("planted", 4)
    assert (best.pce, best.score) == pytest.approx((pce, score), rel=1e-3)
    assert best.verdict == verdict
    assert spn.identify(PROBE, camera.classical()).camera == "planted"
    assert len(spn.enroll(PROBE, add_to=camera).references) == 5


def test_a_stored_camera_keeps_its_control_and_the_scores_that_decide():
    camera = spn.Camera.load(STORED / "camera-2.spn")
    (best,) = spn.identify(STORED / "probe-2.png", camera).candidates
    assert (camera.uniqueness, best.code) == ("shared", "shared_pattern")
    assert (best.score, best.objections[0].statistic) == pytest.approx((13.514, 6.175), rel=1e-3)


def test_stored_weights_are_those_in_the_camera():
    weights = Weights.load(STORED / "weights-1.safetensors")
    assert (
        weights.digest == spn.Camera.load(STORED / "learned-camera-1.spn").extractor.weights.digest
    )
