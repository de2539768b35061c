"""The training task: fit, keep the best network, export it."""

import json
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import Logger

from spn.errors import FormatError, InputError
from spn.forensics.extractors import NetworkExtractor, load_extractor
from spn.networks.base import Network, best_device, has_fast_bfloat16
from spn.networks.weights import FILE_NAME, Weights
from spn.training.data import ExtractorData
from spn.training.export import export
from spn.training.module import ExtractorModule, KeepBest
from spn.training.preview import save_preview

CHECKPOINT = "last.ckpt"

log = logging.getLogger(__name__)


def train_extractor(
    *,
    run_dir: str,
    seed: int,
    data: ExtractorData,
    network: Callable[[], Network],
    module: Callable[[Network], ExtractorModule],
    trainer: Callable[..., pl.Trainer],
    logger: Logger,
    precision: str,
    pretrained: str | None,
    resume: str | None,
    calibration_side: int,
    calibration_photos: int,
) -> dict[str, dict[str, float]]:
    """Train, and write `weights.safetensors`, `split.json` and `last.ckpt` into `run_dir`."""
    folder = Path(run_dir)
    records = {split.device.name: split.record() for split in data.splits}
    pl.seed_everything(seed, verbose=False)
    model = module(network())
    checkpoint = _checkpoint_of(Path(resume), records, model) if resume else None
    (folder / "split.json").write_text(json.dumps(records, indent=1), encoding="utf-8")

    seen = {shot.sha256 for split in data.splits for shot in split.validation}
    seen |= {shot.sha256 for split in data.enrolled for shot in split.fingerprint + split.training}
    if pretrained:
        seen.update(_start_from(pretrained, model.network).training["photos"])
    precision = best_precision() if precision == "auto" else precision

    best = KeepBest()
    last = ModelCheckpoint(
        folder,
        filename=Path(CHECKPOINT).stem,
        enable_version_counter=False,
        save_on_train_epoch_end=True,
    )
    fitter = trainer(
        logger=logger, callbacks=[best, last], precision=precision, default_root_dir=folder
    )
    fitter.fit(model, datamodule=data, ckpt_path=checkpoint, weights_only=True)
    if not best.parameters:  # Stopped before the first validation.
        fitter.validate(model, datamodule=data, verbose=False)

    model.network.load_state_dict(best.parameters)
    log.info("Calibrating the network of step %d", best.figures["step"])
    training = {"figures": best.figures, "steps": fitter.global_step, "photos": sorted(seen)}
    weights = export(
        model.network, data, training, side=calibration_side, photos=calibration_photos
    )
    weights.save(folder / FILE_NAME, force=True)
    extractor = NetworkExtractor(weights)
    save_preview(data.trials[0].right, extractor, folder / "residuals.png")
    log.info("Exported %s", folder / FILE_NAME)
    return {extractor.name: best.figures}


def best_precision() -> str:
    return "bf16-mixed" if has_fast_bfloat16(best_device()) else "32-true"


def _checkpoint_of(run: Path, records: dict[str, Any], model: ExtractorModule) -> Path:
    checkpoint = run / CHECKPOINT if run.is_dir() else run
    split = checkpoint.with_name("split.json")
    if not (checkpoint.is_file() and split.is_file()):
        raise FormatError(f"{run} is not a run folder that holds {CHECKPOINT} and split.json")
    if json.loads(split.read_bytes()) != records:
        raise InputError(
            f"{run} was trained on other photos; resume with its camera and split_seed"
        )
    try:
        model.load_state_dict(torch.load(checkpoint, "cpu", weights_only=True)["state_dict"])
    except (RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(f"{checkpoint} does not fit this network; repeat its model=") from error
    return checkpoint


def _start_from(choice: str, network: Network) -> Weights:
    extractor = load_extractor(choice)
    wanted = type(network).__name__, network.options
    if not isinstance(extractor, NetworkExtractor):
        raise InputError("pretrained must be 'universal', a weights file or a run folder")
    weights = extractor.weights
    if (found := (weights.architecture, weights.options)) != wanted:
        raise InputError(f"{choice} holds the network {found}, but model= asks for {wanted}")
    network.load_state_dict(weights.build().state_dict())
    return weights
