"""Recording a job in Weights & Biases, from what it leaves in its run folder."""

import csv
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import DictConfig, OmegaConf

from spn.experiments.sweep import METRICS, sweep_name

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger
    from wandb import Run

# These figures show no photos. Any other might, and is not uploaded by default.
PLOTS = {"training", "roc", "roc_by_camera", "distributions", "false_alarms", "thresholds", "video"}
# These are not logged as tables: the first names every photo, and the second is logged live.
NOT_TABLES = {"scores", "metrics"}
PUBLIC_CAMERAS = {"spn.datasets.simulated.simulated_study", "spn.datasets.devices.public_dataset"}
PUBLIC_PAIRS = ("casia1", "rtd")
PHOTO_OPTIONS = ("task.forgeries", "task.photos", "task.data")
MOST_ROWS = 10_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dashboard:
    """The Weights & Biases logger. `conf/logger/wandb.yaml` explains the fields."""

    project: str
    entity: str | None
    group: str | None
    offline: bool
    photos: bool

    @contextmanager
    def record(self, config: DictConfig) -> Iterator["Logger"]:
        """Give a logger for a new run. The run is closed, as failed if need be, on the way out."""
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb
        from pytorch_lightning.loggers import WandbLogger

        online = not self.offline and wandb.login(prompt=False, verify=False)
        if not (online or self.offline):
            log.warning("Logging offline, for want of a login; run `wandb login` and `wandb sync`")
        folder = Path(config.run_dir)
        values: Any = OmegaConf.to_container(config, resolve=True)
        with wandb.init(
            project=self.project,
            entity=self.entity,
            group=self.group or sweep_name(config),
            name=f"{folder.parent.name}/{folder.name}",
            job_type="evaluate" if "weights" in config else "train",
            dir=folder,
            config=values,
            mode="online" if online else "offline",
            # The console's output names photos, and the other options would describe the user's
            # machine.
            settings=wandb.Settings(
                console="off",
                host="unnamed",
                x_save_requirements=False,
                disable_git=True,
                x_disable_meta=True,
                x_disable_stats=True,
            ),
        ) as run:
            yield WandbLogger(experiment=run, save_dir=folder)
            _log_folder(run, folder, with_photos=self.photos or _is_public(config))


def _is_public(config: DictConfig) -> bool:
    """Whether the job uses only simulated or public photos, so that its pictures may be logged."""
    given = (OmegaConf.select(config, option) for option in PHOTO_OPTIONS)
    paths = [value for value in given if value and not isinstance(value, DictConfig)]
    return config.camera._target_ in PUBLIC_CAMERAS and all(path in PUBLIC_PAIRS for path in paths)


def _log_folder(run: "Run", folder: Path, *, with_photos: bool) -> None:
    import wandb

    entries: dict[str, Any] = {}
    for path in sorted(folder.glob("*.png")):
        if with_photos or path.stem in PLOTS:
            entries[f"figures/{path.stem}"] = wandb.Image(str(path))
        else:
            log.info("%s may show your photos, so only logger.photos=true logs it", path.name)
    for path in sorted(folder.glob("*.csv")):
        if path.stem not in NOT_TABLES:
            columns, *rows = csv.reader(path.read_text("utf-8").splitlines())
            cells = list(zip(*map(_typed, zip(*rows[:MOST_ROWS], strict=True)), strict=True))
            entries[f"tables/{path.stem}"] = wandb.Table(list(columns), list(map(list, cells)))
    run.log(entries)
    metrics = json.loads((folder / METRICS).read_bytes()) if (folder / METRICS).exists() else {}
    for method, figures in metrics.items():
        for name, value in figures.items() if isinstance(figures, dict) else [("value", figures)]:
            if isinstance(value, int | float):
                run.summary[f"{method}/{name}"] = value


def _typed(column: tuple[str, ...]) -> list[Any]:
    """Numbers where the whole column holds them, so that a dashboard can sort and plot it."""
    try:
        return [float(cell) if cell else None for cell in column]
    except ValueError:
        return list(column)
