"""What a run remembers. It all travels in the last checkpoint, so that one file can resume it."""

import io
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import TorchCheckpointIO

from spn.evaluation.tables import csv_rows
from spn.storage import StrPath, write_atomically


class KeepBest(pl.Callback):
    """Remembers the parameters with the best validation separation.

    Args:
        handover: Where its state is left after fitting, which may happen in other processes.
    """

    def __init__(self, handover: Path) -> None:
        self.handover = handover
        self.figures: dict[str, float] = {}
        self.parameters: dict[str, torch.Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        figures = _figures(trainer, "val/")
        if not self.figures or figures["val/separation"] > self.figures["val/separation"]:
            self.figures = figures | {"step": trainer.global_step}
            state = module.get_submodule("network").state_dict()
            self.parameters = {name: value.detach().cpu().clone() for name, value in state.items()}

    def on_fit_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if trainer.is_global_zero:
            torch.save(self.state_dict() | {"steps": trainer.global_step}, self.handover)

    def state_dict(self) -> dict[str, Any]:
        return {"figures": self.figures, "parameters": self.parameters}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.figures, self.parameters = state_dict["figures"], state_dict["parameters"]


class History(pl.Callback):
    """A row of CSV for each epoch. Lightning's CSV logger forgets those before a resume."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[dict[str, float]] = []
        self._validated: dict[str, float] = {}

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._validated = _figures(trainer, "val/")

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        place = {"epoch": trainer.current_epoch, "step": trainer.global_step}
        self.rows.append(place | _figures(trainer, "train/") | self._validated)
        self._validated = {}
        self._write(trainer)

    def on_fit_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._write(trainer)

    def _write(self, trainer: pl.Trainer) -> None:
        if trainer.is_global_zero:
            columns = list(dict.fromkeys(name for row in self.rows for name in row))
            with csv_rows(self.path, columns) as write:
                for row in self.rows:
                    write(map(row.get, columns))

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning drafts a checkpoint in the temporary folder, and a move across disks can be cut."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: StrPath, storage_options: Any = None
    ) -> None:
        torch.save(checkpoint, buffer := io.BytesIO())
        write_atomically(path, buffer.getvalue(), force=True)


def _figures(trainer: pl.Trainer, prefix: str) -> dict[str, float]:
    logged = trainer.callback_metrics
    return {name: float(value) for name, value in logged.items() if name.startswith(prefix)}
