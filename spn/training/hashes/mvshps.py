"""Build the MV-SHPS training set from a folder of photos, and learn the model."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hashing.calibration import equal_error_threshold, least_error
from hashing.keys import PUBLIC_KEY
from hashing.mvshps import learning
from hashing.mvshps.hasher import MvShps
from hashing.mvshps.regions import (
    Description,
    Layout,
    Preparation,
    corners,
    describe,
    region_features,
    region_means,
)
from hashing.mvshps.views import FEATURES, VIEWS
from spn.datasets.edits.forgeries import KINDS, forge
from spn.datasets.edits.operations import Operation, paper_operations, random_copy
from spn.datasets.edits.originals import (
    Folders,
    hold_out,
    random_original,
    random_photo,
    training_sources,
)
from spn.errors import InputError
from spn.evaluation.metrics import Roc
from spn.forensics.signing.models import save_model

log = logging.getLogger(__name__)

# A family is an original, its copies under the six operations and one chain, and these forgeries.
_FAMILY_EDITS = ("logo", "logo", "insertion", "copy_move")
_FAMILY_SIZE = 12
# Only lightness is hashed. Recolouring leaves that alone, and would only drag the threshold down.
_TRIPLET_EDITS = [kind for kind in (*KINDS, "logo") if kind != "recolouring"]
_PREPARATION = Preparation()
_TAMPERED_SHARE = 0.02

Triplet = tuple[Description, Description, Description]  # An original, a copy and a forgery.


def train_mv_shps(
    *,
    run_dir: str,
    photos: Folders = None,
    data_root: str | None = None,
    per_folder: int = 24,
    variants: int = 18_000,
    labelled: int = 5_000,
    validation_pairs: int = 480,
    similar_weights: Sequence[float] = (30, 100, 300),
    etas: Sequence[float] = (0.1, 1),
    saliency_weights: Sequence[float] = (1, 3),
    subject_weights: Sequence[float] = (0, 1, 2),
    layout: Layout = "cover",
    seed: int = 0,
    smoke: bool = False,
) -> dict[str, float]:
    """Write `mv_shps.safetensors` into `run_dir`, and return what was chosen.

    The weights, eta and the threshold are chosen on photos left out of the learning.
    """
    if smoke:
        data_root = None
        per_folder, variants, labelled, validation_pairs = 4, 60, 30, 3
    if layout not in ("cover", "random"):
        raise InputError(f"task.layout must be cover or random, not {layout}")
    if not _FAMILY_SIZE <= labelled <= variants:
        raise InputError(f"task.labelled must lie between {_FAMILY_SIZE} and task.variants")
    rng = np.random.default_rng(seed)
    sources = training_sources(photos, data_root, per_folder)
    training, held_out = hold_out(sources)

    log.info("Describing %d variants of %d photos", variants, len(training))
    families = [_family(training, layout, rng) for _ in range(variants // _FAMILY_SIZE)]
    rows = np.vstack([features.reshape(-1, FEATURES) for features, _ in families])
    mean, scale = learning.standardisation(rows)
    covariance = np.cov(rows, rowvar=False) / np.outer(scale, scale)
    white = learning.whitening(covariance)
    covariance = white @ covariance @ white
    groups = [
        learning.RegionSamples(region[edited == 0], region[edited >= _TAMPERED_SHARE])
        for features, shares in families[: labelled // _FAMILY_SIZE]
        for whitened in [(features - mean) / scale @ white]
        for region, edited in zip(whitened.swapaxes(0, 1), shares.T, strict=True)
    ]

    log.info(
        "Choosing settings on %d forgeries of %d other photos", validation_pairs, len(held_out)
    )
    operations = itertools.islice(itertools.cycle(paper_operations().values()), validation_pairs)
    triplets = [_triplet(held_out, operation, layout, rng) for operation in operations]
    scatters = {weight: learning.label_scatter(groups, weight) for weight in similar_weights}
    candidates = [
        (similar, eta, MvShps(mean, scale, projection, change, 0, layout, subject_weight=subject))
        for similar, eta in itertools.product(similar_weights, etas)
        for projection in [white @ learning.semi_supervised(scatters[similar], covariance, eta)]
        for change, subject in itertools.product(saliency_weights, subject_weights)
    ]
    # Choose by AUC. So few triplets are misjudged that the error rate would choose by chance.
    similar_weight, eta, model = max(candidates, key=lambda entry: _auc(entry[2], triplets))
    similar, tampered = _distances(model, triplets)
    model = replace(model, threshold=equal_error_threshold(similar, tampered))

    chosen = {
        "similar_weight": similar_weight,
        "eta": eta,
        "saliency_weight": model.saliency_weight,
        "subject_weight": model.subject_weight,
        "threshold": model.threshold,
        "validation_error": least_error(similar, tampered),
    }
    ablations = _ablations(scatters[similar_weight], covariance, eta, groups, rng)
    arrays = model.arrays() | {
        f"projection.{name}": (white @ value).astype(np.float32)
        for name, value in ablations.items()
    }
    provenance = {"photos": list(sources), "seed": seed, "variants": variants, **chosen}
    save_model(Path(run_dir) / "mv_shps.safetensors", "mv_shps", arrays, provenance)
    return chosen


def _family(
    photos: Sequence[np.ndarray], layout: Layout, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return (variants, regions, features), and the edited share of each variant's regions."""
    original = random_original(photos, rng)
    places = corners(rng.bytes(8), layout)
    variants = [original] + [operation(original) for operation in paper_operations().values()]
    variants.append(random_copy(original, rng))
    shares = [np.zeros(len(places))] * len(variants)
    for kind in _FAMILY_EDITS:
        donor = random_photo(photos, rng)
        if forgery := forge(original, kind, rng, donor=donor, areas=(0.01, 0.1)):
            variants.append(forgery.pixels)
            shares.append(region_means(forgery.mask, places))
    features = [region_features(variant, places, _PREPARATION) for variant in variants]
    return np.array(features, np.float32), np.array(shares)


