import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.compression import through_jpeg

# (left, top, right, bottom) of the 512 x 384 sensor, and the size it is shared at.
CASES = {
    "resized": ((0, 0, 512, 384), (333, 250)),
    "stretched": ((0, 0, 512, 384), (480, 270)),
    "widescreen": ((0, 60, 512, 348), (384, 216)),
    "both": ((71, 33, 471, 333), (320, 240)),
    "enlarged": ((101, 50, 401, 290), (510, 408)),
    "zoomed": ((64, 48, 448, 336), (512, 384)),
}


@pytest.fixture(scope="module")
def sensors():
    return [simulated_device(str(n), (9, n), (384, 512), 6, 2, deviation=0.02) for n in range(2)]


@pytest.fixture(scope="module")
def own(sensors):
    return spn.enroll(sensors[0].flat.values(), name="own")


def share(pixels, box, size, quality=85):
    resized = Image.fromarray(pixels).crop(box).resize(size, Image.Resampling.BICUBIC)
    return np.ascontiguousarray(np.rot90(through_jpeg(np.asarray(resized), quality)))


@pytest.mark.parametrize(("box", "size"), CASES.values(), ids=CASES)
def test_the_geometry_is_found_and_no_sibling_matches(sensors, own, box, size):
    right, wrong = (spn.identify(share(s.natural["nat/000"], box, size), own) for s in sensors)
    assert right.camera == "own"
    transform = right.candidates[0].transform
    assert (transform.mirrored, transform.rotation) == (False, 270)
    assert transform.scale == pytest.approx(size[1] / (box[3] - box[1]), rel=0.004)
    assert transform.offset == pytest.approx(box[1::-1], abs=1)
    assert wrong.candidates[0].false_alarm > 1e-4
    assert wrong.verdict == "inconclusive" or size == (512, 384)


def test_only_a_full_search_finds_an_off_centre_zoom(sensors, own):
    zoomed = share(sensors[0].natural["nat/000"], (0, 0, 400, 300), (512, 384))
    assert spn.identify(zoomed, own).verdict != "match"
    assert spn.identify(zoomed, own, "full").camera == "own"


def test_a_photo_may_show_more_than_the_references_did(sensors):
    parts = [flat[50:330, 40:400] for flat in sensors[0].flat.values()]
    result = spn.identify(sensors[0].natural["nat/000"], spn.enroll(parts, name="part"))
    assert (result.camera, result.candidates[0].transform.offset) == ("part", (-50, -40))


def test_a_resized_copy_of_a_reference_is_disclosed(sensors, own):
    result = spn.identify(share(sensors[0].flat["flat/000"], *CASES["both"], 95), own)
    assert result.code == "reference"
    assert "array 0" in result.reason


@pytest.mark.parametrize("size", [(448, 336), (768, 576)])
def test_a_paste_is_localized_in_a_resized_photo(sensors, own, size):
    photo = sensors[0].natural["nat/001"]
    forged = photo.copy()
    forged[100:260, 200:380] = sensors[1].natural["nat/001"][100:260, 200:380]
    truth = np.zeros((384, 512, 3), np.uint8)
    truth[100:260, 200:380] = 255
    intact, found = (
        spn.localize(share(p, (0, 0, 512, 384), size, 95), own) for p in (photo, forged)
    )
    inside = share(truth, (0, 0, 512, 384), size)[..., 0] > 127
    assert (intact.match.verdict, found.verdict) == ("match", "tampered")
    assert intact.verdict != "tampered"
    assert (found.mask & inside).sum() > 0.5 * (found.mask | inside).sum()


def test_a_real_photo_is_found_after_cropping_and_resizing(real_data):
    bodies = [real_data / "dresden" / name for name in ("Nikon_D70_1", "Nikon_D70_0")]
    cameras = [spn.enroll(body / "flat", name=body.name, extractor="wavelet") for body in bodies]
    photo = np.asarray(Image.open(sorted((bodies[0] / "nat").iterdir())[10]))
    result = spn.identify(share(photo, (333, 200, 2733, 1800), (1440, 960)), cameras)
    assert result.camera == "Nikon_D70_1"
    assert result.candidates[0].transform.offset == pytest.approx((200, 333), abs=1)
    assert result.candidates[1].false_alarm > 1e-4
