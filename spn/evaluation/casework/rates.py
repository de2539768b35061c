"""Turning trials into rates with confidence intervals, and writing their tables and figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from matplotlib.figure import Figure
from scipy.stats import binomtest

from spn.evaluation.casework.copies import EDITS
from spn.evaluation.casework.trials import Trial
from spn.evaluation.metrics import Roc
from spn.evaluation.tables import csv_rows, show_table

# For each rate, the kinds of trial that it is taken over, and the verdicts that it counts.
RATES = {
    "match": (["own"], ["match"]),
    "miss": (["own"], ["inconclusive", "no_match"]),
    "false_exclusion": (["own"], ["no_match"]),
    "false_match": (["wrong"], ["match"]),
    "messenger_match": (["messenger"], ["match"]),
    "messenger_sets_match": (["messenger_set"], ["match"]),
    "messenger_sets_false_match": (["wrong_messenger_set"], ["match"]),
    "untouched_tampered": (["untouched"], ["tampered"]),
    "untouched_authentic": (["untouched"], ["authentic"]),
    "forged_tampered": ([*EDITS], ["tampered"]),
    "forged_authentic": ([*EDITS], ["authentic"]),
}


class MeasuredRate(TypedDict):
    """`count` outcomes in `trials`, with the exact (Clopper-Pearson) 95% interval."""

    count: int
    trials: int
    low: float
    high: float


def rates(trials: Sequence[Trial], code: str | None = None) -> dict[str, MeasuredRate]:
    """Compute every rate that has trials. With a `code`, count only the verdicts with that code."""
    found = {}
    for name, (kinds, verdicts) in RATES.items():
        taken = [trial for trial in trials if trial.kind in kinds]
        count = sum(trial.verdict in verdicts and code in (None, trial.code) for trial in taken)
        if count if code else taken:
            low, high = binomtest(count, len(taken)).proportion_ci()
            found[name] = MeasuredRate(
                count=count, trials=len(taken), low=float(low), high=float(high)
            )
    return found


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    """One method's figures. A device's false matches are those against its camera."""
    own, wrong = ([t.score for t in trials if t.kind == kind] for kind in ("own", "wrong"))
    cameras, codes = sorted({t.camera for t in trials}), sorted({t.code for t in trials})
    return {
        "auc": Roc.of(own, wrong).auc if own and wrong else None,
        "rates": rates(trials),
        "by_device": {name: rates([t for t in trials if t.camera == name]) for name in cameras},
        "by_code": {code: part for code in codes if (part := rates(trials, code))},
    }


def write_results(summaries: Mapping[str, Mapping[str, Any]], source: str, folder: Path) -> None:
    """Print the overall rates, and save them, their breakdowns and their figure."""
    columns = list(MeasuredRate.__annotations__)
    rows = [
        [name, method, *figures["rates"][name].values()]
        for name in RATES
        for method, figures in summaries.items()
        if name in figures["rates"]
    ]
    show_table(source, ["rate", "method", *columns], rows, folder / "rates.csv")
    for part in ("device", "code"):
        with csv_rows(folder / f"by_{part}.csv", ["method", part, "rate", *columns]) as write:
            for method, figures in summaries.items():
                for key, own in figures[f"by_{part}"].items():
                    for name, rate in own.items():
                        write([method, key, name, *rate.values()])
    _plot(rows, source).savefig(folder / "rates.png", dpi=120)


def _plot(rows: Sequence[Sequence[Any]], title: str) -> Figure:
    figure = Figure((9, 1.5 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    methods = list(dict.fromkeys(row[1] for row in rows))
    for place, (_, method, count, trials, low, high) in enumerate(rows):
        colour = f"C{methods.index(method)}"
        axes.hlines(place, low, high, colour)
        axes.plot(count / trials, place, "o", color=colour)
    labels = [f"{name}, {method}: {count} of {trials}" for name, method, count, trials, *_ in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlim=(-0.02, 1.02), xlabel="Rate, with its 95% interval")
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    figure.suptitle(title, parse_math=False)
    return figure
