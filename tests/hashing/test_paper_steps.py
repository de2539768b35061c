"""Each fast step of MV-SHPS against a slow, literal form of its equation."""

import cv2
import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from hashing import baselines
from hashing.calibration import equal_error_threshold, error_rates, least_error
from hashing.mvshps import digits, learning, views
from hashing.mvshps.hasher import MvShps
from hashing.mvshps.preprocess import lift, lightness, low_band
from hashing.mvshps.regions import Description, corners


@pytest.fixture(scope="module")
def region(photo):
    return low_band(photo, (3, 1))[None, 60:124, 90:154]


def test_lifting_matches_a_worked_example():
    smooth, detail = lift(np.array([10, 12, 15, 11, 8, 8, 20, 30]))
    assert (smooth.tolist(), detail.tolist()) == ([10, 15, 7, 21], [0, 0, -6, 10])


@given(st.lists(st.tuples(st.integers(-300, 300), st.integers(-300, 300)), min_size=1))
def test_lifting_loses_nothing(pairs):
    smooth, detail = lift(np.ravel(pairs))
    last = len(pairs) - 1
    even = [s - (detail[max(i - 1, 0)] + detail[i] + 2) // 4 for i, s in enumerate(smooth)]
    odd = [d + (even[i] + even[min(i + 1, last)]) // 2 for i, d in enumerate(detail)]
    assert list(zip(even, odd, strict=True)) == pairs


def test_lightness_agrees_with_opencv_on_linear_rgb():
    rgb = np.random.default_rng(0).random((20, 20, 3), np.float32) ** 4
    expected = cv2.cvtColor(rgb, cv2.COLOR_LRGB2Lab)[..., 0]
    np.testing.assert_allclose(lightness(rgb), expected, atol=0.05)


def test_wavelet_view_measures_planted_stripes():
    stripes = np.tile(np.float32([90, 110]), (1, 64, 32))
    stripes[:, 2::4] = stripes[:, 3::4] = np.tile([110, 90], 32)
    values = views.wavelet_view(stripes, detail_tiles=1)[0]
    np.testing.assert_allclose(values[:16], 800, rtol=1e-5)
    np.testing.assert_allclose(values[16:], [0] * 7 + [20, 0], atol=1e-3)


def test_power_iteration_finds_the_leading_singular_vectors(region):
    left, _, right = np.linalg.svd(region[0])
    found = views._leading_vectors(region, 1, 64)[0]
    np.testing.assert_allclose(found, np.abs([left[:, 0], right[0]]), atol=1e-5)


def test_ring_view_matches_scipy_moments(region):
    radius = np.hypot(*(np.indices((64, 64)) - 31.5))
    edges = 32 * np.sqrt(np.arange(17) / 16)
    rings = [region[0][(radius >= edges[k]) & (radius < edges[k + 1])] for k in range(16)]
    moments = [
        [r.mean(), r.var(), scipy.stats.skew(r), scipy.stats.kurtosis(r, fisher=False)]
        for r in (ring.astype(float) for ring in rings)
    ]
    expected = np.linalg.norm(scipy.stats.zscore(moments), axis=1)
    np.testing.assert_allclose(views.ring_view(region)[0], expected, rtol=1e-6)


def test_views_of_black_are_finite():
    values = views.all_views(np.zeros((2, 64, 64), np.float32), pedestal=1)
    assert values.shape == (2, views.FEATURES)
    assert np.isfinite(values).all()


@given(st.binary(max_size=8))
def test_the_cover_layout_hides_nothing_under_any_key(key):
    seen = np.zeros((256, 256), bool)
    for top, left in corners(key, "cover"):
        assert max(top, left) <= 160
        seen[top : top + 96, left : left + 96] = True
    assert seen.all()


def test_label_scatter_equals_the_explicit_product():
    rng = np.random.default_rng(0)
    groups = [
        learning.RegionSamples(rng.normal(size=(3, 6)), rng.normal(size=(n, 6))) for n in (2, 0, 1)
    ]
    rows = np.vstack([part for group in groups for part in (group.benign, group.tampered)])
    similarity = np.zeros((12, 12))
    for original, variants in {0: (1, 2), 5: (6, 7), 8: (9, 10)}.items():
        similarity[original, variants] = 30 / 6
    similarity[[0, 0, 8], [3, 4, 11]] = -1 / 3
    similarity += similarity.T
    similarity -= np.diag(similarity.sum(axis=1))
    np.testing.assert_allclose(learning.label_scatter(groups, 30), rows.T @ similarity @ rows)


def test_whitening_evens_out_each_view_and_mixes_none():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, views.FEATURES)) * rng.uniform(1, 3, views.FEATURES)
    white = learning.whitening(np.cov(rows + 0.3 * rows[:, :1], rowvar=False))
    found = np.cov((rows + 0.3 * rows[:, :1]) @ white, rowvar=False)
    for view in views.VIEWS.values():
        np.testing.assert_allclose(np.linalg.eigvalsh(found[view, view]), 0.85, atol=0.15)
    assert not white[:88, 88:].any()


