"""The universal extractor: a small U-Net whose coarsest level works on JPEG's 8 x 8 blocks."""

import numpy as np
import scipy.fft
import torch
from torch import nn
from torch.nn import functional

from spn.networks.base import Network, luma
from spn.prnu.correlation import BLOCK

PLANES = 16


class Conv(nn.Module):
    """A convolution whose parameters are matrices, which is what the Muon optimiser takes."""

    def __init__(
        self, inputs: int, outputs: int, side: int, *, stride: int = 1, gain: float = 1
    ) -> None:
        super().__init__()
        self.side, self.stride = side, stride
        fan_in = side * side * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(1, outputs))

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        kernel = self.weight.view(len(self.weight), self.side, self.side, -1).permute(0, 3, 1, 2)
        return functional.conv2d(
            planes, kernel, self.bias[0], self.stride, (self.side - self.stride) // 2
        )


class Residual(nn.Module):
    def __init__(self, width: int, second_side: int) -> None:
        super().__init__()
        self.first = Conv(width, width, 3, gain=1.4)
        self.second = Conv(width, width, second_side, gain=0.3)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(planes).relu_()).add_(planes)


class BlockUNet(Network):
    """Estimates the sensor noise in pixels, then reweighs each block's DCT coefficients.

    The second step lets it discount what JPEG has quantised away. `width` is the number of
    channels at half resolution, and doubles at a quarter and at an eighth.
    """

    dct: torch.Tensor

    def __init__(self, width: int = 32) -> None:
        super().__init__({"width": width}, margin=48, stride=BLOCK)
        half, quarter, eighth = width, 2 * width, 4 * width
        self.down_2 = nn.Sequential(Conv(PLANES, half, 3), Residual(half, 3))
        self.down_4 = nn.Sequential(Conv(half, quarter, 2, stride=2), Residual(quarter, 3))
        self.down_8 = Conv(quarter, eighth, 2, stride=2)
        self.from_dct = Conv(2 * BLOCK**2, eighth, 1)
        self.blocks = nn.Sequential(Residual(eighth, 1), Residual(eighth, 1))
        self.to_dct = Conv(eighth, 2 * BLOCK**2, 1, gain=0.3)
        self.up_8 = Conv(eighth, 4 * quarter, 1, gain=0.5)
        self.up_4 = nn.Sequential(Residual(quarter, 1), Conv(quarter, 4 * half, 1, gain=0.5))
        self.up_2 = nn.Sequential(Residual(half, 3), Conv(half, 8, 1, gain=0.3))
        basis = scipy.fft.dct(np.eye(BLOCK), axis=0, norm="ortho")
        self.register_buffer("dct", torch.tensor(np.kron(basis, basis)).float(), persistent=False)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        # Differences of bright pixels need float32; the learned layers do not.
        full_precision = torch.autocast(pixels.device.type, enabled=False)
        with full_precision:
            grey = luma(pixels)
            planes, detail, activity = _pixel_features(pixels, grey)
            coefficients = _mix(_fold(grey - 128, BLOCK), self.dct.T)
            coefficients[:, 0] = 0
            power = coefficients.square().add_(0.3)
            coefficients *= (power + 4).rsqrt_()
            spectrum = torch.cat([power.log_().mul_(0.4), coefficients], 1)

        half = self.down_2(planes)
        quarter = self.down_4(half)
        eighth = self.blocks(self.down_8(quarter).add_(self.from_dct(spectrum)))
        quarter = _unfold(self.up_8(eighth), 2) + quarter
        half = _unfold(self.up_4(quarter), 2) + half
        correction, gate = self.up_2(half).float().chunk(2, 1)
        keep, add = self.to_dct(eighth).float().chunk(2, 1)

        with full_precision:
            estimate = _unfold((correction + detail / 2) * gate.sigmoid(), 2)
            estimate = _mix(_fold(estimate, BLOCK), self.dct.T) * (4 * keep.sigmoid())
            # Blank areas give exactly 0. Any fixed response there would match every camera.
            estimate = (estimate + coefficients * add / 2) * activity
            return _unfold(_mix(estimate, self.dct), BLOCK)[:, 0]


def _pixel_features(
    pixels: torch.Tensor, grey: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return the input planes, the contrast-normalised detail, and each block's activity.

    The first two are at half size. The activity is 0 in a blank block, and near 1 elsewhere.
    """
    highpass = grey - _blur(grey)
    power = _halve(highpass.square())
    block_power = (_halve(_halve(power)) - 1e-6).clamp_(min=0)
    energy = _blur(_blur(power)) + 0.15
    highpass = functional.pixel_unshuffle(highpass, 2)
    detail = highpass * energy.rsqrt()

    level = _halve(grey)
    chroma = _halve(pixels.permute(0, 3, 1, 2)[:, ::2]).contiguous() - level
    coarse = torch.cat([level, chroma], 1)
    coarse -= _blur(coarse)
    planes = [
        detail,
        highpass * (highpass.abs() + 1).rsqrt_() / 2,
        coarse * (coarse.square() / 10 + energy).rsqrt_() / 2,
        energy.log() * 0.4,
        level / 64 - 2,
        (level - 235).clamp_(min=0) / 10,
        chroma / 40,
    ]
    stacked = torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)
    return stacked, detail, block_power / (block_power + 1e-3)


def _blur(planes: torch.Tensor) -> torch.Tensor:
    planes = functional.pad(planes, (1, 1, 1, 1), "replicate")
    planes = (planes[..., :-2] + planes[..., 2:]).add_(planes[..., 1:-1], alpha=2)
    return (planes[..., :-2, :] + planes[..., 2:, :]).add_(planes[..., 1:-1, :], alpha=2).div_(16)


def _halve(planes: torch.Tensor) -> torch.Tensor:
    """Average each 2 x 2 square. On few channels this is much faster than `avg_pool2d`."""
    planes = planes[..., ::2, :] + planes[..., 1::2, :]
    return (planes[..., ::2] + planes[..., 1::2]).div_(4)


def _fold(planes: torch.Tensor, side: int) -> torch.Tensor:
    """Move each square of pixels into the channels, and keep the channels-last layout."""
    count, channels, height, width = planes.shape
    cells = planes.permute(0, 2, 3, 1).reshape(
        count, height // side, side, width // side, side * channels
    )
    return cells.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


def _unfold(planes: torch.Tensor, side: int) -> torch.Tensor:
    """The inverse of `_fold`."""
    count, _, height, width = planes.shape
    cells = planes.permute(0, 2, 3, 1).reshape(count, height, width, side, -1).transpose(2, 3)
    return cells.reshape(count, height * side, width * side, -1).permute(0, 3, 1, 2)


def _mix(planes: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    return (planes.permute(0, 2, 3, 1) @ matrix).permute(0, 3, 1, 2)
