"""The paper's figures: threshold curves, ROC, and saliency with region distances."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from hashing.calibration import error_rates
from hashing.mvshps.hasher import MvShps
from hashing.mvshps.preprocess import BAND_SIDE
from hashing.mvshps.regions import REGION_SIDE, REGIONS
from spn.evaluation.hashing.methods import Picture
from spn.evaluation.metrics import Roc

# A method's distances are (pairs, 2, operations): similar copies first, then tampered ones.
Distances = Mapping[str, np.ndarray]
_COLUMNS = 4


def plot_thresholds(
    distances: Distances, thresholds: Mapping[str, float], operations: Sequence[str], path: Path
) -> None:
    """Correct decisions against the threshold, as in the paper's figures 2 and 5."""
    columns = min(_COLUMNS, len(distances))
    rows = -(-len(distances) // columns)
    figure = Figure(figsize=(1.5 + 3.5 * columns, 0.6 + 2.6 * rows), layout="constrained")
    for number, (name, values) in enumerate(distances.items(), 1):
        axes = figure.add_subplot(rows, columns, number, title=name, xlabel="threshold")
        steps = np.linspace(0, max(np.quantile(values[:, 1], 0.8), 1.5 * thresholds[name]), 200)
        for index, operation in enumerate(operations):
            false_alarms, misses = error_rates(values[:, 0, index], values[:, 1, index], steps)
            axes.plot(steps, 1 - false_alarms, f"C{index}-", label=operation * (number == 1))
            axes.plot(steps, 1 - misses, f"C{index}--")
        axes.axvline(thresholds[name], color="black", linewidth=0.8)
    figure.supylabel("correct: similar (solid), tampered (dashed)", fontsize="medium")
    figure.legend(loc="outside right upper")
    figure.savefig(path, dpi=90)


def plot_roc(distances: Distances, path: Path) -> None:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="similar copies flagged", ylabel="tampered copies flagged")
    for index, (name, values) in enumerate(distances.items()):
        roc = Roc.of(values[:, 1].ravel(), values[:, 0].ravel())
        axes.plot(*roc, color=colormaps["tab20"](index), label=name)
    axes.set_xscale("symlog", linthresh=0.01)
    axes.set_xlim(0, 1)
    figure.legend(loc="outside right upper")
    figure.savefig(path, dpi=110)


def plot_saliency(examples: Sequence[tuple[Picture, Picture]], model: MvShps, path: Path) -> None:
    """Originals and forgeries, their saliency and region distances, as in figures 3 and 4."""
    figure = Figure(figsize=(15, 2.4 * len(examples)), layout="constrained")
    for row, pictures in zip(
        figure.subplots(len(examples), 5, squeeze=False), examples, strict=True
    ):
        distances = model.region_distances(*(model.encode(p.description) for p in pictures))
        top, left = pictures[0].places[distances.argmax()]
        frame = (0, BAND_SIDE, BAND_SIDE, 0)
        for title, picture, axes in zip(
            ("original", "forgery"), pictures, (row, row[2:]), strict=True
        ):
            axes[0].imshow(picture.pixels, extent=frame, aspect="auto")
            axes[1].imshow(picture.saliency, "gray", extent=frame, aspect="auto", vmin=0, vmax=1)
            axes[0].set(title=title, xticks=[], yticks=[])
            axes[1].set(title="saliency", xticks=[], yticks=[])
        row[2].add_patch(Rectangle((left, top), REGION_SIDE, REGION_SIDE, fill=False, color="red"))
        row[4].bar(range(1, REGIONS + 1), distances)
        row[4].axhline(model.threshold, color="black", linewidth=0.8)
        row[4].set(title="distance by region (worst outlined)", xticks=range(1, REGIONS + 1))
    figure.savefig(path, dpi=80)
