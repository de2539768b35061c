"""A report's charts, as PNGs. Names from the user stay in the page's text, never in a chart."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from mpl_toolkits.mplot3d import Axes3D
from PIL import Image

from spn.report.match import MatchEvidence

# From the Okabe-Ito palette, and far enough apart in lightness for a grey printer.
THIS, OTHER, LIMIT = "#0072b2", "#b8bec6", "#d55e00"
SIZE, DPI, SMALL = (3.3, 2.1), 200, 8
CUSTOMARY_PCE = 60


def score_needed(evidence: MatchEvidence) -> float:
    """The least score that is a match."""
    candidate = evidence.candidate
    return evidence.calibration.needed_score(evidence.rate, candidate.pixels, candidate.hypotheses)


def score_chart(evidence: MatchEvidence) -> bytes:
    """Chart the score beside the distribution of a wrong camera's best score in that search."""
    candidate, needed = evidence.candidate, score_needed(evidence)
    grid = np.linspace(-4, needed + 1, 400)
    once = [evidence.calibration.false_alarm(score, candidate.pixels) for score in grid]
    density = np.gradient((1 - np.array(once)) ** candidate.hypotheses)
    axes = _axes("Score")
    axes.fill_between(grid, density / density.max(), color=OTHER, label="Wrong cameras")
    axes.vlines(needed, 0, 1.05, LIMIT, "dashed", label="Needed for a match")
    axes.plot([candidate.score] * 2, [0, 0.7], "o-", color=THIS, markevery=[1], label="This file")
    low, high = min(-4, candidate.score - 1), max(1.4 * needed, 1.15 * candidate.score)
    if high > 40:  # On a linear axis, the wrong cameras would shrink to a sliver.
        axes.set_xscale("symlog", linthresh=10, linscale=1.2)
        ticks = [tick for tick in (0, 5, 10, 30, 100, 300, 1000) if tick < high]
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), ylim=(0, 1.55), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.legend(
        fontsize=SMALL, frameon=False, ncols=2, loc="upper left", borderpad=0, columnspacing=1
    )
    return _png(axes)


def peak_chart(evidence: MatchEvidence) -> bytes:
    """Chart the cross-correlation as a surface, on a scale at which noise looks flat."""
    peak, reach = evidence.peak, len(evidence.peak) // 2
    top = max(float(peak.max()), 12)
    axes = Axes3D(figure := Figure(SIZE, dpi=DPI), (0, 0.08, 1, 1))
    figure.add_axes(axes)
    columns, rows = np.meshgrid(*[np.arange(-reach, reach + 1)] * 2)
    axes.plot_surface(
        columns,
        rows,
        peak,
        cmap="viridis",
        vmin=-top / 8,
        vmax=top / 2,
        linewidth=0,
        antialiased=False,
    )
    axes.set(zlim=(min(float(peak.min()), 0), top), xticks=[-10, 0, 10], yticks=[-10, 0, 10])
    axes.zaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(labelsize=SMALL, pad=-2)
    axes.set_xlabel("Shift, pixels", fontsize=SMALL, labelpad=-5)
    axes.set_box_aspect((4, 4, 2.4), zoom=1.12)
    axes.view_init(elev=18, azim=-62)
    return _png(axes)


def pce_chart(pces: Mapping[str, float]) -> bytes:
    """Chart the learned extractor's PCE beside the wavelet's."""
    axes = _axes("PCE")
    names = ["Classical\nwavelet" if name == "wavelet" else "Learned" for name in pces]
    bars = axes.barh(names, list(pces.values()), 0.55, color=[THIS, OTHER])
    axes.bar_label(bars, [f"{value:z,.1f}" for value in pces.values()], padding=3, fontsize=SMALL)
    axes.axvline(CUSTOMARY_PCE, color=LIMIT, linestyle="dashed")
    span = max(CUSTOMARY_PCE, *map(abs, pces.values()))
    least = min(pces.values())
    axes.set(
        xlim=(least - 0.3 * span if least < 0 else 0, 1.35 * span), ylim=(len(pces) - 0.4, -0.6)
    )
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return _png(axes)


def frames_chart(curve: Sequence[tuple[int, float]]) -> bytes:
    """Chart a clip's PCE against the number of frames that were combined."""
    axes = _axes("Frames combined")
    axes.plot(*zip(*curve, strict=True), "o-", color=THIS, markersize=3)
    axes.axhline(CUSTOMARY_PCE, color=LIMIT, linestyle="dashed")
    axes.set_ylabel("PCE", fontsize=SMALL)
    axes.set(xlim=(0, None), ylim=(min(0, *(value for _, value in curve)), None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _png(axes)


def _axes(label: str) -> Axes:
    axes = Figure(SIZE, dpi=DPI, layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=SMALL)
    axes.set_xlabel(label, fontsize=SMALL)
    return axes


def _png(axes: Axes) -> bytes:
    """Render the chart as a PNG with a palette, which takes a third of the bytes."""
    canvas = FigureCanvasAgg(axes.figure.figure)
    canvas.draw()
    buffer = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128).save(
        buffer, "PNG"
    )
    return buffer.getvalue()
