"""Lightning callbacks. Their state is saved in the checkpoint, so one file resumes a run."""

import io
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import TorchCheckpointIO

from spn.evaluation.tables import csv_rows
from spn.networks.precision import exact_float32
from spn.storage import StrPath, write_atomically


class KeepBest(pl.Callback):
    """Remembers the parameters with the best validation separation.

    Args:
        state_file: Where it saves its state after fitting, which may happen in another process.
    """

    def __init__(self, state_file: Path) -> None:
        self.state_file, self.validated = state_file, False
        self.figures: dict[str, float] = {}
        self.parameters: dict[str, torch.Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        figures, self.validated = _figures(trainer, "val/"), True
        self.consider(figures | {"step": trainer.global_step}, module.get_submodule("network"))

    def consider(self, figures: dict[str, float], network: torch.nn.Module) -> None:
        """Keep the network's parameters if its figures are the best so far."""
        if not self.figures or figures["val/separation"] > self.figures["val/separation"]:
            self.figures, state = figures, network.state_dict()
            self.parameters = {name: value.detach().cpu().clone() for name, value in state.items()}

    def on_fit_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if trainer.is_global_zero:
            torch.save(self.state_dict() | {"steps": trainer.global_step}, self.state_file)

    def state_dict(self) -> dict[str, Any]:
        return {"figures": self.figures, "parameters": self.parameters, "validated": self.validated}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.figures, self.parameters = state_dict["figures"], state_dict["parameters"]
        self.validated = state_dict.get("validated", bool(self.figures))


class History(pl.Callback):
    """Writes a CSV row for each epoch. Lightning's own CSV logger loses its rows on resuming."""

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


class ExactFloat32(pl.Callback):
    """Turns TF32 off. It is a callback so that this happens in every training process."""

    def __init__(self) -> None:
        self._held = ExitStack()

    def on_fit_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._held.enter_context(exact_float32)

    def on_fit_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._held.close()

    def on_exception(self, trainer: pl.Trainer, module: pl.LightningModule, _: object) -> None:
        self._held.close()


class AtomicCheckpoints(TorchCheckpointIO):
    """Writes checkpoints atomically.

    Lightning drafts them in the temporary folder, and a move to another disk can be interrupted.
    """

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: StrPath, storage_options: Any = None
    ) -> None:
        torch.save(checkpoint, buffer := io.BytesIO())
        write_atomically(path, buffer.getvalue(), force=True)


def _figures(trainer: pl.Trainer, prefix: str) -> dict[str, float]:
    logged = trainer.callback_metrics
    return {name: float(value) for name, value in logged.items() if name.startswith(prefix)}
