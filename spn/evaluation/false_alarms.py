"""Checking each extractor's calibration against measured wrong-camera scores."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from spn.datasets.devices import Study
from spn.datasets.splits import split_devices
from spn.evaluation.methods import load_methods
from spn.evaluation.metrics import Roc
from spn.evaluation.survey import DISPLACED, CameraPair, Survey, survey
from spn.evaluation.tables import csv_rows, show_table
from spn.forensics.identifying.identification import FALSE_ALARM_RATE
from spn.prnu.calibration import Calibration

SHOWN = ("comparisons", "false_matches", "wrong_deviation", "wrong_maximum", "window_maximum")


def evaluate_false_alarms(
    *,
    run_dir: str,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    weights: str | Sequence[str] | None,
    extractors: Sequence[str],
    side: int,
    photos: int,
    tile: int,
) -> dict[str, Any]:
    """Score every camera's photos against every fingerprint, tile by tile and as whole windows."""
    folder = Path(run_dir)
    splits = split_devices(study.devices, split_seed, limit_photos)
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    metrics = {}
    with csv_rows(folder / "scores.csv", ("method", "camera", "source", "part", "score")) as write:
        for method, extractor in load_methods(extractors, weights).items():
            measured = survey(
                extractor, splits, splits, side=side, tile=tile, photos=photos, use_test_photos=True
            )
            for part, table in (("tile", measured.tiles), ("window", measured.windows)):
                for pair, scores in table.items():
                    for score in scores:
                        write([method, *pair, part, round(score, 4)])
            metrics[method] = _figures(measured, extractor.calibration) | {
                "simulated": study.device.simulated
            }
            wrong = np.sort(_wrong(measured.tiles))
            (line,) = axes.semilogy(wrong, np.arange(len(wrong), 0, -1) / len(wrong), label=method)
            grid = np.linspace(0, 8)
            stated = [extractor.calibration.false_alarm(score, measured.tile**2) for score in grid]
            axes.semilogy(grid, stated, "--", color=line.get_color())
    note = " (simulated cameras)" if study.device.simulated else ""
    axes.set(
        xlim=(0, 8), ylim=(1e-9, 1), xlabel="Block score", ylabel="Wrong-camera tiles above it"
    )
    axes.legend(title=f"Measured{note}; dashed: stated")
    figure.savefig(folder / "false_alarms.png", dpi=120)
    rows = [[method, *map(figures.get, SHOWN)] for method, figures in metrics.items()]
    show_table(f"Wrong-camera scores{note}", ["method", *SHOWN], rows, folder / "false_alarms.csv")
    return metrics


def _wrong(table: dict[CameraPair, list[float]]) -> np.ndarray:
    return np.concatenate(
        [s for (camera, source), s in table.items() if source not in (camera, DISPLACED)]
    )


def _figures(measured: Survey, calibration: Calibration) -> dict[str, Any]:
    right = np.concatenate(
        [s for (camera, source), s in measured.tiles.items() if source == camera]
    )
    tiles, windows = _wrong(measured.tiles), _wrong(measured.windows)
    sized = ((tiles, measured.tile**2), (windows, measured.cameras[0].fingerprint.size))
    alarms = [
        calibration.false_alarm(score, pixels) for scores, pixels in sized for score in scores
    ]
    return {
        "auc": Roc.of(right, tiles).auc,
        "comparisons": len(alarms),
        "false_matches": sum(alarm <= FALSE_ALARM_RATE for alarm in alarms),
        "least_false_alarm": min(alarms),
        "wrong_mean": float(tiles.mean()),
        "wrong_deviation": float(tiles.std()),
        "wrong_maximum": float(tiles.max()),
        "window_maximum": float(windows.max()),
        "fitted": asdict(measured.fit()),
    }
