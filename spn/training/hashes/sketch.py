"""Train the sketch's comparison on simulated copies and forgeries, and set its threshold."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hashing.sketch.evidence import PLANES
from hashing.sketch.hasher import SketchHash
from hashing.sketch.network import LAYERS
from hashing.sketch.placement import Placement
from spn.datasets.edits.originals import Folders, training_sources
from spn.training.hashes.fitting import HashNetwork
from spn.training.hashes.recipe import Recipe
from spn.training.hashes.sketch_examples import Patch, harmless_copy, patches, random_signed_photo

_BATCH, _WIDTH = 48, 16
_FALSE_ALARM_WEIGHT = 4.0
_COPIES_PER_PHOTO = 3


class SketchNetwork(HashNetwork):
    """The PyTorch form of `hashing.sketch.network.edit_logits`, for training."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [PLANES] + [_WIDTH] * (LAYERS - 1)
        self.layers = nn.ModuleList(nn.Conv2d(n, _WIDTH, 3, padding=1) for n in inputs)
        self.head = nn.Conv2d(_WIDTH, 1, 1)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        for index, layer in enumerate(self.layers):
            update = torch.relu(layer(state))
            state = state + update if index else update
        return self.head(state)[:, 0]


def train_sketch(
    *,
    run_dir: str,
    photos: Folders = None,
    data_root: str | None = None,
    per_folder: int = 24,
    originals: int = 6_000,
    steps: int = 14_000,
    calibration_copies: int = 2_400,
    false_alarm: float = 0.004,
    seed: int = 0,
    smoke: bool = False,
) -> dict[str, float]:
    """Write `sketch.safetensors` into `run_dir`, and return its threshold.

    The threshold flags the share `false_alarm` of harmless copies of photos left out of training.
    """
    if smoke:
        data_root = None
        per_folder, originals, steps, calibration_copies = 4, 8, 10, 6
    recipe = Recipe("sketch", SketchHash, _examples, fit, harmless_distances)
    return recipe.train(
        training_sources(photos, data_root, per_folder),
        run_dir,
        originals=originals,
        steps=steps,
        copies=calibration_copies,
        false_alarm=false_alarm,
        seed=seed,
    )


def fit(examples: Sequence[Patch], steps: int, seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = SketchNetwork()

    def batch_loss() -> torch.Tensor:
        batch = [examples[index] for index in rng.integers(len(examples), size=_BATCH)]
        planes, labels = (torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True))
        # Flips and transposes do not change what the evidence means, so they serve as augmentation.
        axes = [axis for axis in (-1, -2) if rng.random() < 0.5]
        planes, labels = planes.flip(axes), labels.flip(axes)
        if rng.random() < 0.5:
            planes, labels = planes.mT, labels.mT
        logits = network(planes.float().contiguous(memory_format=torch.channels_last))
        return _loss(logits.flatten(1), labels.flatten(1))

    network.minimise((batch_loss() for _ in range(steps)), steps)
    return network.arrays()


def harmless_distances(
    model: SketchHash, photos: Sequence[np.ndarray], count: int, seed: int
) -> list[float]:
    """Return the distances of about `count` unedited copies from their originals."""
    rng = np.random.default_rng([seed, 1])
    distances = []
    for _ in range(count // _COPIES_PER_PHOTO):
        signed = random_signed_photo(photos, rng)
        for _ in range(_COPIES_PER_PHOTO):
            pixels, matrix = harmless_copy(signed.original, rng)
            distances.append(model.compare(pixels, signed.layers, [Placement(matrix)]).distance)
    return distances


def _examples(photos: Sequence[np.ndarray], rng: np.random.Generator) -> Iterable[Patch]:
    return patches(random_signed_photo(photos, rng), rng)


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """One term for the worst cell, which decides the verdict, and one for all cells' labels."""
    worst_edited, worst_untouched = (
        logits.masked_fill(labels != label, -1e4).amax(1) for label in (1, 0)
    )
    misses = functional.softplus(-worst_edited) * (labels == 1).any(1)
    # False alarms only count in patches without an edit, since an edit also disturbs its
    # neighbours.
    alarms = functional.softplus(worst_untouched) * (labels != 1).all(1)
    cells = functional.binary_cross_entropy_with_logits(
        logits, (labels == 1).float(), (labels >= 0).float()
    )
    return (misses + _FALSE_ALARM_WEIGHT * alarms).mean() + 5 * cells
