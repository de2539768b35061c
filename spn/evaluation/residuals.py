"""Pictures of what each method extracts: Figure 2 of the SPN-CNN paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from spn.datasets.crops import read_window
from spn.datasets.devices import Study
from spn.datasets.splits import split_device
from spn.evaluation.methods import enroll_window, held_out, load_methods
from spn.evaluation.metrics import Roc
from spn.evaluation.survey import displaced
from spn.evaluation.tables import show_table
from spn.prnu.correlation import correlation
from spn.prnu.fingerprint import Extractor, centre
from spn.prnu.grey import to_grey


def evaluate_residuals(
    *,
    run_dir: str,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    cache_dir: str | None,
    weights: str | Sequence[str] | None,
    extractors: Sequence[str],
    photos: int,
    side: int,
) -> dict[str, Any]:
    """Draw the residuals of test photos. For `auc`, a shifted fingerprint is the wrong camera."""
    folder, methods = Path(run_dir), load_methods(extractors, weights)
    split = held_out(split_device(study.device, split_seed, limit_photos), methods)
    window, shots = centre(split.shape, (side, side)), split.test[:photos]
    crops = [read_window(shot, window) for shot in shots]
    columns = {
        name: (method, enroll_window(method, split.fingerprint, window, cache_dir).fingerprint)
        for name, method in methods.items()
    }
    title = split.device.name + " (simulated)" * split.device.simulated
    scores = plot_residuals(crops, columns, title, folder)
    rows = [[shot.name, *(s[n] for s in scores.values())] for n, shot in enumerate(shots)]
    show_table(f"Correlation, {title}", ["photo", *methods], rows, folder / "scores.csv")
    return {
        name: {
            "median_correlation": float(np.median(scores[name])),
            "auc": Roc.of(scores[name], _displaced(crops, *columns[name])).auc,
            "simulated": split.device.simulated,
        }
        for name in methods
    }


def plot_residuals(
    crops: Sequence[np.ndarray],
    methods: Mapping[str, tuple[Extractor, np.ndarray]],
    title: str,
    folder: Path,
) -> dict[str, list[float]]:
    """Save each crop's residuals, and return their correlations with each method's fingerprint."""
    figure = Figure((3 * (len(methods) + 1), 0.4 + 3.2 * len(crops)), layout="constrained")
    grid = figure.subplots(len(crops), len(methods) + 1, squeeze=False)
    scores: dict[str, list[float]] = {name: [] for name in methods}
    for crop, (first, *rest) in zip(crops, grid, strict=True):
        first.imshow(to_grey(crop), "gray", vmin=0, vmax=255)
        for (name, (extractor, fingerprint)), axes in zip(methods.items(), rest, strict=True):
            residual = extractor.probe(crop)
            scores[name].append(correlation(residual, fingerprint))
            low, high = np.quantile(residual, [0.005, 0.995])
            axes.imshow(residual, "gray", vmin=low, vmax=high)
            axes.set_title(f"{name}: {scores[name][-1]:.3f}", fontsize=9, parse_math=False)
    for axes in grid.flat:
        axes.set_axis_off()
    figure.suptitle(f"{title}: residuals, and their correlations", parse_math=False)
    figure.savefig(folder / "residuals.png", dpi=130)
    return scores


def _displaced(
    crops: Sequence[np.ndarray], extractor: Extractor, fingerprint: np.ndarray
) -> list[float]:
    return [correlation(extractor.probe(crop), displaced(fingerprint)) for crop in crops]
