"""Running the task that a composed config describes."""

import json
import logging
import os
import sys
import warnings
from pathlib import Path

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue

from spn.errors import SpnError

log = logging.getLogger(__name__)


def run_task(config: DictConfig) -> None:
    """Call the task, and write the figures it returns to `metrics.json` in the run folder."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    # Hydra puts its own files in the run folder first, which Lightning takes for an old run.
    warnings.filterwarnings("ignore", ".* directory .* exists and is not empty")
    try:
        metrics = instantiate(config.task, _convert_="all")
    except (InstantiationException, MissingMandatoryValue) as error:
        cause: BaseException = error
        while isinstance(cause, InstantiationException) and cause.__cause__:
            cause = cause.__cause__
        if not isinstance(cause, SpnError | MissingMandatoryValue):
            raise
        print(f"error: {str(cause).splitlines()[0]}", file=sys.stderr)
        sys.exit(2)
    if metrics:
        Path(config.run_dir, "metrics.json").write_text(json.dumps(metrics, indent=1), "utf-8")
    log.info("Results are in %s", config.run_dir)