def _triplet(
    photos: Sequence[np.ndarray], operation: Operation, layout: Layout, rng: np.random.Generator
) -> Triplet:
    forgery = None
    while forgery is None:
        original, donor = random_original(photos, rng), random_photo(photos, rng)
        forgery = forge(original, rng.choice(_TRIPLET_EDITS), rng, donor=donor)
    signed, copy, forged = (
        describe(photo, corners(PUBLIC_KEY, layout), _PREPARATION)
        for photo in (original, operation(original), operation(forgery.pixels))
    )
    return signed, copy, forged


def _auc(model: MvShps, triplets: Sequence[Triplet]) -> float:
    similar, tampered = _distances(model, triplets)
    return Roc.of(tampered, similar).auc


def _distances(model: MvShps, triplets: Sequence[Triplet]) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances of the copies, and of the forgeries."""
    codes = [[model.encode(description) for description in triplet] for triplet in triplets]
    distances = np.array(
        [[model.region_distances(signed, code).max() for code in rest] for signed, *rest in codes]
    )
    return distances[:, 0], distances[:, 1]


def _ablations(
    scatter: np.ndarray,
    covariance: np.ndarray,
    eta: float,
    groups: Sequence[learning.RegionSamples],
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Return the projections of whitened views that the evaluation sets beside the paper's."""
    projections = {
        "pca": learning.leading_eigenvectors(covariance),
        "random": rng.standard_normal((FEATURES, learning.DIGITS)),
        "discriminant": learning.discriminant(groups),
    }
    for name, view in VIEWS.items():
        own = learning.semi_supervised(scatter[view, view], covariance[view, view], eta)
        projections[name] = np.pad(own, ((view.start, FEATURES - view.stop), (0, 0)))
    return projections
