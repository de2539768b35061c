"""Muon for networks whose parameters are not all matrices."""

from collections.abc import Callable, Iterable
from typing import Any

import torch


class KernelMuon(torch.optim.Muon):
    """PyTorch's Muon, applied to each parameter as a matrix with one row for each filter.

    Kernels must be channels-last, as `ExtractorModule` makes them. Muon normalises its steps, and
    the trainer's gradient clipping does not reach it.
    """

    def __init__(self, parameters: Iterable[torch.nn.Parameter], **options: Any) -> None:
        self._views = [(parameter, _as_matrix(parameter.detach())) for parameter in parameters]
        super().__init__([view for _, view in self._views], **options)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for parameter, view in self._views:
            view.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        super().step()
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter, view in self._views:
            parameter.grad = view.grad = None


def _as_matrix(tensor: torch.Tensor) -> torch.Tensor:
    rows = len(tensor) if tensor.ndim > 1 else 1
    return (tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor).view(rows, -1)
