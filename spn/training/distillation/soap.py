"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM, MEMORY = 0.95, 0.99
REFRESH = 40  # Steps between two updates of the bases.


class Soap(torch.optim.Optimizer):
    """For matrices and stacks of matrices.

    It estimates the curvature of the loss, which pays off when the targets are free of noise.
    """

    def __init__(
        self, parameters: Iterable[torch.nn.Parameter], lr: float, decay: float = 0
    ) -> None:
        super().__init__(parameters, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter *= 1 - group["lr"] * group["decay"]
                parameter -= group["lr"] * _direction(parameter.grad, self.state[parameter])


def _direction(gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), power=torch.zeros_like(gradient))
        state.update(rows=gradient @ gradient.mT, columns=gradient.mT @ gradient)
    count = state["count"]
    if count < REFRESH or count % 2:
        state["rows"].lerp_(gradient @ gradient.mT, 1 - MEMORY)
        state["columns"].lerp_(gradient.mT @ gradient, 1 - MEMORY)
    if count % REFRESH == 0 or count in (4, 12):
        _refresh(state)
    left, right = state["left"], state["right"]
    turned = left.mT @ gradient @ right
    state["count"] = count = count + 1
    mean = state["mean"].lerp_(turned, 1 - MOMENTUM) / (1 - MOMENTUM**count)
    power = state["power"].lerp_(turned.square(), 1 - MEMORY) / (1 - MEMORY**count)
    return left @ (mean / power.sqrt_().add_(1e-9)) @ right.mT


def _refresh(state: dict[str, Any]) -> None:
    """Update the eigenbases by one power iteration, and rotate Adam's moments into them."""
    old_left, old_right = (
        state.get(name, torch.eye(state[source].shape[-1], device=state[source].device))
        for name, source in (("left", "rows"), ("right", "columns"))
    )
    left, right = _iterated(state["rows"], old_left), _iterated(state["columns"], old_right)
    down, across = left.mT @ old_left, old_right.mT @ right
    state.update(left=left, right=right, mean=down @ state["mean"] @ across)
    state["power"] = down.square() @ state["power"] @ across.square()


def _iterated(covariance: torch.Tensor, basis: torch.Tensor) -> torch.Tensor:
    image = covariance @ basis
    order = (basis * image).sum(-2, keepdim=True).argsort(-1, descending=True)
    orthogonal: torch.Tensor = torch.linalg.qr(image.take_along_dim(order, -1)).Q
    return orthogonal
