"""`python train.py`, installed as `spn-train`."""

import hydra
from omegaconf import DictConfig

from spn.experiments import CONFIG_DIR
from spn.experiments.task import run_task


@hydra.main(config_path=CONFIG_DIR, config_name="train", version_base="1.3")
def main(config: DictConfig) -> None:
    run_task(config)
