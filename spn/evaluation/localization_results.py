"""Figures, tables and plots from the maps of the localization experiment."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spn.datasets.edits.masked import UNTOUCHED, MaskedPhoto
from spn.evaluation.metrics import Roc
from spn.evaluation.tables import csv_rows, show_table
from spn.prnu.grey import to_grey

GRID = np.s_[4::8, 4::8]  # No method resolves more finely than a block.
EXAMPLES = 4


class SampledMap(NamedTuple):
    """One method's map of one photo, sampled on `GRID`, with the F1 score of its mask."""

    name: str
    kind: str
    grey: np.ndarray
    truth: np.ndarray
    score: np.ndarray
    flagged: bool
    f1: float

    @classmethod
    def of(cls, case: MaskedPhoto, score: np.ndarray, mask: np.ndarray) -> "SampledMap":
        f1 = 2 * np.count_nonzero(mask & case.truth) / max(1, mask.sum() + case.truth.sum())
        planes = to_grey(case.pixels[GRID]), case.truth[GRID].copy(), score[GRID].copy()
        return cls(case.name, case.kind, *planes, bool(mask.any()), float(f1))

    @property
    def auc(self) -> float | None:
        if self.truth.all() or not self.truth.any():
            return None
        return Roc.of(self.score[self.truth], self.score[~self.truth]).auc


def write_results(
    outcomes: dict[str, list[SampledMap]], folder: Path, note: str
) -> dict[str, dict[str, Any]]:
    """Save the scores, the table and the plots, and return each method's figures."""
    with csv_rows(
        folder / "scores.csv", ("method", "photo", "kind", "auc", "f1", "flagged")
    ) as write:
        for method, found in outcomes.items():
            for outcome in found:
                write(
                    [method, outcome.name, outcome.kind, outcome.auc, outcome.f1, outcome.flagged]
                )

    forged = {
        method: [o for o in found if o.kind != UNTOUCHED] for method, found in outcomes.items()
    }
    curves = {method: _pooled_roc(found) for method, found in forged.items()}
    figures = {}
    for method, found in forged.items():
        alarms = [outcome.flagged for outcome in outcomes[method] if outcome.kind == UNTOUCHED]
        figures[method] = {
            "auc": curves[method].auc,
            "mean_f1": float(np.mean([outcome.f1 for outcome in found])),
            "detected": float(np.mean([outcome.flagged for outcome in found])),
            "false_alarms": float(np.mean(alarms)) if alarms else None,
            "forgeries": len(found),
            "untouched": len(alarms),
            "beats_first": sum(
                (own.auc or 0) > (first.auc or 0)
                for own, first in zip(found, next(iter(forged.values())), strict=True)
            ),
        }
    rows = [[method, *found.values()] for method, found in figures.items()]
    show_table(
        f"Localization ({note})",
        ["method", *next(iter(figures.values()))],
        rows,
        folder / "localization.csv",
    )
    _plot_summary(forged, curves, note).savefig(folder / "roc.png", dpi=120)
    _plot_examples(forged, note).savefig(folder / "maps.png", dpi=120)
    return figures


def _pooled_roc(found: list[SampledMap]) -> Roc:
    altered = np.concatenate([outcome.score[outcome.truth] for outcome in found])
    return Roc.of(altered, np.concatenate([outcome.score[~outcome.truth] for outcome in found]))


def _plot_summary(forged: dict[str, list[SampledMap]], curves: dict[str, Roc], note: str) -> Figure:
    figure = Figure((10, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    baseline = next(iter(forged))
    for method, found in forged.items():
        (line,) = left.plot(*curves[method], label=f"{method} ({curves[method].auc:.3f})")
        if method != baseline:
            points = [[outcome.auc for outcome in group] for group in (forged[baseline], found)]
            right.scatter(*points, s=14, color=line.get_color())
    left.set(xlabel="False-alarm rate", ylabel="Detection rate", title="Pooled pixel ROC")
    for label in left.legend(loc="lower right").get_texts():
        label.set_parse_math(False)
    right.axline((1, 1), slope=1, color="0.6")
    right.set(xlabel=baseline, ylabel="Other methods", title="AUC of each photo")
    figure.suptitle(f"Localization ({note})")
    return figure


def _plot_examples(forged: dict[str, list[SampledMap]], note: str) -> Figure:
    cases = next(iter(forged.values()))[:EXAMPLES]
    figure = Figure((2.4 * (len(forged) + 1), 0.6 + 2.1 * len(cases)), layout="constrained")
    grid = figure.subplots(len(cases), len(forged) + 1, squeeze=False)
    for number, (case, (first, *rest)) in enumerate(zip(cases, grid, strict=True)):
        first.imshow(case.grey, cmap="gray")
        first.set_title(case.kind, fontsize=9)
        for (method, found), axes in zip(forged.items(), rest, strict=True):
            axes.imshow(found[number].score, cmap="cividis")
            axes.set_title(method, fontsize=9, parse_math=False)
        for axes in (first, *rest):
            axes.contour(case.truth, [0.5], colors="white", linewidths=0.8)
            axes.set_axis_off()
    figure.suptitle(f"The first forgeries, outlined in white ({note})")
    return figure
