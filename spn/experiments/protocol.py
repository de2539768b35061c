"""The networks that a paper's table or figure needs, as configs of `train.py`."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

# What the evaluation and its trainings must agree on.
SHARED = "camera data_root cache_dir seed split_seed limit_photos simulation networks logger"

log = logging.getLogger(__name__)


def trainings(config: DictConfig) -> Iterator[DictConfig]:
    """Each with a folder of its own, in which an interrupted training goes on."""
    recipes = dict(config.protocol.networks)
    focused: dict[str, str] = {}
    if each := recipes.pop("each_camera", None):
        devices = instantiate(config.camera, _convert_="all").devices
        focused = {re.sub(r"\W", "_", device.name): device.name for device in devices}
        recipes = dict.fromkeys(focused, each) | recipes
    debug = HydraConfig.get().runtime.choices["debug"]
    for number, (name, recipe) in enumerate(recipes.items(), 1):
        overrides = [*recipe, *[f"debug={debug}"] * bool(debug), *config.training.overrides]
        training = compose("train", ["resume=auto", *overrides])
        for key in SHARED.split():
            training[key] = config[key]
        folder = Path(config.training.dir, name).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        training.run_dir, training.focus = str(folder), focused.get(name)
        OmegaConf.save(training, folder / "config.yaml")
        log.info(
            "Training network %d of %d in %s; weights= skips this", number, len(recipes), folder
        )
        yield training
