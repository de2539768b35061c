"""What training and inference expect of a network."""

import copy
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import nn

from spn.prnu.grey import LUMA, level_scale


class Network(nn.Module):
    """The base class of every network that extracts residuals.

    A subclass's `forward` maps (N, H, W, 3) float32 RGB levels in 0..255 to (N, H, W) float32
    residuals.

    Args:
        options: The subclass's constructor arguments, as JSON values. They are stored with the
            weights, and rebuild the network when those are loaded.
        margin: No output may depend on a pixel further away than this, so that large photos can
            be cut into tiles. It must be a multiple of `stride`.
        stride: The sides and offsets of every input will be multiples of this.

    Examples:
        >>> import torch
        >>> class Plain(Network):
        ...     def __init__(self):
        ...         super().__init__({}, margin=1, stride=1)
        ...         self.filter = torch.nn.Conv2d(1, 1, 3, padding=1)
        ...
        ...     def forward(self, pixels):
        ...         return self.filter(luma(pixels))[:, 0]
        >>> Plain()(torch.zeros(2, 40, 40, 3)).shape
        torch.Size([2, 40, 40])
    """

    def __init__(self, options: dict[str, Any], *, margin: int, stride: int) -> None:
        super().__init__()
        self.options, self.margin, self.stride = options, margin, stride

    def for_inference(self) -> "Network":
        """Prepare the network for extraction. A subclass may override this to fold its layers.

        Returns:
            A copy in evaluation mode, which need not be trainable.
        """
        return copy.deepcopy(self).eval()


def as_levels(pixels: np.ndarray) -> np.ndarray:
    """(H, W) or (H, W, 3) integer pixels as the float32 RGB that networks take."""
    levels = np.multiply(pixels, level_scale(pixels), dtype=np.float32)
    return levels if levels.ndim == 3 else np.dstack([levels] * 3)


def luma(pixels: torch.Tensor) -> torch.Tensor:
    """Convert a batch of colour pictures to grey, without rounding.

    Args:
        pixels: (N, H, W, 3) floating-point RGB levels.

    Returns:
        (N, 1, H, W) grey levels, in the layout that convolutions take.

    Examples:
        >>> import torch
        >>> luma(torch.zeros(2, 40, 40, 3)).shape
        torch.Size([2, 1, 40, 40])
    """
    red, green, blue = pixels.unbind(-1)
    return (red * LUMA[0]).add_(green, alpha=LUMA[1]).add_(blue, alpha=LUMA[2])[:, None]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 itself; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(get_host_cpu_features().get("avx512bf16"))
