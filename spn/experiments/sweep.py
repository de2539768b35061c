"""The summary that a Hydra multirun prints when it ends."""

import json
import sys
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from spn.evaluation.tables import show_table

METRICS = "metrics.json"
FAILURE = "error.txt"
FAILED = 2
HEADLINES = ("val/separation", "auc")


def in_sweep() -> bool:
    return HydraConfig.initialized() and HydraConfig.get().mode == RunMode.MULTIRUN


def sweep_name(config: DictConfig) -> str | None:
    return Path(config.run_dir).parent.name if in_sweep() else None


class Summary(Callback):
    """Lists every job with its result, and fails the command if any of them failed."""

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        started = (folder / "multirun.yaml").stat().st_mtime  # A folder may hold an older sweep.
        jobs = {
            file.parents[1]: list(OmegaConf.load(file))
            for file in sorted(folder.rglob("overrides.yaml"), key=lambda f: (len(str(f)), f))
            if file.stat().st_mtime >= started
        }
        rows = [
            [job.relative_to(folder).as_posix(), _varied(own, [*jobs.values()]), _result(job)]
            for job, own in jobs.items()
        ]
        show_table("Sweep", ["job", "overrides", "result"], rows, folder / "sweep.csv")
        if failed := sum((job / FAILURE).exists() for job in jobs):
            print(f"error: {failed} of {len(jobs)} jobs failed; see {folder}", file=sys.stderr)
            sys.exit(FAILED)


def _varied(own: list[Any], everyone: list[list[Any]]) -> str:
    return " ".join(entry for entry in own if not all(entry in other for other in everyone))


def _result(job: Path) -> str:
    if (job / FAILURE).exists():
        return "failed: " + (job / FAILURE).read_text("utf-8").splitlines()[0]
    metrics = json.loads((job / METRICS).read_bytes()) if (job / METRICS).exists() else {}
    headlines = [
        f"{method} {name} {figures[name]:.3f}"
        for method, figures in metrics.items()
        for name in HEADLINES
        if isinstance(figures, dict) and isinstance(figures.get(name), float)
    ]
    return ", ".join(headlines) or "done"
