"""From pixels to a saliency map: superpixels, priors, decomposition."""

import numpy as np
from scipy.sparse import csgraph

from hashing.pixels import as_rgb8, to_square
from hashing.saliency.decomposition import decompose
from hashing.saliency.features import feature_matrix
from hashing.saliency.superpixels import Superpixels, index_tree, rescale, segment


def saliency_map(pixels: np.ndarray, *, side: int = 160) -> np.ndarray:
    """Return (side, side) float32 saliency in [0, 1], stretched over the whole photo."""
    rgb = to_square(as_rgb8(pixels), side).astype(np.float32) / 255
    superpixels = segment(rgb)
    prior = rescale(_location_prior(superpixels) * _background_prior(superpixels))
    affinity = superpixels.affinity(superpixels.with_border(superpixels.near))
    _, salient = decompose(
        feature_matrix(rgb, superpixels) * prior,
        index_tree(superpixels),
        prior,
        csgraph.laplacian(affinity),
    )
    return rescale(np.abs(salient).sum(axis=0)).astype(np.float32)[superpixels.labels]


def _location_prior(superpixels: Superpixels) -> np.ndarray:
    """Subjects tend to lie near the centre."""
    side = len(superpixels.labels)
    offsets = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side - 0.5
    return np.exp(-np.square(superpixels.pooling @ offsets).sum(axis=1) / (2 * 0.25**2))


def _background_prior(superpixels: Superpixels) -> np.ndarray:
    """Near 0 for a superpixel whose area of like colour has a long contact with the border."""
    edges = superpixels.with_border(superpixels.touching)
    # A length of zero would read as no edge.
    lengths = np.where(edges, superpixels.colour_distance + 1e-6, 0)
    geodesic = rescale(csgraph.shortest_path(lengths, directed=False))
    likeness = np.exp(-(geodesic**2) / (2 * 0.12**2)) * (geodesic <= 0.36)
    contact = rescale(likeness[:, superpixels.on_border].sum(axis=1) / likeness.sum(axis=1) ** 0.5)
    return np.exp(-(contact**2) / (2 * 0.3**2))
