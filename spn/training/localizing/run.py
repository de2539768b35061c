"""Training the localizer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import CSVLogger, Logger
from rich.progress import track
from torch.nn import functional
from torch.utils.data import DataLoader

from spn.datasets.devices import Study
from spn.datasets.splits import split_devices
from spn.errors import InputError, UnsafeNetworkError
from spn.forensics.extractors import load_extractor
from spn.forensics.localizing.pattern_map import LOCALIZER_VERSION
from spn.networks.localizer import Localizer
from spn.prnu.correlation import BLOCK
from spn.storage import pack, write_atomically
from spn.training.extractor.curves import HISTORY, plot_curves
from spn.training.extractor.planted_data import gather_scenes
from spn.training.hardware import build_trainer
from spn.training.localizing.data import Album, Forgeries, real_albums, simulated_albums


class LocalizerModule(pl.LightningModule):
    """Cross-entropy on the map, and squared error of the predictor where the pattern is intact."""

    def __init__(self, rate: float, steps: int) -> None:
        super().__init__()
        self.network, self.rate, self.steps = Localizer(), rate, steps

    def training_step(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        blocks, learned, altered = batch
        logit, score, expected = self.network(blocks, learned)
        loss = functional.binary_cross_entropy_with_logits(logit, altered)
        self.log("train/cross_entropy", loss)
        # In a forgery the altered blocks would drag the scale down, so only intact photos teach it.
        intact = altered.amax((1, 2, 3), keepdim=True) == 0
        return loss + ((score - expected).square() * intact).mean()

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Muon(
            self.parameters(),
            self.rate,
            weight_decay=0.05,
            momentum=0.9,
            adjust_lr_fn="match_rms_adamw",
        )
        schedule = torch.optim.lr_scheduler.PolynomialLR(optimizer, self.steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def train_localizer(
    *,
    run_dir: str,
    seed: int,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    trainer: "partial[pl.Trainer]",
    logger: Logger | None,
    extractors: Sequence[str],
    scenes: Sequence[str],
    simulated_cameras: int,
    phone_share: float,
    side: int,
    photos: int,
    steps: int,
    batch_size: int,
    rate: float,
) -> None:
    """Write `localizer.safetensors`, learned from the study's cameras and simulated ones."""
    loaded = [load_extractor(choice) for choice in extractors]
    splits = split_devices(study.devices, split_seed, limit_photos)
    content = gather_scenes(scenes, splits, 3)
    albums: list[Album] = []
    for split in track(splits, "Summarising photos"):
        albums += real_albums(split, loaded, 2 * side, 2 * photos)
    for number in track(range(simulated_cameras), "Simulating cameras"):
        albums += simulated_albums((seed, number), content, loaded, side, photos, phone_share)
    if not albums:
        raise InputError("no photo matches its own camera, so there is nothing to learn from")

    pl.seed_everything(seed, verbose=False)
    module = LocalizerModule(rate, steps)
    blocks = min(side // BLOCK, *(min(album.photos[0].blocks.shape[1:]) for album in albums))
    loader = DataLoader(Forgeries(albums, blocks, steps * batch_size, seed), batch_size)
    loggers = [CSVLogger(run_dir, name="", version=""), *([logger] if logger else [])]
    build_trainer(
        trainer, "auto", logger=loggers, devices=1, max_epochs=1, enable_checkpointing=False
    ).fit(module, loader)
    if Path(run_dir, HISTORY).exists():  # A very short run logs nothing.
        plot_curves(Path(run_dir))
    parameters = {key: value.numpy() for key, value in module.network.cpu().state_dict().items()}
    if not all(np.isfinite(value).all() for value in parameters.values()):
        raise UnsafeNetworkError("training diverged; lower task.rate")
    stored = pack("localizer", LOCALIZER_VERSION, parameters, {})
    write_atomically(Path(run_dir, "localizer.safetensors"), stored, force=True)
