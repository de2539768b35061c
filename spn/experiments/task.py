"""Running the task that a composed config describes."""

import json
import logging
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_class, instantiate
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue

from spn.errors import InputError, SpnError
from spn.experiments.dashboard import Dashboard
from spn.experiments.protocol import trainings
from spn.experiments.sweep import FAILED, FAILURE, METRICS, in_sweep
from spn.networks.weights import register

log = logging.getLogger(__name__)


def run_task(config: DictConfig) -> None:
    """Run one job. In a sweep a failure is left in the job's folder, and the others go on."""
    failure = Path(config.run_dir, FAILURE)
    failure.unlink(missing_ok=True)
    try:
        _run(config)
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, InstantiationException) and cause.__cause__:
            cause = cause.__cause__
        message = str(cause).strip()
        if isinstance(cause, SpnError | MissingMandatoryValue):
            message = message.splitlines()[0]
            print(f"error: {message}", file=sys.stderr)
        elif in_sweep():
            message = f"{type(cause).__name__}: {message}"
            log.exception("The job failed")
        else:
            raise
        if not in_sweep():
            sys.exit(FAILED)
        failure.write_text(message, "utf-8", "backslashreplace")


def _run(config: DictConfig) -> None:
    """Call the task, and write the figures it returns into the run folder."""
    # Hydra puts its own files in the run folder first, which Lightning takes for an old run.
    warnings.filterwarnings("ignore", ".* directory .* exists and is not empty")
    _register_networks(config.networks)
    if (protocol := config.get("protocol")) and "weights" not in config:
        raise InputError("this experiment is an evaluation: run it with evaluate.py")
    if protocol and config.weights is None:
        config.weights = []
        for training in trainings(config):
            _run(training)
            config.weights.append(training.run_dir)

    folder = Path(config.run_dir)
    with _logger(config) as logger:
        given = {"logger": logger} if "logger" in config.task else {}
        if metrics := instantiate(config.task, **given, _convert_="all"):
            (folder / METRICS).write_text(json.dumps(metrics, indent=1), "utf-8")
        if protocol:
            instantiate(protocol.published, _convert_="all")(metrics, folder)
    log.info("Results are in %s", folder)


def _register_networks(names: list[str]) -> None:
    for name in [names] if isinstance(names, str) else names:
        try:
            register(get_class(name))
        except (ImportError, ValueError) as error:
            raise InputError(f"the network class {name} cannot be imported") from error


def _logger(config: DictConfig) -> AbstractContextManager[Any]:
    logger = instantiate(config.logger) or None
    return logger.record(config) if isinstance(logger, Dashboard) else nullcontext(logger)
