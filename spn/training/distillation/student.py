"""A DnCNN in a form that learns quickly, and can grow while it does."""

import torch
from torch import nn
from torch.nn import functional

from spn.networks.base import luma
from spn.networks.dncnn import DnCNN

TAPS = 9
DETAIL_UNIT, LEVEL_UNIT = 4.0, 128.0  # Grey levels that count as 1 in the first layer.


class Student(nn.Module):
    """Plain convolutions and ReLUs, which `as_dncnn` rewrites as the paper's layers.

    Each hidden kernel is stored as its difference from the identity, so that a new layer changes
    nothing and gradients pass without batch norm. The first layer has separate weights for detail
    and for brightness, whose ranges differ thirtyfold. The last column of a matrix is its bias.
    """

    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        self.depth, self.width = depth, width
        # In pairs of opposite sign, so that the ReLUs lose nothing at first.
        half = torch.randn(-(-width // 2), TAPS + 2) / 3
        self.first = nn.Parameter(torch.cat([half, -half])[:width])
        self.hidden = nn.Parameter(torch.randn(depth - 2, width, TAPS * width + 1))
        self.hidden.data *= 0.2 / (TAPS * width) ** 0.5
        self.last = nn.Parameter(torch.zeros(1, TAPS * width))

    def layers(self) -> list[tuple[torch.Tensor, torch.Tensor | None]]:
        """Each convolution's kernel and bias. The first takes grey levels less `LEVEL_UNIT`."""
        detail, level, bias = self.first.split([TAPS, 1, 1], 1)
        first = (detail - detail.mean(1, True)) / DETAIL_UNIT + level / (TAPS * LEVEL_UNIT)
        identity = functional.pad(torch.eye(self.width), (TAPS // 2 * self.width,) * 2)
        hidden = self.hidden[..., :-1] + identity.to(self.hidden.device)
        return [
            (_as_kernel(first), bias[:, 0]),
            *zip(map(_as_kernel, hidden), self.hidden[..., -1], strict=True),
            (_as_kernel(self.last), None),
        ]

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        first, *others = self.layers()
        with torch.autocast(pixels.device.type, enabled=False):
            grey = functional.pad(luma(pixels) - LEVEL_UNIT, (1, 1, 1, 1), "reflect")
            # On one channel a matrix product is faster than a convolution.
            taps = grey[:, 0].unfold(1, 3, 1).unfold(2, 3, 1).flatten(3)
            planes = functional.linear(taps, first[0].flatten(1), first[1]).permute(0, 3, 1, 2)
        for kernel, bias in others:
            planes = functional.conv2d(planes.relu_(), kernel, bias, padding=1)
        return planes[:, 0].float()

    @torch.no_grad()
    def grown(self, depth: int, width: int) -> "Student":
        """A larger student with the same output, since no layer reads its new channels yet."""
        larger = Student(depth, width).to(self.first.device)
        old, added = self.width, width - self.width
        larger.first[:old] = self.first
        larger.last[:] = _widened(self.last, added)
        larger.hidden[:, :old] = 0
        # New channels start as mixtures of the old ones, at the old ones' scale.
        places = torch.linspace(0, depth - 3, self.depth - 2).round().long()
        larger.hidden[places, :old] = torch.cat(
            [_widened(self.hidden[..., :-1], added), self.hidden[..., -1:]], -1
        )
        return larger

    @torch.no_grad()
    def as_dncnn(self, pixels: torch.Tensor) -> DnCNN:
        """Rewrite the student as a DnCNN with the same output.

        Its batch norms take their statistics from `pixels`, so that it can be trained further.
        """
        network = DnCNN(self.depth, self.width, mirror=True).to(pixels.device).eval()
        (kernel, bias), *hidden, (last, _) = self.layers()
        assert bias is not None
        network.first.load_state_dict(
            {"weight": kernel * 255, "bias": bias - LEVEL_UNIT * kernel.sum((1, 2, 3))}
        )
        planes = network.first(luma(pixels) / 255)
        convolutions = (layer for layer in network.stack if isinstance(layer, nn.Conv2d))
        norms = (layer for layer in network.stack if isinstance(layer, nn.BatchNorm2d))
        for (kernel, _), offset, norm in zip(hidden, self.hidden[..., -1], norms, strict=True):
            (convolution := next(convolutions)).weight.copy_(kernel)
            planes = convolution(planes.relu_())
            variance, mean = torch.var_mean(planes, (0, 2, 3))
            undoing = {"weight": (variance + norm.eps).sqrt(), "bias": mean + offset}
            statistics = {"running_mean": mean, "running_var": variance}
            norm.load_state_dict(norm.state_dict() | undoing | statistics)
            planes = norm(planes)
        next(convolutions).weight.copy_(last)
        return network


def _as_kernel(matrix: torch.Tensor) -> torch.Tensor:
    return matrix.reshape(len(matrix), 3, 3, -1).permute(0, 3, 1, 2)


def _widened(matrix: torch.Tensor, added: int) -> torch.Tensor:
    return functional.pad(matrix.unflatten(-1, (TAPS, -1)), (0, added)).flatten(-2)
