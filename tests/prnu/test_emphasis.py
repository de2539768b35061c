import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spn
from spn.datasets.simulator import Pipeline, photograph
from spn.datasets.simulator.scenes import random_flat_field
from spn.forensics.extractors import load_extractor
from spn.prnu.correlation import block_score
from spn.prnu.emphasis import MOST_TRUST, fit_emphasis


def noise(seed, count, side=256):
    return np.random.default_rng(seed).standard_normal((count, side, side), np.float32)


def grain(plane, across, down):
    plane = cv2.GaussianBlur(plane, (0, 0), across, sigmaY=down)
    return plane / plane.std()


@pytest.mark.parametrize(
    ("across", "down", "least_gain"), [(0.1, 0.1, 0.98), (1.5, 1.5, 1.8), (1.5, 0.1, 1.4)]
)
def test_a_third_photo_scores_higher_where_the_pattern_is_coarse(across, down, least_gain):
    pattern, *rest = noise(0, 4, 768)
    first, second, probe = rest + 0.1 * grain(pattern, across, down)
    plain = first + second
    emphasised = cv2.filter2D(plain, -1, fit_emphasis(first, second))
    assert block_score(probe, emphasised) > least_gain * block_score(probe, plain)


def test_wrong_cameras_stay_near_standard_normal_under_the_strongest_emphasis():
    coarse = grain(noise(0, 1)[0], 3, 3)
    kernel = fit_emphasis(coarse + noise(1, 1)[0], coarse + noise(2, 1)[0])
    pairs = (noise(seed, 2, 96) for seed in range(3, 603))
    scores = [block_score(grain(a, 0.7, 0.7), cv2.filter2D(b, -1, kernel)) for a, b in pairs]
    assert np.std(scores) == pytest.approx(1, abs=0.12)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0, 1e-6, 1, 1e4]), st.floats(-1, 1))
def test_no_frequency_is_lost_or_inverted(seed, scale, share):
    first, second = scale * noise(seed, 2, 64)
    kernel = fit_emphasis(first, second + share * cv2.blur(first, (5, 5)))
    response = np.fft.fft2(np.fft.ifftshift(kernel)).real
    assert response.max() == pytest.approx(1, abs=1e-5)
    assert response.min() > (1 - MOST_TRUST) / 20


def test_enrolment_gains_on_a_camera_whose_pattern_is_coarse(rng):
    patterns = [0.002 * grain(plane, 1.5, 1.5) for plane in noise(0, 2)]
    own, other = (
        [photograph(random_flat_field(k.shape, rng), Pipeline(), rng, k) for _ in range(9)]
        for k in patterns
    )
    extractor = load_extractor()
    plain = extractor.finish(sum(map(extractor.probe, own[1:])))
    fingerprint, residual = spn.enroll(own[1:]).fingerprint, extractor.probe(own[0])
    assert block_score(residual, fingerprint) > 1.2 * block_score(residual, plain)
    assert abs(block_score(extractor.probe(other[0]), fingerprint)) < 3.5
