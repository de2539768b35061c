"""Training and extraction, side by side with the 17-layer network in plain float32 PyTorch.

With --epochs it times whole epochs under Lightning instead, on a GPU if there is one.
"""

import argparse
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from spn.datasets.devices import folder
from spn.forensics.extractors import MODELS
from spn.networks.dncnn import DnCNN
from spn.networks.inference import TiledNetwork
from spn.networks.weights import Weights
from spn.training.extractor.camera_data import CameraData
from spn.training.extractor.module import ExtractorModule
from spn.training.hardware import build_trainer

PAPER_STEPS = 39_000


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


class PlainModule(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.network = plain_network()

    def training_step(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        return nn.functional.mse_loss(self.network(batch[0])[:, 0], batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


class Stopwatch(pl.Callback):
    """Seconds a step, with loading and validation. The first epoch only warms up."""

    start: tuple[float, int]
    per_step: float

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        next(module.parameters()).sum().item()  # Waits for the device.
        now, step = time.perf_counter(), trainer.global_step
        if trainer.current_epoch == 0:
            self.start = now, step
        else:
            self.per_step = (now - self.start[0]) / (step - self.start[1])


def time_epochs(data: CameraData, epochs: int, steps: int | None, mode: str | None) -> None:
    """Plain Lightning gets its patches cut in advance, and does not validate."""
    batches = islice(data.train_dataloader(), steps)
    pixels, targets = map(torch.cat, zip(*batches, strict=True))
    patches = TensorDataset(pixels.mean(-1)[:, None] / 255, targets)
    common: dict[str, Any] = {"accelerator": "auto", "devices": 1, "strategy": "auto"}
    common |= {"max_epochs": 1 + epochs, "limit_train_batches": steps, "num_sanity_val_steps": 0}
    trainer = partial(pl.Trainer, logger=False, enable_checkpointing=False, **common)
    plain, ours = Stopwatch(), Stopwatch()
    trainer(callbacks=[plain]).fit(
        PlainModule(), DataLoader(patches, data.batch_size, shuffle=True)
    )
    module = ExtractorModule(
        DnCNN(), torch.optim.Adam, torch.optim.lr_scheduler.ConstantLR, compile=mode
    )
    build_trainer(
        trainer, "auto", callbacks=[ours], benchmark=True, reload_dataloaders_every_n_epochs=1
    ).fit(module, datamodule=data)
    for name, watch in (("plain Lightning", plain), ("ours", ours)):
        minutes, gain = watch.per_step * PAPER_STEPS / 60, plain.per_step / watch.per_step
        print(f"{name:16} {minutes:.1f} minutes for {PAPER_STEPS:,} steps ({gain:.1f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="a folder with flat/ and nat/")
    parser.add_argument("--epochs", type=int, help="time this many, after one that warms up")
    parser.add_argument("--steps", type=int, help="most steps in each of them")
    parser.add_argument("--compile", help="a mode of torch.compile, such as reduce-overhead")
    arguments = parser.parse_args()
    study = folder(arguments.device)
    common: dict[str, Any] = {
        "seed": 0,
        "split_seed": 0,
        "limit_photos": None,
        "validation_photos": 1,
    }
    data = CameraData(study, 128, 40, 1000, 1, None, validation_side=128, **common)
    if arguments.epochs:
        time_epochs(data, arguments.epochs, arguments.steps, arguments.compile)
    else:
        time_training(data)
        time_extraction(data)


if __name__ == "__main__":
    main()
