import json

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import uniform_filter

import spn
from spn.datasets.edits.operations import recompress
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.scenes import bundled_scenes, random_view
from spn.forensics.localizing import localization
from spn.forensics.localizing.pattern_map import PatternMap
from spn.networks.localizer import window_sums
from spn.prnu.maps.blocks import merge_blocks, summarise
from spn.prnu.maps.clones import find_twins
from spn.prnu.maps.predictor import sliding_correlation

SHAPE = (509, 643)
PIECE = np.s_[96:304, 80:320]
LANCZOS = cv2.INTER_LANCZOS4


@pytest.fixture(scope="module")
def device():
    return simulated_device("mine", (7,), SHAPE, 6, 4, deviation=0.01)


@pytest.fixture(scope="module", params=["universal", "wavelet"])
def camera(request, device):
    return spn.enroll(device.flat.values(), name="mine", extractor=request.param)


@pytest.fixture(scope="module")
def twin():
    """The very same scenes and noise through a sensor with no pattern: a forgery with no seam."""
    return simulated_device("twin", (7,), SHAPE, 6, 4, deviation=0)


def pasted(host, donor):
    forgery = host.copy()
    forgery[PIECE] = donor[PIECE]
    return forgery


@pytest.fixture(scope="module")
def forgery(device, twin):
    return pasted(device.natural["nat/003"], twin.natural["nat/003"])


def overlap(mask):
    truth = pasted(np.zeros(SHAPE, bool), np.ones(SHAPE, bool))
    return (mask & truth).sum() / (mask | truth).sum()


def test_a_missing_pattern_is_found_without_any_seam(camera, forgery):
    result = spn.localize(forgery, camera)
    assert result.verdict == "tampered"
    assert overlap(result.mask) > 0.55
    (region,) = result.regions
    assert abs(region.found) < 3 < region.expected
    for plane in (result.probability, result.reliability):
        assert plane.shape == SHAPE
        assert 0 <= plane.min() < plane.max() <= 1


@pytest.mark.parametrize(("shift", "quality"), [((-181, -290), None), ((70, -301), 92)])
def test_a_clone_is_told_from_its_source(camera, device, shift, quality):
    photo = device.natural["nat/003"]
    cloned = pasted(photo, np.roll(photo, shift, (0, 1)))
    result = spn.localize(recompress(cloned, quality) if quality else cloned, camera)
    assert result.verdict == "tampered"
    assert overlap(result.mask) > 0.8
    (region,) = result.regions
    assert region.source == (region.left - shift[1], region.top - shift[0])


@settings(max_examples=15)
@given(st.integers(0, 200), st.integers(130, 240), st.booleans())
def test_twins_are_found_at_any_shift(down, across, is_mirrored):
    grey = np.random.default_rng(0).normal(128, 3, (331, 376)).astype(np.float32)
    grey[down : down + 120, across : across + 120] = grey[8:128, 8:128]
    grey = grey[:, ::-1].copy() if is_mirrored else grey
    (twins,) = find_twins(grey, np.ones((41, 47)))
    shift = np.array([down - 8, (8 - across) if is_mirrored else (across - 8)])
    assert twins.shift in {tuple(shift), tuple(-shift)}
    assert twins.likeness > 0.98


@pytest.mark.parametrize("kind", ["tiles", "two posters"])
def test_a_scene_that_repeats_itself_is_no_clone(camera, device, rng, kind):
    scene = random_view(bundled_scenes(), SHAPE, rng)
    texture = rng.uniform(0.3, 0.7, (200, 200, 1)).astype(np.float32)
    if kind == "tiles":
        scene = np.tile(texture[:61, :75], (9, 9, 3))[: SHAPE[0], : SHAPE[1]]
    else:
        scene[20:220, 30:230] = scene[251:451, 333:533] = 0.5 + (texture - 0.5) / 4
    assert spn.localize(device.shoot(scene, rng), camera).verdict != "tampered"


def test_a_suspect_region_that_cannot_be_tested_is_not_authentic(camera, device, monkeypatch):
    def dim_and_doubtful(blocks, kept, learned, scale):
        logit, expected = (np.full(blocks.shape[1:], value, np.float32) for value in (-6, 0.3))
        logit[:30, :30], expected[:30, :30] = 0.7, 0.01
        return PatternMap(logit, expected, expected)

    monkeypatch.setattr(localization, "map_pattern", dim_and_doubtful)
    result = spn.localize(device.natural["nat/000"], camera)
    assert result.checked > 0.5
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("scale", [0.75, 1.6])
def test_resized_photos_are_mapped_on_their_own_grid(camera, device, forgery, scale):
    untouched, altered = (
        spn.localize(cv2.resize(photo, None, fx=scale, fy=scale, interpolation=LANCZOS), camera)
        for photo in (device.natural["nat/003"], forgery)
    )
    assert untouched.verdict != "tampered"
    assert overlap(cv2.resize(altered.probability, SHAPE[::-1]) > 0.5) > 0.5


def test_untouched_photos_and_bare_seams_are_not_tampered(camera, device):
    photos = list(device.natural.values())
    assert {spn.localize(photo, camera).verdict for photo in photos} <= {
        "authentic",
        "inconclusive",
    }
    assert spn.localize(photos[0], camera).verdict == "authentic"
    for host, donor in zip(photos, np.roll(photos, 1, axis=0), strict=True):
        result = spn.localize(pasted(host, donor), camera)
        assert result.verdict != "tampered"
        assert not result.mask.any()


