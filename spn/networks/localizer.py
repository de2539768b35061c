"""The network that turns block statistics into a map of where the pattern is missing."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from spn.networks.block_unet import Conv, Residual
from spn.prnu.maps.blocks import Plane

WINDOWS = (3, 7, 13, 25)  # Sides in blocks: 24 to 200 pixels.
NOISE_WINDOW = 9
LARGEST_SCORE = 4.0
STRIDE = 16


class BlockOutputs(NamedTuple):
    """Three (N, 1, h, w) maps. `logit` is the log-odds that a block lacks the pattern.

    A block's `score` is about normal with variance 1. Its mean is `expected`, or 0 if altered.
    """

    logit: torch.Tensor
    score: torch.Tensor
    expected: torch.Tensor


class Localizer(nn.Module):
    """Predicts how strongly each block should agree, and fuses the shortfall over many windows.

    The log-likelihood ratio of a window is Q / 2 - S, where S sums expected x score and Q sums
    expected squared. A U-Net sees S and Q at each size, with the photo's colours for its edges.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.predictor = nn.Sequential(Conv(9, 16, 3), nn.ReLU(), Conv(16, 1, 1, gain=0.1))
        widths = [width, 2 * width, 2 * width, 2 * width]
        inputs = [16 + 3 * len(WINDOWS), *widths[:-1]]
        self.down = nn.ModuleList(
            nn.Sequential(Conv(before, after, 4 if level == 0 else 2, stride=2), Residual(after, 3))
            for level, (before, after) in enumerate(zip(inputs, widths, strict=True))
        )
        self.narrow = nn.ModuleList(Conv(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.up = nn.ModuleList(Residual(narrow, 1) for narrow in widths[:-1])
        self.head = nn.Sequential(Residual(width, 1), Conv(width, 4, 1, gain=0.1))

    def forward(
        self, blocks: torch.Tensor, learned: torch.Tensor, kept: torch.Tensor | float = 1
    ) -> BlockOutputs:
        """Map a batch of photos.

        Args:
            blocks: The (N, planes, h, w) statistics of each block.
            learned: For each photo, 1 if a network extracted its residual, and otherwise 0.
            kept: The (N, 1, h, w) share of its predicted score that each block is known to keep.
        """
        with torch.autocast(blocks.device.type, enabled=False):
            content, score, expected = self.predict(blocks, learned, kept)
            planes = torch.cat([content, *_likelihoods(score, expected.detach(), content)], 1)
        height, width = planes.shape[2:]
        planes = functional.pad(planes, (0, -width % STRIDE, 0, -height % STRIDE))
        planes = planes.contiguous(memory_format=torch.channels_last)
        skips = []
        for down in self.down:
            skips.append(planes := down(planes))
        for narrow, up, skip in reversed(list(zip(self.narrow, self.up, skips, strict=False))):
            planes = up(functional.interpolate(narrow(planes), scale_factor=2) + skip)
        logit = functional.pixel_shuffle(self.head(planes).float(), 2)[..., :height, :width] - 3
        return BlockOutputs(logit, score, expected)

    def predict(
        self, blocks: torch.Tensor, learned: torch.Tensor, kept: torch.Tensor | float = 1
    ) -> tuple[torch.Tensor, ...]:
        """The content's features, and each block's score and expected score."""
        powers = blocks[:, Plane.FINGERPRINT_POWER : Plane.RESIDUAL_POWER + 1]
        powers = powers / (_mean(powers) + 1e-20)
        colour = blocks[:, Plane.RED : Plane.BLUE + 1]
        content = torch.cat(
            [
                (powers + 0.01).log() / 2,
                colour / 64 - 2,
                (colour.mean(1, keepdim=True) + 4).log() - 4,
                (blocks[:, Plane.DETAIL, None] + 0.05).log() / 2,
                blocks[:, Plane.CLIPPED, None] * 2,
                learned.view(-1, 1, 1, 1).expand_as(colour[:, :1]),
            ],
            1,
        )
        # Compression makes a block's pixels depend on each other, so the noise is measured.
        agreement = blocks[:, Plane.AGREEMENT, None]
        prior = powers.prod(1, keepdim=True).sqrt()
        squares = agreement.square() * prior
        overall = _mean(squares) / (_mean(prior) + 1e-6)
        variance = (window_sums(squares, NOISE_WINDOW) + 20 * overall) / (
            window_sums(prior, NOISE_WINDOW) + 20
        )
        score = (agreement * (variance.clamp(min=0) + 1e-12).rsqrt()).clamp(
            -LARGEST_SCORE, LARGEST_SCORE
        )

        # The predictor gives the shape. The scale comes from this photo's own agreement.
        shape = kept * prior * (2 * torch.tanh(self.predictor(content) / 2)).exp()
        scale = _mean(shape * score) / (_mean(shape.square()) + 1e-6)
        return content, score, shape * scale.clamp(min=0)


def window_sums(planes: torch.Tensor, side: int) -> torch.Tensor:
    """Sums over centred squares of odd `side`, by running totals: any size costs the same."""
    reach = side // 2
    totals = functional.pad(planes, (reach + 1, reach)).cumsum(-1)
    totals = functional.pad(
        totals[..., side:] - totals[..., :-side], (0, 0, reach + 1, reach)
    ).cumsum(-2)
    return totals[..., side:, :] - totals[..., :-side, :]


def _mean(planes: torch.Tensor) -> torch.Tensor:
    return planes.mean((2, 3), keepdim=True)


def _likelihoods(
    score: torch.Tensor, expected: torch.Tensor, content: torch.Tensor
) -> list[torch.Tensor]:
    terms = torch.cat([expected * score, expected.square()], 1)
    # Steps in brightness and texture, compressed so that a faint edge counts too.
    appearance = content[:, [1, 5, 6]] * content.new_tensor([1, 8, 1]).view(1, 3, 1, 1)
    steps = appearance - functional.avg_pool2d(appearance, 3, 1, 1, count_include_pad=False)
    planes = [terms.asinh(), score.abs() - 0.8, steps.asinh(), torch.ones_like(score)]
    for side in WINDOWS:
        found, due = window_sums(terms, side).chunk(2, 1)
        norm = (due + 1).rsqrt()
        planes += [((due - found) * norm / 2).asinh(), (found * norm / 2).asinh(), due.log1p() / 2]
    return planes
