"""Superpixels, the graphs that join them, and the index tree."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from skimage.segmentation import slic

# The authors' constants count pixels of a 400 x 300 photo.
_REFERENCE_PIXELS = 120_000
_BORDER_SHARE = 8 / 346
_MERGE_SCALES = (300, 600, 2000)
_SMALLEST_NODE = 300


def rescale(values: np.ndarray) -> np.ndarray:
    """Stretch values to [0, 1]; a constant becomes 0."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-9 else np.zeros_like(values)


@dataclass(frozen=True)
class Superpixels:
    """N superpixels of a square picture.

    Attributes:
        labels: (side, side) index of each pixel's superpixel.
        pooling: Sparse (N, pixels) matrix that averages a flattened map over each superpixel.
        sizes: (N,) pixel counts, scaled to the authors' photo size.
        colour_distance: (N, N) distance between mean CIELAB colours.
        touching: (N, N) bool, direct neighbours.
        near: (N, N) bool, neighbours and their neighbours.
        on_border: (N,) bool.
    """

    labels: np.ndarray
    pooling: sparse.csr_array
    sizes: np.ndarray
    colour_distance: np.ndarray
    touching: np.ndarray
    near: np.ndarray
    on_border: np.ndarray

    def with_border(self, edges: np.ndarray) -> np.ndarray:
        """Add an edge between every two border superpixels, which are presumed background."""
        joined = edges | np.outer(self.on_border, self.on_border)
        np.fill_diagonal(joined, False)
        return joined

    def affinity(self, edges: np.ndarray) -> np.ndarray:
        weights = np.zeros(edges.shape)
        weights[edges] = np.exp(-rescale(self.colour_distance[edges]) / 0.1)
        return weights


def segment(rgb: np.ndarray, count: int = 250) -> Superpixels:
    """Cut a square float32 RGB picture in [0, 1] into about `count` SLIC superpixels."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    # scikit-image stretches its input to [0, 1], so compactness 20 must shrink with it.
    compactness = 20 / max(float(np.ptp(lab)), 1)
    labels = slic(lab, count, compactness, max_num_iter=5, convert2lab=False, start_label=0)
    flat = labels.ravel()
    sizes = np.bincount(flat)
    shares = (1 / sizes[flat]).astype(np.float32)
    pooling = sparse.csr_array((shares, (flat, np.arange(flat.size))))
    colours = pooling @ lab.reshape(-1, 3)

    touching = np.eye(len(sizes), dtype=bool)
    touching[labels[1:], labels[:-1]] = touching[labels[:, 1:], labels[:, :-1]] = True
    touching |= touching.T
    near = np.linalg.matrix_power(touching.astype(np.float32), 2) > 0
    for edges in touching, near:
        np.fill_diagonal(edges, False)
    margin = round(_BORDER_SHARE * len(labels))
    inside = np.bincount(labels[margin:-margin, margin:-margin].ravel(), minlength=len(sizes))
    return Superpixels(
        labels,
        pooling,
        sizes * _REFERENCE_PIXELS / flat.size,
        cdist(colours, colours),
        touching,
        near,
        inside < sizes,
    )


def index_tree(superpixels: Superpixels) -> list[np.ndarray]:
    """Return each superpixel's node in four layers: itself, then three ever coarser merges."""
    first, second = np.nonzero(np.triu(superpixels.near))
    costs = 1 - superpixels.affinity(superpixels.near)[first, second]
    edges = sorted(zip(costs.tolist(), first.tolist(), second.tolist(), strict=True))
    merges = [_felzenszwalb(edges, superpixels.sizes.tolist(), scale) for scale in _MERGE_SCALES]
    return [np.arange(len(superpixels.sizes)), *merges]


def _felzenszwalb(
    edges: list[tuple[float, int, int]], sizes: list[float], scale: float
) -> np.ndarray:
    """Merge along sorted edges. scikit-image's version takes only pixel grids, not graphs."""
    node = list(range(len(sizes)))
    members = [[index] for index in node]
    limits = [scale / size for size in sizes]
    for absorbing_small in False, True:
        for cost, first, second in edges:
            kept, gone = node[first], node[second]
            if kept == gone:
                continue
            if (
                min(sizes[kept], sizes[gone]) < _SMALLEST_NODE
                if absorbing_small
                else cost <= min(limits[kept], limits[gone])
            ):
                for member in members[gone]:
                    node[member] = kept
                members[kept] += members[gone]
                sizes[kept] += sizes[gone]
                limits[kept] = cost + scale / sizes[kept]
    return np.unique(node, return_inverse=True)[1]
