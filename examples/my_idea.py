"""A network, a loss and a dataset of one's own. `conf/` beside this file plugs them in."""

from pathlib import Path

import torch
from torch import nn

from spn.plugins import Device, Network, Study, luma


class Gated(Network):
    """A learned high-pass filter, turned down where a second branch sees texture."""

    def __init__(self, width: int = 8) -> None:
        # The options rebuild the network from its weights file. Two 3 x 3 filters see 2 pixels far.
        super().__init__({"width": width}, margin=2, stride=1)
        self.filters = nn.Conv2d(1, width, 3, padding=1, bias=False)
        self.gate = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        with torch.autocast(pixels.device.type, enabled=False):  # Bright pixels need float32.
            kernels = self.filters.weight - self.filters.weight.mean((2, 3), keepdim=True)
            grey = nn.functional.pad(luma(pixels), (1, 1, 1, 1), "replicate")
            detail = nn.functional.conv2d(grey, kernels)
        return (detail.tanh() * self.gate(detail.abs().log1p()).sigmoid()).mean(1).float()


def log_cosh(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    error = output - target
    return torch.logaddexp(error, -error).mean()


def named_photos(path: str) -> Study:
    """One folder of CAMERA-flat-N.png and CAMERA-nat-N.png. The first camera is studied."""

    def photos(camera: str, kind: str) -> dict[str, Path]:
        return {file.name: file for file in Path(path).glob(f"{camera}-{kind}-*.png")}

    names = sorted({file.name.split("-")[0] for file in Path(path).glob("*.png")})
    first, *others = (Device(name, photos(name, "flat"), photos(name, "nat")) for name in names)
    return Study(first, others)
