"""The LightningModule that trains any extractor network."""

from collections.abc import Callable, Iterable
from typing import Any

import pytorch_lightning as pl
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from spn.forensics.extractors import NetworkExtractor
from spn.networks.base import Network
from spn.training.data import Batch, ExtractorData
from spn.training.export import snapshot


class ExtractorModule(pl.LightningModule):
    """Regresses a network's output on the target by mean squared error.

    The loss hardly moves, since most of the target cannot be seen in one photo. Watch
    `val/separation` instead: right-camera minus wrong-camera correlation, in wrong-camera RMS.
    """

    def __init__(
        self,
        network: Network,
        optimizer: Callable[[Iterable[torch.nn.Parameter]], Optimizer],
        scheduler: Callable[[Optimizer], LRScheduler],
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self._optimizer, self._scheduler = optimizer, scheduler

    @property
    def data(self) -> ExtractorData:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def configure_optimizers(self) -> Any:
        optimizer = self._optimizer(self.network.parameters())
        return {"optimizer": optimizer, "lr_scheduler": self._scheduler(optimizer)}

    def loss(self, batch: Batch) -> torch.Tensor:
        return torch.nn.functional.mse_loss(self.network(batch.pixels), batch.target)

    def training_step(self, batch: Batch) -> torch.Tensor:
        loss = self.loss(batch)
        self.log("train/loss", loss, on_step=False, on_epoch=True, batch_size=len(batch.target))
        return loss

    def on_validation_epoch_start(self) -> None:
        # The examiner's own code path, so that the figures describe what will be exported.
        self._extractor = NetworkExtractor(snapshot(self.network, self.data.camera))

    def validation_step(self, index: int) -> None:
        trial = self.data.trials[index]
        for prefix, figures in (
            ("val/", trial.measure(self._extractor)),
            ("val/wavelet_", trial.wavelet),
        ):
            for name, value in figures._asdict().items():
                self.log(prefix + name, value, batch_size=1, prog_bar=name == "separation")


class KeepBest(pl.Callback):
    """Remembers the parameters with the best validation separation.

    They travel inside the last checkpoint, so a run can resume from that one file in any folder.
    """

    def __init__(self) -> None:
        self.figures: dict[str, float] = {}
        self.parameters: dict[str, torch.Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        figures = {name: float(value) for name, value in trainer.callback_metrics.items()}
        if not self.figures or figures["val/separation"] > self.figures["val/separation"]:
            self.figures = figures | {"step": trainer.global_step}
            state = module.get_submodule("network").state_dict()
            self.parameters = {name: value.detach().cpu().clone() for name, value in state.items()}

    def state_dict(self) -> dict[str, Any]:
        return {"figures": self.figures, "parameters": self.parameters}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.figures, self.parameters = state_dict["figures"], state_dict["parameters"]
