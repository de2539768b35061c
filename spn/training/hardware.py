"""Configuring Lightning's trainer for the hardware at hand, and for running inside a sweep."""

import multiprocessing
from functools import partial
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from spn.errors import InputError
from spn.networks.base import best_device, has_fast_bfloat16
from spn.training.extractor.callbacks import AtomicCheckpoints, ExactFloat32


def build_trainer(trainer: "partial[pl.Trainer]", precision: str, **options: Any) -> pl.Trainer:
    """Complete the configured trainer. `precision="auto"` is bfloat16 where that is native."""
    options = trainer.keywords | options
    if precision == "auto":
        device = torch.device("cpu") if options["accelerator"] == "cpu" else best_device()
        precision = "bf16-mixed" if has_fast_bfloat16(device) else "32-true"
    if options["devices"] != 1:
        # A joblib worker would pass on its own start method, which a child does not know.
        multiprocessing.set_start_method("spawn", force=True)
        if options["accelerator"] == "auto":  # Lightning would take Apple's GPU, which has no DDP.
            options["accelerator"] = best_device().type
    # Plain "ddp" restarts the command line, so each process would repeat a whole sweep.
    if options["strategy"] in ("auto", "ddp"):
        options["strategy"] = "auto" if options["devices"] == 1 else _spawning()
    # `LightningEnvironment` makes a job start its own processes, even under Slurm.
    plugins = [LightningEnvironment(), AtomicCheckpoints()]
    options["callbacks"] = [*options.get("callbacks", ()), ExactFloat32()]
    try:
        return trainer(**options | {"precision": precision, "plugins": plugins})
    except (MisconfigurationException, ValueError) as error:
        raise InputError(f"the trainer cannot run here: {' '.join(str(error).split())}") from error


def _spawning() -> DDPStrategy:
    """DDP in spawned processes. It uses Gloo where PyTorch lacks NCCL, as it does on Windows."""
    backend = None if torch.distributed.is_nccl_available() else "gloo"
    return DDPStrategy(start_method="spawn", process_group_backend=backend)
