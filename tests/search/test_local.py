import cv2
import numpy as np
import pytest

import spn
from spn.datasets.simulated import simulated_device
from spn.prnu.correlation import WIDE_BLOCK, block_score
from spn.prnu.guards.signs import Signs
from spn.search.local import REACH, SHIFTS, TILE, LocalSearch, Warp

SHAPE = (5 * TILE, 6 * TILE + 9)


def local_score(residual, fingerprint):
    warp = LocalSearch(residual, fingerprint).for_scoring()
    return block_score(warp.apply(residual), fingerprint, WIDE_BLOCK)


def test_a_warp_of_one_shift_is_that_shift(rng):
    plane = rng.standard_normal(SHAPE, np.float32)
    weights = np.zeros((5, 7, SHIFTS, SHIFTS), np.float32)
    weights[..., REACH + 3, REACH - 7] = 1
    assert np.allclose(Warp(weights).apply(plane)[3:, :-7], plane[:-3, 7:], atol=1e-4)


def test_a_smooth_warp_is_undone(rng):
    pattern = cv2.GaussianBlur(rng.standard_normal(SHAPE, np.float32), (0, 0), 0.7)
    y, x = np.indices(SHAPE, np.float32)
    moved = cv2.remap(pattern, x + 3 + y / 200, y - 4 + x / 300, cv2.INTER_CUBIC)
    residual = moved + 6 * rng.standard_normal(SHAPE, np.float32)
    assert block_score(residual, pattern) < 4
    assert local_score(residual, pattern) > 0.5 * block_score(residual - moved + pattern, pattern)


def test_a_wrong_camera_gains_nothing_from_the_search(rng):
    shape = (4 * TILE, 4 * TILE)
    scores = [local_score(*rng.standard_normal((2, *shape), np.float32)) for _ in range(150)]
    assert abs(np.mean(scores)) < 0.25
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_signs_give_the_products_of_the_plane_that_they_stand_for(rng):
    first, second = rng.standard_normal((2, 67, 90), np.float32)
    signs, plane = Signs.of(first), np.zeros_like(first)
    signs.add_to(plane)
    assert np.array_equal(np.sign(plane[:64, :88]), np.sign(first[:64, :88]))
    literal = (plane * second)[:64, :88].reshape(8, 8, 11, 8).sum(axis=(1, 3))
    assert np.allclose(signs.products(second), literal, atol=1e-3)


def test_references_and_probes_that_drift_are_aligned():
    own, other = (
        simulated_device("", (5, n), SHAPE, 8, 0, deviation=0.01, drift=4) for n in range(2)
    )
    *references, probe = own.flat.values()
    camera = spn.enroll(references, extractor="wavelet")
    best = spn.identify(probe, camera).candidates[0]
    assert best.verdict == "match"
    assert spn.identify(other.flat["flat/000"], camera).candidates[0].false_alarm > 1e-3