@pytest.mark.parametrize("level", [2, 255])
def test_where_no_pattern_could_show_it_cannot_tell(camera, device, level):
    photo = device.natural["nat/000"]
    result = spn.localize(pasted(photo, np.full_like(photo, level)), camera)
    assert result.verdict != "tampered"
    assert result.reliability[200, 200] < 0.05
    assert result.checked > 0.25


@pytest.mark.parametrize(
    ("turn", "undo"),
    [
        (np.rot90, lambda plane: np.rot90(plane, -1)),
        (np.fliplr, np.fliplr),
        (lambda photo: photo.swapaxes(0, 1), np.transpose),
        (lambda photo: photo[16:, 32:], lambda plane: np.pad(plane, ((16, 0), (32, 0)))),
    ],
)
def test_maps_line_up_with_the_photo_as_given(camera, forgery, turn, undo):
    assert overlap(undo(spn.localize(turn(forgery), camera).mask)) > 0.5


def test_another_cameras_photo_is_inconclusive(camera, twin):
    for photo in (twin.natural["nat/001"], np.zeros((64, 70), np.uint8)):
        result = spn.localize(photo, camera)
        assert result.verdict == "inconclusive"
        assert "could not be matched to mine" in result.reason
        assert np.isfinite(result.probability).all()
        assert result.mask.shape == photo.shape[:2]


def test_the_command_gives_status_rows_and_a_picture(
    camera, device, twin, forgery, run_spn, tmp_path
):
    camera.save(tmp_path / "mine.spn")
    photos = {0: device.natural["nat/000"], 1: forgery, 3: twin.natural["nat/001"]}
    for expected, pixels in photos.items():
        Image.fromarray(pixels).save(path := tmp_path / f"${expected}$.png")
        arguments = ("localize", path, "--camera", tmp_path / "mine.spn", "--json")
        status, out, _ = run_spn(*arguments, "-o", picture := tmp_path / f"map{expected}.png")
        assert status == expected
        assert bool(json.loads(out)["regions"]) == (expected == 1)
        red, _, blue = np.asarray(Image.open(picture).convert("RGB"), int).transpose(2, 0, 1)
        assert (np.mean(red - blue > 60) > 0.02) == (expected == 1)
    for taken in (picture, path, tmp_path / "mine.spn"):
        assert run_spn(*arguments, "-o", taken, *["--force"] * (taken != picture))[0] == 2


@given(st.integers(0, 15), st.integers(0, 99))
def test_window_sums_equal_their_definition(reach, seed):
    plane, side = np.random.default_rng(seed).random((20, 27)), 2 * reach + 1
    expected = uniform_filter(plane, side, mode="constant") * side**2
    assert np.allclose(window_sums(torch.tensor(plane), side), expected)


@pytest.mark.parametrize("window", [32, 64, 128])
def test_sliding_correlation_equals_its_definition(rng, window):
    residual, fingerprint = rng.standard_normal((2, 200, 240), np.float32)
    residual += fingerprint / 3 + 1
    part = np.s_[96 - window // 2 : 96 + window // 2, 120 - window // 2 : 120 + window // 2]
    expected = np.corrcoef(residual[part].ravel(), fingerprint[part].ravel())[0, 1]
    assert sliding_correlation(residual, fingerprint, window)[12, 15] == pytest.approx(
        expected, abs=1e-4
    )


def test_real_photos_are_cleared_and_a_real_splice_is_found(real_data):
    body, other = (real_data / "dresden" / name for name in ("Nikon_D70_0", "Nikon_D70_1"))
    camera, photos = spn.enroll(body / "flat"), sorted((body / "nat").iterdir())[::3]
    results = [spn.localize(photo, camera) for photo in photos]
    assert sum(result.verdict == "tampered" for result in results) == 0

    clearest = max(zip(results, photos, strict=True), key=lambda pair: pair[0].checked)[1]
    forgery, piece = np.array(Image.open(clearest)), np.s_[700:1300, 1200:1800]
    forgery[piece] = np.asarray(Image.open(next((other / "flat").iterdir())))[piece]
    assert spn.localize(forgery, camera).mask[piece].mean() > 0.7


@pytest.mark.parametrize("gain", [0.1, 4])
def test_a_blind_spot_in_the_references_accuses_nobody(camera, device, gain):
    flats = [pasted(flat, np.minimum(flat * float(gain), 255)) for flat in device.flat.values()]
    blinded = spn.enroll(flats, extractor=camera.extractor.name)
    for photo in device.natural.values():
        result = spn.localize(photo, blinded)
        assert result.verdict != "tampered"
        assert result.reliability[200, 200] < 0.05


def test_merged_blocks_keep_the_mean_product(rng):
    residual, fingerprint = rng.standard_normal((2, 64, 96), np.float32)
    merged = merge_blocks(summarise(np.zeros((64, 96), np.uint8), residual, fingerprint))
    product = merged[0] * np.sqrt(merged[1] * merged[2])
    assert np.allclose(
        product, (residual * fingerprint).reshape(4, 16, 6, 16).mean((1, 3)), atol=1e-5
    )
