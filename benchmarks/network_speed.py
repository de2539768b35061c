"""Training and extraction, side by side with the 17-layer network in plain float32 PyTorch."""

import argparse
import time
import timeit
from collections.abc import Callable

import torch
from torch import nn

from spn.datasets.devices import folder
from spn.forensics.extractors import MODELS
from spn.networks.dncnn import DnCNN
from spn.networks.inference import TiledNetwork
from spn.networks.weights import Weights
from spn.training.camera_data import CameraData
from spn.training.module import ExtractorModule


def plain_network() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(1, 64, 3, padding=1), nn.ReLU(inplace=True)]
    for _ in range(15):
        layers += [
            nn.Conv2d(64, 64, 3, padding=1, bias=False),
            nn.BatchNorm2d(64),
            nn.ReLU(inplace=True),
        ]
    return nn.Sequential(*layers, nn.Conv2d(64, 1, 3, padding=1, bias=False))


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))


def step_seconds(network: nn.Module, loss: Callable[[], torch.Tensor]) -> float:
    optimizer = torch.optim.Adam(network.parameters())

    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return seconds(step)


def time_training(data: CameraData) -> None:
    batch = next(iter(data.train_dataloader()))
    start = time.perf_counter()
    batches = sum(1 for _ in data.train_dataloader())
    loading = (time.perf_counter() - start) / batches

    plain, grey = plain_network(), batch.pixels.mean(-1)[:, None] / 255
    baseline = step_seconds(plain, lambda: nn.functional.mse_loss(plain(grey)[:, 0], batch.target))
    module = ExtractorModule(DnCNN(), torch.optim.Adam, torch.optim.lr_scheduler.ConstantLR)
    ours = step_seconds(module, torch.autocast("cpu", torch.bfloat16)(lambda: module.loss(batch)))
    print(f"training step   plain {baseline:.2f} s, ours {ours:.2f} s ({baseline / ours:.1f}x)")
    print(f"data loading    {loading * 1000:.1f} ms ({loading / ours:.1%} of a step)")


def time_extraction(data: CameraData) -> None:
    photo = data.photos[0]
    part = photo[:700, :700]  # The 17-layer network is too slow to repeat on a whole photo.
    plain, grey = plain_network().eval(), torch.tensor(part.mean(-1) / 255).float()[None, None]
    with torch.inference_mode():
        baseline = seconds(lambda: plain(grey)) / (grey.numel() / 1e6)
    print(f"plain 17-layer        {baseline:6.3f} s per MP")
    universal = Weights.load(MODELS / "universal.safetensors").build()
    for name, network, pixels in (("17-layer", DnCNN(), part), ("universal", universal, photo)):
        for reduced in (True, False):
            run = TiledNetwork(network, reduced_precision=reduced)
            ours = seconds(lambda run=run, pixels=pixels: run(pixels)) / (pixels[..., 0].size / 1e6)  # type: ignore[misc]
            kind = "bfloat16" if run.bfloat16 else "float32"
            print(f"{name:12} {kind:8} {ours:6.3f} s per MP ({baseline / ours:.1f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="a folder with flat/ and nat/")
    study = folder(parser.parse_args().device)
    common = {"seed": 0, "split_seed": 0, "limit_photos": None, "validation_photos": 1}
    data = CameraData(study, 128, 40, 1000, 1, None, validation_side=128, **common)
    time_training(data)
    time_extraction(data)


if __name__ == "__main__":
    main()
