"""Fit the small network that compares a copy with the compact signature."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hashing.cells.evidence import PLANES
from hashing.cells.network import LAYERS
from spn.training.hashes.fitting import HashNetwork

_BATCH = 32
_FALSE_ALARM_WEIGHT = 3.0


@dataclass(frozen=True)
class Example:
    """Planes of evidence for one copy, and the edited share of each of its cells."""

    evidence: np.ndarray
    edited: np.ndarray


class CellComparison(HashNetwork):
    """The PyTorch form of `hashing.cells.network.edit_logits`, for training."""

    def __init__(self, width: int = 20) -> None:
        super().__init__()
        inputs = [PLANES] + [width] * (LAYERS - 1)
        self.local = nn.ModuleList(nn.Conv2d(n, width, 3, padding=1, bias=False) for n in inputs)
        self.overall = nn.ModuleList(nn.Linear(n, width) for n in inputs)
        self.head = nn.Linear(width, 1)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        for layer, (local, overall) in enumerate(zip(self.local, self.overall, strict=True)):
            update = torch.relu(local(state) + overall(state.mean((2, 3)))[..., None, None])
            state = state + update if layer else update
        return self.head(state.movedim(1, -1))[..., 0]


def fit_comparison(examples: Iterable[Example], steps: int, seed: int) -> dict[str, np.ndarray]:
    """Train on the examples and return the weights."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    by_shape = defaultdict(list)
    for example in examples:
        by_shape[example.edited.shape].append(example)
    groups = list(by_shape.values())
    sizes = np.array([len(group) for group in groups])

    network = CellComparison()

    def batch_loss(index: int) -> torch.Tensor:
        batch = [groups[index][pick] for pick in rng.integers(sizes[index], size=_BATCH)]
        evidence = torch.from_numpy(np.stack([example.evidence for example in batch])).float()
        edited = torch.from_numpy(np.stack([example.edited for example in batch])).float()
        # Mirroring does not change what the evidence means, so it serves as augmentation.
        axes = [axis for axis in (-1, -2) if rng.random() < 0.5]
        logits = network(evidence.flip(axes).contiguous(memory_format=torch.channels_last))
        return _loss(logits.flatten(1), edited.flip(axes).flatten(1))

    network.minimise(map(batch_loss, rng.choice(len(groups), steps, p=sizes / sizes.sum())), steps)
    return network.arrays()


def _loss(logits: torch.Tensor, edited: torch.Tensor) -> torch.Tensor:
    """One term for the worst cell, which decides the verdict, and one for all cells' labels."""
    forged = edited.amax(1) > 0.2
    worst_edited = logits.masked_fill(edited <= 0.2, -1e4).amax(1)
    verdict = torch.where(
        forged,
        functional.softplus(-worst_edited),
        _FALSE_ALARM_WEIGHT * functional.softplus(logits.amax(1)),
    )
    return verdict.mean() + 10 * functional.binary_cross_entropy_with_logits(logits, edited)
