"""Losses: each maps (N, H, W) outputs and targets to one number."""

from collections.abc import Callable

import torch
from torch.nn import functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
QUIET_POWER = 0.01


def correlation_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """One less the correlation, which is what identification scores.

    It is taken over the whole batch, so the network learns to be quiet on a poor patch.
    """
    output, target = (part.flatten() - part.mean() for part in (output, target))
    return 1 - functional.cosine_similarity(output, target, dim=0)


def damped_mse(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The squared error that is left once both are divided by the target's local RMS's root.

    Residuals are damped like that before they are scored, so quiet areas count for more.
    """
    power = functional.avg_pool2d(target[:, None].square(), 8, ceil_mode=True)
    power += 0.1 * power.mean((2, 3), keepdim=True) + QUIET_POWER
    weight = functional.interpolate(power.rsqrt(), target.shape[1:])[:, 0]
    return (weight * (output - target).square()).mean()


def separation_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """One less the correlation, counted in the deviations that a wrong camera's would have.

    That deviation grows where both have their power at the same frequencies, so the plain
    correlation rewards an output that merely takes on the fingerprint's spectrum. For a white
    target the two losses are equal.
    """
    output, target = (part - part.mean() for part in (output, target))
    powers = (
        torch.view_as_real(torch.fft.fft2(part, norm="ortho")).square().sum(-1).mean(0)
        for part in (output, target)
    )
    chance = (next(powers) * next(powers)).mean().add(1e-12).sqrt()
    return 1 - (output * target).mean() / chance
