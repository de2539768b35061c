"""Measured figures beside published ones. The `experiment=` overlays hold the latter."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spn.evaluation.tables import show_table

Metrics = Mapping[str, Mapping[str, Any]]

FILE_NAME = "published.csv"
UNKNOWN = ""
# The paper correlates a residual with the fingerprint alone, not with intensity times it.
BASELINES = {"Wav": "wavelet_unweighted", "DnCNN": "dncnn"}


def compare_figures(
    metrics: Metrics, folder: Path, *, title: str, figures: Mapping[str, Mapping[str, Any]]
) -> None:
    """Print and save measured figures beside `figures`, the published ones by method and name."""
    rows = [
        [method, name, metrics.get(method, {}).get(name, UNKNOWN), value or UNKNOWN]
        for method, values in figures.items()
        for name, value in values.items()
    ]
    columns = ["method", "figure", "measured", "published"]
    show_table(_labelled(title, metrics), columns, rows, folder / FILE_NAME)


def compare_medians(
    metrics: Metrics, folder: Path, *, title: str, medians: Mapping[str, Sequence[float]]
) -> None:
    """Print and save the SPN-CNN paper's Tables I and II beside the measured medians.

    Each row of `medians` has a value for each camera's network, in order, and then for `BASELINES`.
    """
    published = {
        camera: dict(zip([*medians, *BASELINES], row, strict=True))
        for camera, row in medians.items()
    }
    measured = _medians(metrics)
    cameras = list(published | measured)
    columns = [*cameras, *BASELINES]
    rows = [
        [
            _short(camera),
            source,
            *(row.get(column, UNKNOWN) for column in columns),
            _gain(row, camera),
        ]
        for camera in cameras
        for source, table in (("measured", measured), ("published", published))
        if (row := table.get(camera))
    ]
    header = ["camera", "source", *map(_short, columns), "own / Wav"]
    show_table(_labelled(title, metrics), header, rows, folder / FILE_NAME)


def _medians(metrics: Metrics) -> dict[str, dict[str, float]]:
    """The measured medians by camera and column. If a camera has several networks, the first's."""
    baselines = {method: column for column, method in BASELINES.items()}
    table: dict[str, dict[str, float]] = {}
    for method, figures in metrics.items():
        if column := baselines.get(method.partition(":")[0], figures["trained_for"]):
            cameras = figures["enrolments"][figures["enrolment"]][str(figures["size"])]["cameras"]
            for camera, found in cameras.items():
                table.setdefault(camera, {}).setdefault(column, found["median_correlation"])
    return table


def _gain(row: Mapping[str, float], camera: str) -> object:
    return row[camera] / row["Wav"] if camera in row and row.get("Wav", 0) > 0 else UNKNOWN


def _short(camera: str) -> str:
    return re.sub(r"^(D\d\d)_.*", r"\1", camera).removeprefix("Nikon_")


def _labelled(title: str, metrics: Metrics) -> str:
    first = next(iter(metrics.values()))
    simulated = first.get("simulated") or "simulated" in str(first.get("data"))
    return title + " (measured on simulated data)" * bool(simulated)
