"""The training task: fit, keep the best network, export it."""

import json
import logging
import pickle
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import Logger
from torch.multiprocessing import ProcessRaisedException

from spn.datasets.splits import RECORD, record_splits
from spn.errors import FormatError, InputError
from spn.evaluation.residuals import plot_residuals
from spn.forensics.extractors import NetworkExtractor, WaveletExtractor
from spn.networks.base import Network
from spn.networks.weights import FILE_NAME
from spn.prnu.fingerprint import Extractor
from spn.training.data import ExtractorData
from spn.training.extractor.callbacks import History, KeepBest
from spn.training.extractor.curves import HISTORY, plot_curves
from spn.training.extractor.export import export, snapshot
from spn.training.extractor.module import ExtractorModule, validate
from spn.training.extractor.pretrained import SHIPPED_START, start_from
from spn.training.hardware import build_trainer
from spn.training.validation import ValidationSet

CHECKPOINT = "last.ckpt"

log = logging.getLogger(__name__)


def train_extractor(
    *,
    run_dir: str,
    seed: int,
    data: ExtractorData,
    network: Callable[[], Network],
    module: Callable[[Network], ExtractorModule],
    trainer: "partial[pl.Trainer]",
    logger: Logger | None,
    precision: str,
    pretrained: str | None,
    adaptation_rate: float,
    resume: str | None,
    calibration_side: int,
    calibration_photos: int,
) -> dict[str, dict[str, float]]:
    """Train, and write `weights.safetensors`, `split.json` and `last.ckpt` into `run_dir`."""
    folder = Path(run_dir)
    pl.seed_everything(seed, verbose=False)
    model = module(_checked(network()))
    if resume == "auto":
        resume = run_dir if (folder / CHECKPOINT).exists() else None
    checkpoint = _checkpoint_of(Path(resume), data, model) if resume else None
    (folder / RECORD).write_text(record_splits(data.splits), encoding="utf-8")

    seen = data.seen()
    start = None
    if weights := start_from(pretrained, model.network):
        seen.update(weights.training["photos"])
        if pretrained in ("auto", SHIPPED_START):
            model.adapt(adaptation_rate)
        # A checkpoint already holds the pretrained network, if that is still the best.
        if not checkpoint:
            start = validate(model.network, data) | {"step": 0}
            log.info(
                "The pretrained network starts at a separation of %.2f", start["val/separation"]
            )

    fitter = partial(build_trainer, trainer, precision, logger=logger or False)
    figures, steps = _fit(fitter, model, data, folder, checkpoint, start)
    plot_curves(folder)
    log.info("Calibrating the network of step %d", figures["step"])
    training = {"figures": figures, "steps": steps, "photos": sorted(seen), "method": data.method}
    weights = export(
        model.network, data, training, side=calibration_side, photos=calibration_photos
    )
    weights.save(folder / FILE_NAME, force=True)
    extractor = NetworkExtractor(weights)
    _preview(data.validation_sets[0], extractor, folder)
    log.info("Exported %s", folder / FILE_NAME)
    return {data.method or extractor.name: figures}


def _fit(
    trainer: Callable[..., pl.Trainer],
    model: ExtractorModule,
    data: ExtractorData,
    folder: Path,
    checkpoint: Path | None,
    start: dict[str, float] | None,
) -> tuple[dict[str, float], int]:
    """Train, and leave the best parameters in the model. Returns their figures and the steps.

    `start` gives the figures of the model before training, which is kept if no epoch beats it.
    """
    last = ModelCheckpoint(
        folder,
        filename=Path(CHECKPOINT).stem,
        enable_version_counter=False,
        save_on_train_epoch_end=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        state_file = Path(scratch, "best.pt")
        keeper = KeepBest(state_file)
        if start:
            keeper.consider(start, model.network)
        callbacks = [keeper, History(folder / HISTORY), last]
        fitter = trainer(callbacks=callbacks, default_root_dir=folder)
        try:
            fitter.fit(model, datamodule=data, ckpt_path=checkpoint, weights_only=True)
        except ProcessRaisedException as error:  # Another process's error arrives as text.
            if ours := re.search(r"^spn\.errors\.\w+: (.*)", str(error), re.MULTILINE):
                raise InputError(ours[1]) from error
            raise
        best = torch.load(state_file, weights_only=True)
    keeper.load_state_dict(best)
    if not best["validated"]:  # It stopped before the first validation.
        keeper.consider(validate(model.network, data) | {"step": best["steps"]}, model.network)
    model.network.load_state_dict(keeper.parameters)
    return keeper.figures, best["steps"]


def _preview(validation: ValidationSet, network: Extractor, folder: Path) -> None:
    methods = {"network": network, "wavelet": WaveletExtractor(weigh_by_intensity=False)}
    columns = {name: (method, validation.fingerprint(method)) for name, method in methods.items()}
    plot_residuals(validation.right[:3], columns, "Validation photos", folder)


def _checked(network: object) -> Network:
    """Refuse a plug-in network that could not be exported, before hours are spent training it."""
    if not isinstance(network, Network):
        raise InputError(f"{type(network).__name__} must derive from spn.networks.base.Network")
    try:
        json.dumps(network.options)
        snapshot(network, None).build()
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"{type(network).__name__} cannot be rebuilt from its options, "
            "which must be all its constructor's arguments as JSON values"
        ) from error
    return network


def _checkpoint_of(run: Path, data: ExtractorData, model: ExtractorModule) -> Path:
    checkpoint = run / CHECKPOINT if run.is_dir() else run
    split = checkpoint.with_name(RECORD)
    if not (checkpoint.is_file() and split.is_file()):
        raise FormatError(f"{run} is not a run folder that holds {CHECKPOINT} and split.json")
    if json.loads(split.read_bytes()) != json.loads(record_splits(data.splits)):
        raise InputError(
            f"{run} was trained on other photos; resume with its camera and split_seed"
        )
    try:
        model.load_state_dict(torch.load(checkpoint, "cpu", weights_only=True)["state_dict"])
    except (RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(f"{checkpoint} does not fit this network; repeat its model=") from error
    return checkpoint
