"""Planning the trainings that a paper's table or figure needs, as configs of `train.py`."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from spn.errors import InputError
from spn.experiments.sweep import sweep_name

# The keys that each training copies from the evaluation's config.
SHARED = "camera data_root cache_dir seed split_seed limit_photos simulation networks logger"
# The keys that must be unchanged for a training to be resumed.
RECIPE = "model loss data seed pretrained smoke"

log = logging.getLogger(__name__)


def trainings(config: DictConfig) -> Iterator[DictConfig]:
    """Yield each training's config. It has its own folder, in which it resumes if interrupted."""
    if not config.protocol.networks:
        return
    if "group" in config.logger and not config.logger.group:
        config.logger.group = sweep_name(config) or Path(config.run_dir).name
    debug = HydraConfig.get().runtime.choices["debug"]
    wanted = list(_networks(config))
    for number, (name, camera, recipe) in enumerate(wanted, 1):
        overrides = [*recipe, *[f"debug={debug}"] * bool(debug), *config.training.overrides]
        training = compose("train", ["resume=auto", *overrides])
        for key in SHARED.split():
            training[key] = config[key]
        folder = Path(config.training.dir, re.sub(r"[^\w-]", "_", name)).resolve()
        training.run_dir, training.focus = str(folder), camera
        _claim(folder, training)
        log.info(
            "Training network %d of %d in %s; weights= skips this", number, len(wanted), folder
        )
        yield training


def _networks(config: DictConfig) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the folder name, the camera and the overrides of each network."""
    cameras = [device.name for device in instantiate(config.camera, _convert_="all").devices]
    for kind, recipe in config.protocol.networks.items():
        for camera in cameras if kind == "each_camera" else cameras[:1]:
            name = camera if kind in ("each_camera", "camera") else f"{camera}-{kind}"
            yield name, camera, recipe


def _claim(folder: Path, training: DictConfig) -> None:
    """Save the config in its folder, and refuse one that holds a network of another recipe.

    That network would otherwise be resumed, and reported as this one.
    """
    record = folder / "config.yaml"
    if record.exists():
        earlier: Any = OmegaConf.load(record)
        if changed := [key for key in RECIPE.split() if earlier[key] != training[key]]:
            raise InputError(f"{folder} was trained with another {changed[0]}; change training.dir")
    folder.mkdir(parents=True, exist_ok=True)
    OmegaConf.save(training, record)
