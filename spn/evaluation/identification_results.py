"""Tables, figures and plots from the scores of the identification experiment."""

from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spn.evaluation.metrics import Roc, separation
from spn.evaluation.tables import show_table


class Setting(NamedTuple):
    """The conditions under which one list of correlations was measured."""

    method: str
    enrolment: str
    size: int
    camera: str


Correlations = tuple[list[float], list[float]]  # The right camera's, and the wrong ones'.
Scores = dict[Setting, Correlations]
PANELS_PER_ROW = 5


def summarise(scores: Scores) -> dict[str, dict[str, Any]]:
    """Each method's figures for the first enrolment and size, with all under `enrolments`."""
    summary: dict[str, dict[str, Any]] = {}
    for (method, enrolment, size), cameras in _by_camera(scores).items():
        figures = _figures(*_pooled(scores, method, enrolment, size))
        headline = figures | {"enrolment": enrolment, "size": size, "enrolments": {}}
        detail = summary.setdefault(method, headline)["enrolments"].setdefault(enrolment, {})
        detail[str(size)] = figures | {"cameras": {c: _figures(*s) for c, s in cameras.items()}}
    return summary


def write_results(scores: Scores, folder: Path, *, simulated: bool) -> None:
    """Print and save the tables, and save the plots."""
    methods, _, sizes, _ = _axes(scores)
    note = " (simulated cameras)" if simulated else ""
    medians: list[list[object]] = [
        [enrolment, camera]
        + [
            float(np.median(scores[key][0]))
            if (key := Setting(m, enrolment, sizes[0], camera)) in scores
            else ""
            for m in methods
        ]
        for enrolment, camera in dict.fromkeys((key.enrolment, key.camera) for key in scores)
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
        [enrolment, size, method, *map(_figures(*_pooled(scores, *group)).get, shown)]
        for group in sorted(_by_camera(scores), key=lambda group: (group[1], -group[2]))
        for method, enrolment, size in [group]
    ]
    show_table(
        f"Detection{note}",
        ["enrolment", "size", "method", *shown.values()],
        detection,
        folder / "detection.csv",
    )
    # `spn_cnn` stands for the per-camera networks, whose own curves would crowd the plots.
    if "spn_cnn" in methods:
        scores = {key: found for key, found in scores.items() if "spn_cnn:" not in key.method}
    _plot_roc(scores, note).savefig(folder / "roc.png", dpi=120)
    _plot_cameras(scores, note).savefig(folder / "roc_by_camera.png", dpi=120)
    _plot_distributions(scores, note).savefig(folder / "distributions.png", dpi=120)


def _by_camera(scores: Scores) -> dict[tuple[str, str, int], dict[str, Correlations]]:
    groups: dict[tuple[str, str, int], dict[str, Correlations]] = {}
    for (method, enrolment, size, camera), found in scores.items():
        groups.setdefault((method, enrolment, size), {})[camera] = found
    return groups


def _axes(scores: Scores) -> list[list[Any]]:
    return [list(dict.fromkeys(values)) for values in zip(*scores, strict=True)]


def _pooled(scores: Scores, method: str, enrolment: str, size: int) -> Correlations:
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
        for number, method in enumerate(methods):
            right, wrong = _pooled(scores, method, enrolments[row], sizes[column])
            if right:
                axes.plot(*Roc.of(right, wrong), f"C{number}", label=method)
        _frame_roc(axes, f"{sizes[column]} px, {enrolments[row]} references")
    for label in grid[0, 0].legend(loc="lower right").get_texts():
        label.set_parse_math(False)
    figure.suptitle(f"Camera identification{note}")
    return figure


def _plot_cameras(scores: Scores, note: str) -> Figure:
    """The paper's Figure 3: a panel for each camera, with the two smallest crops."""
    methods, enrolments, sizes, _ = _axes(scores)
    cameras = list(dict.fromkeys(key.camera for key in scores if key.enrolment == enrolments[0]))
    rows, columns = -(-len(cameras) // PANELS_PER_ROW), min(len(cameras), PANELS_PER_ROW)
    figure = Figure((2.8 + 3.2 * columns, 0.4 + 3 * rows), layout="constrained")
    styles, lines = dict(zip(sizes[-2:], ("-", ":"), strict=False)), {}
    for place, camera in enumerate(cameras, 1):
        axes = figure.add_subplot(rows, columns, place, ylim=(0, 1.02))
        for (number, method), size in product(enumerate(methods), styles):
            if found := scores.get(Setting(method, enrolments[0], size, camera)):
                (line,) = axes.plot(*Roc.of(*found), f"C{number}{styles[size]}")
                lines[f"{method}, {size} px"] = line
        _frame_roc(axes, camera)
    for label in figure.legend(lines.values(), lines, loc="outside right center").get_texts():
        label.set_parse_math(False)
    figure.suptitle(f"Each camera, {enrolments[0]} references{note}")
    return figure


def _frame_roc(axes: Axes, title: str) -> None:
    axes.set_xscale("symlog", linthresh=0.01)
    axes.set(xlim=(0, 1), xlabel="False-alarm rate", ylabel="Detection rate")
    axes.set_title(title, parse_math=False)


def _plot_distributions(scores: Scores, note: str) -> Figure:
    _, enrolments, sizes, _ = _axes(scores)
    methods = list(dict.fromkeys(key.method for key in scores if key.enrolment == enrolments[0]))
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
