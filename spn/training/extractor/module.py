"""The LightningModule that trains any extractor network."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from spn.forensics.extractors import NetworkExtractor
from spn.networks.base import Network
from spn.training.batches import Batch
from spn.training.data import ExtractorData
from spn.training.extractor.export import snapshot
from spn.training.extractor.losses import Loss
from spn.training.validation import Separation


class ExtractorModule(pl.LightningModule):
    """Regresses a network's output on the target.

    The loss hardly moves, since most of the target cannot be seen in one photo. Watch
    `val/separation` instead: right-camera minus wrong-camera correlation, in wrong-camera RMS.

    Args:
        compile: The mode of `torch.compile` for the forward pass and the loss, or None.
    """

    def __init__(
        self,
        network: Network,
        optimizer: Callable[[Iterable[torch.nn.Parameter]], Optimizer],
        scheduler: Callable[[Optimizer], LRScheduler],
        loss: Loss = torch.nn.functional.mse_loss,
        compile: str | None = None,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
        self._optimizer, self._scheduler = optimizer, scheduler
        self._loss, self._compile = loss, compile
        self._rate_share: float | None = None

    def adapt(self, rate_share: float) -> None:
        """Fine-tune gently: at this share of the learning rate, and with frozen batch norms.

        With a fingerprint as the target, the gradient is nearly all noise, and full steps would
        undo what the network has learned.
        """
        self._rate_share = rate_share

    @property
    def data(self) -> ExtractorData:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def configure_optimizers(self) -> Any:
        optimizer = self._optimizer(self.network.parameters())
        if self._rate_share is not None:
            for group in optimizer.param_groups:
                group["lr"] *= self._rate_share
        return {"optimizer": optimizer, "lr_scheduler": self._scheduler(optimizer)}

    def loss(self, batch: Batch) -> torch.Tensor:
        return self._loss(self.network(batch.pixels), batch.target)

    def on_train_start(self) -> None:
        mode = self._compile
        self._step = torch.compile(self.loss, mode=mode, dynamic=False) if mode else self.loss

    def on_train_epoch_start(self) -> None:
        # A plug-in network may use dropout, which must be the same in a resumed run.
        torch.manual_seed(self.data.epoch_rng().integers(2**31) + self.global_rank)
        if self._rate_share is not None:
            self.network.eval()

    def training_step(self, batch: Batch) -> torch.Tensor:
        loss = self._step(batch)
        self.log("train/loss", loss, on_step=False, on_epoch=True, sync_dist=True, batch_size=1)
        return loss

    def validation_step(self, _: int) -> None:
        for name, value in validate(self.network, self.data).items():
            shown = name.endswith("separation")
            self.log(name, value, batch_size=1, prog_bar=shown, sync_dist=True)


def validate(network: Network, data: ExtractorData) -> dict[str, float]:
    """The figures of the network and of the wavelet, as means over the validation sets."""
    # Validation uses the extractor that examiners run, so its figures describe the export.
    extractor = NetworkExtractor(snapshot(network, data.camera))
    measured = {
        "val/": [validation.measure(extractor) for validation in data.validation_sets],
        "val/wavelet_": [validation.wavelet for validation in data.validation_sets],
    }
    return {
        prefix + name: float(mean)
        for prefix, figures in measured.items()
        for name, mean in zip(Separation._fields, np.mean(figures, axis=0), strict=True)
    }
