"""The fast kernels against slow, literal forms of their equations."""

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter

import spn
from spn.prnu.cleanup import flatten_peaks, remove_periodic, zero_mean
from spn.prnu.correlation import block_score, correlation, pce, surface
from spn.prnu.grey import exposure, to_grey
from spn.prnu.wavelet import wavelet_residual

sides = st.integers(64, 150)
seeds = st.integers(0, 2**32 - 1)


def noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def noise_share(values, variance, mode):
    means = [uniform_filter(values**2, side, mode=mode) for side in (3, 5, 7, 9)]
    return variance / (np.maximum(np.min(means, axis=0) - variance, 0) + variance)


def literal_residual(grey, sigma):
    extras = [16 * int(np.ceil((side + 2) / 16)) - side for side in grey.shape]
    pads = [(extra - extra // 2, extra // 2) for extra in extras]
    padded, details = np.pad(grey.astype(float), pads, "symmetric"), []
    for _ in range(4):
        padded, bands = pywt.dwt2(padded, "db4", "periodization")
        details.insert(0, [band * noise_share(band, sigma**2, "constant") for band in bands])
    residual = pywt.waverec2([0 * padded, *details], "db4", "periodization")
    return residual[pads[0][0] : -pads[0][1], pads[1][0] : -pads[1][1]]


def literal_zero_mean(plane):
    plane = plane.astype(float)
    for row, column in np.ndindex(2, 2):
        lattice = plane[row::2, column::2]
        lattice -= lattice.mean()
        lattice -= lattice.mean(axis=1, keepdims=True)
        lattice -= lattice.mean(axis=0, keepdims=True)
    return plane


def literal_flatten(plane):
    spectrum = np.fft.fft2(plane.astype(float))
    share = noise_share(np.abs(spectrum) / np.sqrt(plane.size), np.mean(plane**2), "wrap")
    return np.fft.ifft2(spectrum * share).real


def literal_exposure(grey):
    weight = np.where(grey < 252, grey / 252, np.exp(-((grey - 252) ** 2) / 6))
    repeated = np.any([grey == np.roll(grey, s, a) for s in (1, -1) for a in (0, 1)], axis=0)
    return weight * ~((grey == grey.max()) & (grey.max() > 250) & repeated)


@given(sides, sides, st.sampled_from([2.0, 3.0]), seeds)
def test_residual_equals_pywavelets(height, width, sigma, seed):
    grey = 128 + noise(seed, height, width) * np.linspace(0, 20, width, dtype=np.float32)
    assert np.abs(wavelet_residual(grey, sigma) - literal_residual(grey, sigma)).max() < 2e-3


@given(sides, sides, seeds)
def test_clean_up_equals_its_definition(height, width, seed):
    plane = noise(seed, height, width) + np.cos(np.arange(width, dtype=np.float32))
    assert np.allclose(zero_mean(plane), literal_zero_mean(plane), atol=1e-4)
    assert np.allclose(flatten_peaks(plane), literal_flatten(plane), atol=1e-4)


def test_threads_do_not_change_the_result():
    grey = 128 + 4 * noise(0, 1031, 1201)
    residual = wavelet_residual(grey, 2)
    assert np.abs(residual - literal_residual(grey, 2)).max() < 2e-3
    assert np.allclose(
        flatten_peaks(zero_mean(residual)), literal_flatten(literal_zero_mean(residual)), atol=1e-3
    )


def test_fingerprint_is_the_maximum_likelihood_estimate():
    # Each photo has its own light, or what is clipped in all of them would be left out.
    ramps = [np.linspace(40, top, 96) for top in (300, 270, 240, 200)]
    photos = [
        np.clip(ramps[seed] + 3 * noise(seed, 80, 96), 0, 255).astype(np.uint8) for seed in range(4)
    ]
    weights = [literal_exposure(photo.astype(float)) for photo in photos]
    assert all(
        np.allclose(exposure(to_grey(p)), w, atol=1e-5)
        for p, w in zip(photos, weights, strict=True)
    )
    total = sum(literal_residual(p, 3) * w for p, w in zip(photos, weights, strict=True))
    expected = literal_flatten(literal_zero_mean(total / (sum(w**2 for w in weights) + 1)))
    step = np.abs(expected).max() / 127  # An enrolled fingerprint is rounded to 8 bits.
    assert np.allclose(spn.enroll(photos, extractor="wavelet").fingerprint, expected, atol=step)


@given(st.sampled_from([-1, 1]), seeds)
def test_pce_equals_its_definition(sign, seed):
    fingerprint = noise(seed, 18, 21)
    residual = sign * fingerprint + noise(seed + 1, 18, 21) + 3
    w, t = residual - residual.mean(), fingerprint - fingerprint.mean()
    literal = np.array(
        [[np.sum(w * np.roll(t, (-r, -c), (0, 1))) for c in range(21)] for r in range(18)]
    )
    outside = np.roll(literal, (5, 5), (0, 1))
    energy = (np.sum(outside**2) - np.sum(outside[:11, :11] ** 2)) / (literal.size - 121)

    assert np.allclose(surface(residual, fingerprint), literal, atol=1e-2)
    assert pce(residual, fingerprint) == pytest.approx(sign * literal[0, 0] ** 2 / energy, 1e-3)


def test_pce_keeps_its_sign_and_survives_blanks():
    plane = noise(0, 64, 64)
    assert pce(-plane, plane) == pytest.approx(-pce(plane, plane))
    assert (
        pce(0 * plane, plane) == correlation(0 * plane, plane) == block_score(0 * plane, plane) == 0
    )


@given(sides, sides, seeds)
def test_scores_equal_their_definitions(height, width, seed):
    first, second = noise(seed, 2, height, width)
    second += first / 4 + 1
    product = first * second
    blocks = np.array(
        [
            product[y : y + 8, x : x + 8].sum()
            for y in range(0, height, 8)
            for x in range(0, width, 8)
        ]
    )
    assert block_score(first, second) == pytest.approx(
        blocks.sum() / np.linalg.norm(blocks), abs=1e-3
    )
    assert correlation(first, second) == pytest.approx(
        np.corrcoef(first.ravel(), second.ravel())[0, 1], abs=1e-4
    )


def test_block_score_stays_standard_normal_where_pce_does_not():
    busy = np.where(np.arange(96) < 16, 10, 1).astype(np.float32)  # The same corner of both.
    pairs = [noise(seed, 2, 96, 96) * busy for seed in range(300)]
    assert np.mean([abs(pce(*pair)) for pair in pairs]) > 3
    assert np.std([block_score(*pair) for pair in pairs]) == pytest.approx(1, abs=0.12)


def test_a_shared_hot_pixel_is_no_evidence():
    first, second = noise(0, 2, 128, 128)
    first[9, 9] = second[9, 9] = 1000
    assert pce(first, second) > 1000
    assert block_score(first, second) < 1.1


def test_periodic_patterns_go_and_the_rest_stays():
    pattern, grid = noise(0, 256, 256), np.tile(noise(1, 8, 8), (32, 32))
    cleaned = remove_periodic(pattern + grid)
    assert correlation(cleaned, pattern) > 0.97
    assert abs(correlation(cleaned, grid)) < 0.01
