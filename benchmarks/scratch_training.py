"""What SPN-CNN needs in order to learn from scratch, measured on simulated cameras.

Each named variant changes one thing in the paper's recipe: Adam at 1e-3, mean squared error, and
fresh 40-pixel patches against the wavelet fingerprint. It prints the network's correlation and
separation on held-out photos, as multiples of the wavelet's.
"""

import argparse
import functools
import itertools
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from spn.datasets.devices import Study
from spn.datasets.simulated import simulated_device
from spn.networks.base import has_fast_bfloat16
from spn.networks.dncnn import DnCNN
from spn.training.batches import Batch
from spn.training.extractor.camera_data import CameraData
from spn.training.extractor.module import validate

SENSOR = 384, 384
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Variant:
    """The defaults are the paper's recipe.

    Attributes:
        input_gain: Multiplies the first layer's kernels, which is the same as scaling the input.
        high_pass: Start with kernels that sum to zero in the first layer, and mirror the edges.
        target_scale: The target's deviation. A physical fingerprint's is about 0.01.
        align: Patch corners are multiples of this.
        misalign: Pixels by which the target is moved, as a control that must fail.
    """

    input_gain: float = 1
    high_pass: bool = False
    target_scale: float = 1
    align: int = 1
    misalign: int = 0
    float32: bool = False


VARIANTS = {
    "paper": Variant(),
    "input_255": Variant(input_gain=255),
    "high_pass": Variant(high_pass=True),
    "both": Variant(input_gain=255, high_pass=True),
    "target_small": Variant(target_scale=0.01),
    "target_large": Variant(target_scale=10),
    "grid_aligned": Variant(align=8),
    "misaligned": Variant(misalign=8),
    "float32": Variant(float32=True),
}


@functools.cache
def cameras(deviation: float) -> Study:
    own, other = (
        simulated_device(f"camera_{n}", (0, n), SENSOR, flat, natural, deviation=deviation)
        for n, (flat, natural) in enumerate([(16, 120), (1, 56)])
    )
    return Study(own, [other])


def network_for(variant: Variant, width: int) -> DnCNN:
    torch.manual_seed(0)
    network = DnCNN(width=width, mirror=variant.high_pass)
    kernels = network.first.weight.data
    if variant.high_pass:
        kernels -= kernels.mean((2, 3), keepdim=True)
    kernels *= variant.input_gain
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]


def epochs(data: CameraData) -> Iterator[Batch]:
    for data.seed in itertools.count():
        yield from data.train_dataloader()


def train(name: str, args: argparse.Namespace, deviation: float, cache: str) -> None:
    variant = VARIANTS[name]
    common: dict[str, Any] = {"seed": 0, "split_seed": 0, "limit_photos": None}
    common |= {"validation_side": SENSOR[0], "validation_photos": 5}
    data = CameraData(cameras(deviation), args.batch, 40, 200, variant.align, cache, **common)
    data.target = variant.target_scale * np.roll(data.target, variant.misalign, 1)
    network = network_for(variant, args.width)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    # The paper's three cuts in the rate, at the same shares of the run.
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, round(0.3 * args.steps), 0.2)
    reduced = has_fast_bfloat16(CPU) and not variant.float32
    start = time.process_time()
    for step, batch in enumerate(itertools.islice(epochs(data), args.steps), 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
            output = network(batch.pixels)
        optimizer.zero_grad()
        functional.mse_loss(output, batch.target).backward()
        optimizer.step()
        schedule.step()
        if step % (args.steps // args.reports) == 0:
            figures = validate(network, data)
            ratios = (
                f"{key} {figures[f'val/{key}'] / figures[f'val/wavelet_{key}']:5.2f}"
                for key in ("right", "separation")
            )
            print(
                f"{name:13} deviation {deviation} step {step:6}",
                *ratios,
                f"(the wavelet's correlation is {figures['val/wavelet_right']:.3f};",
                f"{time.process_time() - start:.0f} s of CPU time)",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", help=f"default: {', '.join(VARIANTS)}")
    parser.add_argument("--deviation", type=float, nargs="+", default=[0.006], help="of the PRNU")
    parser.add_argument("--width", type=int, default=16, help="the paper's is 64")
    parser.add_argument("--batch", type=int, default=8, help="the paper's is 128")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--reports", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        for deviation, name in itertools.product(args.deviation, args.variants or VARIANTS):
            train(name, args, deviation, cache)


if __name__ == "__main__":
    main()
