"""The training-curve figure."""

import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

HISTORY = "metrics.csv"


def plot_curves(folder: Path) -> None:
    """Draw the folder's history: a panel for each figure, with the wavelet's dashed beside it."""
    panels: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    with (folder / HISTORY).open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for name, value in row.items():
                if "/" in name and value:
                    line = "wavelet" if "wavelet_" in name else "network"
                    point = float(row["step"]), float(value)
                    panels[name.replace("wavelet_", "")][line].append(point)
    figure = Figure((3.4 * max(len(panels), 1), 3), layout="constrained")
    for number, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number, title=title, xlabel="Step")
        for line, points in lines.items():
            axes.plot(*zip(*points, strict=True), ".--" if line == "wavelet" else ".-", label=line)
        if len(lines) > 1:
            axes.legend()
    figure.savefig(folder / "training.png", dpi=110)
