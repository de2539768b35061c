"""Tables, figures and plots from the scores of the identification experiment."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spn.evaluation.metrics import Roc, separation
from spn.evaluation.tables import show_table


class Key(NamedTuple):
    method: str
    enrolment: str
    size: int
    camera: str


Scores = dict[Key, tuple[list[float], list[float]]]  # Right-camera and wrong-camera correlations.


def summarise(scores: Scores) -> dict[str, dict[str, Any]]:
    """By method: the figures of the first enrolment and size, and all others under `enrolments`."""
    methods, enrolments, sizes, cameras = _axes(scores)
    summary = {}
    for method in methods:
        detail = {
            enrolment: {
                str(size): _figures(*_pooled(scores, method, enrolment, size))
                | {
                    "cameras": {
                        c: _figures(*scores[key])
                        for c in cameras
                        if (key := Key(method, enrolment, size, c)) in scores
                    }
                }
                for size in sizes
            }
            for enrolment in enrolments
        }
        headline = _figures(*_pooled(scores, method, enrolments[0], sizes[0]))
        summary[method] = headline | {"size": sizes[0], "enrolments": detail}
    return summary


def write_results(scores: Scores, folder: Path, *, simulated: bool) -> None:
    """Print and save the tables, and save the plots."""
    methods, enrolments, sizes, cameras = _axes(scores)
    note = " (simulated cameras)" if simulated else ""
    medians = [
        [enrolment, camera]
        + [
            float(np.median(scores[key][0]))
            if (key := Key(m, enrolment, sizes[0], camera)) in scores
            else ""
            for m in methods
        ]
        for enrolment in enrolments
        for camera in cameras
    ]
    title = f"Median right-camera correlation, {sizes[0]} px{note}"
    show_table(title, ["enrolment", "camera", *methods], medians, folder / "median_correlation.csv")

    shown = {
        "auc": "AUC",
        "equal_error_rate": "EER",
        "detection_at_1pct": "at 1%",
        "separation": "separation",
    }
    detection = [
        [
            enrolment,
            size,
            method,
            *map(_figures(*_pooled(scores, method, enrolment, size)).get, shown),
        ]
        for enrolment in enrolments
        for size in sizes
        for method in methods
    ]
    show_table(
        f"Detection{note}",
        ["enrolment", "size", "method", *shown.values()],
        detection,
        folder / "detection.csv",
    )
    _plot_roc(scores, note).savefig(folder / "roc.png", dpi=120)
    _plot_distributions(scores, note).savefig(folder / "distributions.png", dpi=120)


def _axes(scores: Scores) -> list[list[Any]]:
    return [list(dict.fromkeys(values)) for values in zip(*scores, strict=True)]


def _pooled(
    scores: Scores, method: str, enrolment: str, size: int
) -> tuple[list[float], list[float]]:
    chosen = [found for key, found in scores.items() if key[:3] == (method, enrolment, size)]
    return [s for right, _ in chosen for s in right], [s for _, wrong in chosen for s in wrong]


def _figures(right: list[float], wrong: list[float]) -> dict[str, Any]:
    roc = Roc.of(right, wrong)
    return {
        "auc": roc.auc,
        "equal_error_rate": roc.equal_error_rate,
        "detection_at_1pct": roc.detection_at(0.01),
        "separation": separation(right, wrong),
        "median_correlation": float(np.median(right)),
        "wrong_median": float(np.median(wrong)),
        "wrong_deviation": float(np.std(wrong)),
        "wrong_maximum": max(wrong),
        "right_crops": len(right),
        "wrong_crops": len(wrong),
    }


def _plot_roc(scores: Scores, note: str) -> Figure:
    methods, enrolments, sizes, _ = _axes(scores)
    figure = Figure((4 * len(sizes), 3.5 * len(enrolments)), layout="constrained")
    grid = figure.subplots(len(enrolments), len(sizes), squeeze=False, sharey=True)
    for (row, column), axes in np.ndenumerate(grid):
        for method in methods:
            axes.plot(
                *Roc.of(*_pooled(scores, method, enrolments[row], sizes[column])), label=method
            )
        axes.set_xscale("symlog", linthresh=0.01)
        axes.set(
            xlim=(0, 1),
            xlabel="False-alarm rate",
            ylabel="Detection rate",
            title=f"{sizes[column]} px, {enrolments[row]} references",
        )
    for label in grid[0, 0].legend(loc="lower right").get_texts():
        label.set_parse_math(False)
    figure.suptitle(f"Camera identification{note}")
    return figure


def _plot_distributions(scores: Scores, note: str) -> Figure:
    methods, enrolments, sizes, _ = _axes(scores)
    figure = Figure((7, 0.5 + 1.8 * len(methods)), layout="constrained")
    grid = figure.subplots(len(methods), squeeze=False, sharex=True)[:, 0]
    for method, axes in zip(methods, grid, strict=True):
        pooled = _pooled(scores, method, enrolments[0], sizes[0])
        axes.hist(
            pooled, 80, histtype="stepfilled", alpha=0.6, label=["Right camera", "Wrong camera"]
        )
        axes.set_title(method, parse_math=False)
        axes.set_ylabel("Crops")
    grid[0].legend()
    grid[-1].set_xlabel(f"Correlation, {sizes[0]} px{note}")
    return figure
