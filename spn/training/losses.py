"""Losses: each maps (N, H, W) outputs and targets to one number."""

from collections.abc import Callable

import torch
from torch.nn import functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def correlation_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """One less the correlation, which is what identification scores.

    It is taken over the whole batch, so the network learns to be quiet on a poor patch.
    """
    output, target = (part.flatten() - part.mean() for part in (output, target))
    return 1 - functional.cosine_similarity(output, target, dim=0)
