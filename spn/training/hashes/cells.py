"""Train the compact hash's comparison on simulated copies and forgeries, and set its threshold."""

from collections.abc import Iterator, Sequence

import numpy as np

from hashing.cells.evidence import thumbnail, thumbnails, weigh
from hashing.cells.grid import Grid, rows_for
from hashing.cells.hasher import CellHash
from hashing.keys import PUBLIC_KEY
from hashing.pixels import to_square
from spn.datasets.edits.forgeries import KINDS, Forgery, forge, random_window
from spn.datasets.edits.operations import random_copy
from spn.datasets.edits.originals import (
    Folders,
    random_original,
    random_photo,
    training_sources,
)
from spn.training.hashes.comparison import Example, fit_comparison
from spn.training.hashes.recipe import Recipe

_KIND_SHARES = (0.2, 0.26, 0.26, 0.26, 0.02)
_REFRAMED_SHARE = 0.06
# A new key gives new quantisation noise at a fraction of the cost of a new forgery.
_KEYS_PER_ORIGINAL = 2


def train_cells(
    *,
    run_dir: str,
    photos: Folders = None,
    data_root: str | None = None,
    per_folder: int = 24,
    originals: int = 12_000,
    steps: int = 8_000,
    calibration_copies: int = 5_000,
    false_alarm: float = 0.005,
    seed: int = 0,
    smoke: bool = False,
) -> dict[str, float]:
    """Write `cells.safetensors` into `run_dir`, and return its threshold.

    The threshold flags the share `false_alarm` of harmless copies of photos left out of training.
    """
    if smoke:
        data_root = None
        per_folder, originals, steps, calibration_copies = 4, 24, 10, 12
    recipe = Recipe("cells", CellHash, _examples, fit_comparison, harmless_distances)
    return recipe.train(
        training_sources(photos, data_root, per_folder),
        run_dir,
        originals=originals,
        steps=steps,
        copies=calibration_copies,
        false_alarm=false_alarm,
        seed=seed,
    )


def harmless_distances(
    model: CellHash, photos: Sequence[np.ndarray], count: int, seed: int
) -> list[float]:
    """Return the distances of `count` unedited copies from their originals."""
    rng = np.random.default_rng([seed, 1])
    distances = []
    for _ in range(count):
        original = random_original(photos, rng)
        code = model.hash(original, PUBLIC_KEY)
        distances.append(model.compare(random_copy(original, rng), code, PUBLIC_KEY).distance)
    return distances


def _examples(photos: Sequence[np.ndarray], rng: np.random.Generator) -> Iterator[Example]:
    """Yield a harmless copy and a forgery of one new original, each under a few keys."""
    original = random_original(photos, rng)
    versions = [Forgery(original, np.zeros(original.shape[:2], bool))]
    if rng.random() < _REFRAMED_SHARE:
        versions.append(_reframed(original, rng))
    else:
        kind, donor = rng.choice(KINDS, p=_KIND_SHARES), random_photo(photos, rng)
        areas = (0.003, 0.025) if rng.random() < 0.75 else (0.025, 0.3)
        if forgery := forge(original, kind, rng, donor=donor, areas=areas):
            versions.append(forgery)

    signed = thumbnail(original)
    grids = [Grid(rows_for(original.shape), rng.bytes(8)) for _ in range(_KEYS_PER_ORIGINAL)]
    for version in versions:
        copy = thumbnails(random_copy(version.pixels, rng))
        edited = grids[0].average(to_square(version.mask.astype(np.float32), signed.shape[1]))
        for grid in grids:
            evidence = weigh(copy, grid, grid.symbols(signed)).planes
            yield Example(evidence.astype(np.float16), edited.astype(np.float16))


def _reframed(original: np.ndarray, rng: np.random.Generator) -> Forgery:
    """A crop or mirror image, marked as edited throughout so that it is never read as one edit."""
    shape = original.shape[:2]
    if rng.random() < 0.15:
        pixels = np.flip(original, int(rng.integers(2)))
    else:
        kept = 1 - np.exp(rng.uniform(np.log(0.015), np.log(0.2)))
        size = round(kept * shape[0]), round(kept * shape[1])
        pixels = original[random_window(shape, size, rng)]
    return Forgery(np.ascontiguousarray(pixels), np.ones(shape, bool))
