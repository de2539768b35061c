import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hashing.saliency import saliency_map
from hashing.saliency.decomposition import decompose, shrink_singular_values
from hashing.saliency.superpixels import index_tree, segment
from spn.media.images import read_pixels


def test_shrinkage_matches_the_svd():
    matrix = np.random.default_rng(0).normal(size=(8, 30))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    expected = (left * np.maximum(values - 5, 0)) @ right
    np.testing.assert_allclose(shrink_singular_values(matrix, 5), expected, atol=1e-10)


def test_decomposition_recovers_planted_outliers():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(53, 2)) @ rng.normal(size=(2, 200))
    features[:, 50:56] += rng.normal(size=(53, 6))
    tree = [np.arange(200)] * 8
    low_rank, salient = decompose(features, tree, np.zeros(200), np.zeros((200, 200)))
    np.testing.assert_allclose(low_rank + salient, features, atol=1e-2)
    assert sorted(np.argsort(np.abs(salient).sum(axis=0))[-6:]) == list(range(50, 56))


def test_decomposition_matches_the_literal_iteration():
    rng = np.random.default_rng(0)
    f, prior, weights = rng.normal(size=(6, 12)), rng.random(12), rng.random((12, 12))
    laplacian = np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T
    tree = [np.arange(12), np.arange(12) // 4]
    s, y1, y2 = np.zeros((3, 6, 12))
    for mu in 0.1 * 1.1 ** np.arange(150):
        u, values, v = np.linalg.svd(f - s + y1 / mu, full_matrices=False)
        low = (u * np.maximum(values - 1 / mu, 0)) @ v
        z = (mu * s + y2) @ np.linalg.inv(2.2 * laplacian + mu * np.eye(12))
        s = (f - low + z + (y1 - y2) / mu) / 2
        for node in (nodes == index for nodes in tree for index in set(nodes)):
            mass = np.abs(s[:, node]).sum() + 1e-30
            s[:, node] *= max(0, 1 - 0.35 * (1 - prior[node].max()) / (2 * mu * mass))
        y1, y2 = y1 + mu * (f - low - s), y2 + mu * (s - z)
    np.testing.assert_allclose(decompose(f, tree, prior, laplacian), (low, s), atol=1e-3)


def test_tree_layers_grow_coarser(photo):
    superpixels = segment(cv2.resize(photo, (160, 160)).astype(np.float32) / 255)
    counts = [nodes.max() + 1 for nodes in index_tree(superpixels)]
    assert 150 < counts[0] < 300
    assert counts[0] > counts[1] > counts[2] > counts[3]


def test_an_object_off_centre_outshines_the_centre():
    scene = np.random.default_rng(0).normal((70, 120, 60), 8, (240, 240, 3)).astype(np.uint8)
    scene[50:100, 140:190] = 220, 40, 40
    saliency = saliency_map(scene, side=240)
    assert saliency[55:95, 145:185].mean() > 2 * saliency[110:140, 100:130].mean()


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (64, 64, 3)])
def test_plain_pictures_have_finite_maps(shape):
    assert np.isfinite(saliency_map(np.zeros(shape, np.uint8))).all()


def test_mean_pixel_auc_on_ecssd(real_data):
    scores = []
    for path in sorted(real_data.glob("ecssd/images/*.jpg")):
        mask = cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}.png"), 0) > 127
        saliency = cv2.resize(saliency_map(read_pixels(path)), mask.shape[::-1])
        scores.append(roc_auc_score(mask.ravel(), saliency.ravel()))
    print(f"mean pixel AUC over {len(scores)} photos: {np.mean(scores):.3f}")
    assert np.mean(scores) > 0.92
