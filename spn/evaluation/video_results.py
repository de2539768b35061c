"""Tables, figures and plots from the scores of the video experiment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spn.evaluation.metrics import Roc
from spn.evaluation.tables import show_table


class FrameScore(NamedTuple):
    """One PCE. `kind` is "I" or "other" for the single frame `frame`, or "sum" for all up to it."""

    method: str
    clip: str
    camera: str
    is_right: bool
    kind: str
    frame: int
    pce: float


def summarise(scores: Sequence[FrameScore]) -> dict[str, dict[str, Any]]:
    """Each method's figures. `auc` is of single frames, since sums separate perfectly."""
    summary = {}
    for method in _distinct(scores, "method"):
        single = [s for s in scores if s.method == method and s.kind != "sum"]
        right, wrong = (_pces(single, is_right=is_right) for is_right in (True, False))
        summary[method] = {
            "auc": Roc.of(right, wrong).auc,
            "i_frame_pce": _mean(_pces(single, is_right=True, kind="I")),
            "other_frame_pce": _mean(_pces(single, is_right=True, kind="other")),
            "wrong_spread": _mean(np.abs(wrong).tolist()),
            "wrong_maximum": max(_pces(scores, method=method, is_right=False)),
            "clips": len(_distinct(single, "clip")),
            "pce_by_frames": {str(n): pce for n, pce in _curve(scores, method, is_right=True)},
        }
    return summary


def write_results(scores: Sequence[FrameScore], folder: Path, *, simulated: bool) -> None:
    """Print and save the table, and save the paper's two panels."""
    note = " (simulated clips)" if simulated else ""
    shown = {
        "i_frame_pce": "I-frames",
        "other_frame_pce": "other frames",
        "wrong_spread": "wrong, mean magnitude",
        "wrong_maximum": "wrong, highest",
        "auc": "AUC",
    }
    rows = [
        [method, *("" if figures[key] is None else figures[key] for key in shown)]
        for method, figures in summarise(scores).items()
    ]
    show_table(f"Mean PCE{note}", ["method", *shown.values()], rows, folder / "frames.csv")

    figure = Figure((12, 4.5), layout="constrained")
    summed, single = figure.subplots(1, 2)
    clips = _distinct(scores, "clip")
    for number, method in enumerate(_distinct(scores, "method")):
        colour = f"C{number}"
        for is_right, style, label in (
            (True, "o-", method),
            (False, ":", f"{method}, wrong camera"),
        ):
            points = zip(*_curve(scores, method, is_right=is_right), strict=True)
            summed.plot(*points, style, color=colour, label=label)
        for kind, marker in (("I", "o"), ("other", "x")):
            wanted = {"method": method, "kind": kind, "is_right": True}
            means = [_mean(_pces(scores, clip=clip, **wanted)) for clip in clips]
            if any(mean is not None for mean in means):
                places, label = range(1, len(clips) + 1), f"{method}, {kind} frames"
                single.plot(places, np.array(means, float), marker, color=colour, label=label)
    summed.set(xlabel="Frames summed", ylabel="Mean PCE")
    single.set(xlabel="Clip", ylabel="Mean PCE of single frames")
    for axes in (summed, single):
        axes.locator_params("x", integer=True)
        for text in axes.legend(fontsize="small").get_texts():
            text.set_parse_math(False)
    figure.suptitle(f"Video source attribution{note}")
    figure.savefig(folder / "video.png", dpi=120)


def _curve(scores: Sequence[FrameScore], method: str, *, is_right: bool) -> list[tuple[int, float]]:
    """The mean PCE by frames summed. It ends with the shortest clip, or the mean would jump."""
    sums = [s for s in scores if (s.method, s.kind, s.is_right) == (method, "sum", is_right)]
    by_count = {n: _pces(sums, frame=n) for n in sorted(_distinct(sums, "frame"))}
    return [(n, float(np.mean(own))) for n, own in by_count.items() if len(own) == len(by_count[1])]


def _pces(scores: Sequence[FrameScore], **wanted: object) -> list[float]:
    return [s.pce for s in scores if all(getattr(s, key) == wanted[key] for key in wanted)]


def _distinct(scores: Sequence[FrameScore], field: str) -> list[Any]:
    return list(dict.fromkeys(getattr(score, field) for score in scores))


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