def test_projections_take_the_algebraically_largest_eigenvalues():
    projection = learning.semi_supervised(np.diag(np.arange(-80.0, 20)), np.eye(100), eta=0.1)
    np.testing.assert_allclose(projection, np.eye(100)[:, ::-1][:, :64], atol=1e-12)


def test_labels_find_a_planted_edit_direction_under_strong_content():
    rng = np.random.default_rng(0)
    groups = []
    for content in 50 * rng.normal(size=(200, 8)):
        noise = rng.normal(size=(6, 8))
        groups.append(
            learning.RegionSamples(content + noise[:4], content + noise[4:] + 9 * np.eye(8)[3])
        )
    learned = learning.semi_supervised(learning.label_scatter(groups, 1), np.eye(8), eta=1)
    for best in (learned[:, 0], learning.discriminant(groups)[:, 0]):
        assert best[3] > 0.95 * np.linalg.norm(best)


def test_distance_is_hamming_weighted_by_the_saliency_change():
    model = MvShps(np.zeros(232), np.ones(232), np.eye(232, 64), 5, threshold=0.1, mode="binary")
    first, second = (Description(np.ones((10, 232)), np.zeros(10)) for _ in range(2))
    second.features[[2, 7], :16] = -1
    second.saliency[[7, 8]] = 0.2
    distances = model.region_distances(model.encode(first), model.encode(second))
    np.testing.assert_allclose(distances, [0, 0, 0.25, 0, 0, 0, 0, 0.5, 0, 0])


def test_real_digits_are_compared_by_their_relative_gap_and_weighted_by_saliency():
    model = MvShps(np.zeros(232), np.ones(232), np.eye(232, 64), 5, 0.1, subject_weight=2)
    first, second = (Description(np.ones((10, 232)), np.full(10, 0.2)) for _ in range(2))
    second.features[[2, 7]] = 4
    second.saliency[7] = 0.4
    distances = model.region_distances(model.encode(first), model.encode(second))
    expected = np.zeros(10)
    expected[[2, 7]] = 3 / 4 * np.array([1 + 2 * 0.2, 1 + 5 * 0.2 + 2 * 0.3])
    np.testing.assert_allclose(distances, expected, rtol=0.01)


@pytest.mark.parametrize("size", [0, 1e-3, 1, 1e3])
def test_a_byte_keeps_a_digit_to_half_a_percent_of_the_largest(size):
    values = size * np.random.default_rng(0).normal(size=(10, 64))
    stored = np.frombuffer(digits.pack(values, "real"), np.uint8)
    errors = np.abs(digits.unpack(stored, (10, 64), "real") - values)
    assert (errors <= 0.005 * np.abs(values).max(axis=1, keepdims=True)).all()


def test_baselines_have_their_stated_lengths(photos, photo):
    assert baselines.WaveletHash(photos)(photo).shape == (624,)
    assert baselines.svd_hash(photo).shape == (1600,)
    assert baselines.ring_hash(photo).shape == (40,)
    assert baselines.quaternion_hash(photo).shape == (256, 7)


def test_the_ring_hash_ignores_a_quarter_turn(photo):
    square = photo[:, :256]
    assert np.abs(baselines.ring_hash(square) - baselines.ring_hash(np.rot90(square))).max() <= 2


def test_the_quaternion_hash_changes_only_in_the_edited_blocks(photo, spliced):
    change = baselines.quaternion_hash(photo) - baselines.quaternion_hash(spliced)
    rows, columns = np.nonzero(np.linalg.norm(change, axis=1).reshape(16, 16) > 1e-4)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (9, 12, 1, 4)


def test_thresholds_on_a_worked_example():
    similar, tampered = np.array([1.0, 2, 3, 6]), np.array([4.0, 7, 8, 9])
    assert np.ravel(error_rates(similar, tampered, np.array([6.0]))).tolist() == [0, 0.25]
    assert 3 < equal_error_threshold(similar, tampered) < 7
    assert least_error(similar, tampered) == 0.125
