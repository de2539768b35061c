"""Losses: each maps (N, H, W) outputs and targets to one number."""

from collections.abc import Callable

import torch
from torch.nn import functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
QUIET_POWER = 0.01


def correlation_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """1 minus the correlation of output and target, which is what identification scores.

    It is taken over the whole batch, so the network learns to give a weak output on a poor patch.
    """
    output, target = (part.flatten() - part.mean() for part in (output, target))
    return 1 - functional.cosine_similarity(output, target, dim=0)


def damped_mse(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The squared error, divided by the target's local RMS so that quiet areas count for more.

    This matches `damp_strong_areas`, which residuals go through before they are scored.
    """
    power = functional.avg_pool2d(target[:, None].square(), 8, ceil_mode=True)
    power += 0.1 * power.mean((2, 3), keepdim=True) + QUIET_POWER
    weight = functional.interpolate(power.rsqrt(), target.shape[1:])[:, 0]
    return (weight * (output - target).square()).mean()


def separation_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """1 minus the correlation, rescaled by how much a wrong camera's correlation would vary.

    It varies more if output and target have their power at the same frequencies. The plain
    correlation ignores that, and so rewards an output that merely imitates the fingerprint's
    spectrum. For a white target the two losses are equal.
    """
    output, target = (part - part.mean() for part in (output, target))
    powers = (
        torch.view_as_real(torch.fft.fft2(part, norm="ortho")).square().sum(-1).mean(0)
        for part in (output, target)
    )
    chance = (next(powers) * next(powers)).mean().add(1e-12).sqrt()
    return 1 - (output * target).mean() / chance
