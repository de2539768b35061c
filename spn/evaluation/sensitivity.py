"""Measuring each extractor's sensitivity, relative to the wavelet filter's.

A tile scores z = sign(PCE) sqrt|PCE|. A device's deflection is the mean z of its own tiles, divided
by the RMS z of other devices' tiles. Its square grows in proportion to the number of pixels. So the
gain, which is the squared ratio of two deflections, says how many times more pixels the wavelet
filter needs for the same evidence.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

import spn
from spn.datasets.crops import common_shape, tiles
from spn.datasets.devices import Device, Study
from spn.datasets.tree import Photos, references_and_probes
from spn.errors import MissingDataError
from spn.evaluation.methods import load_methods, photos_seen, weight_files
from spn.evaluation.metrics import Roc
from spn.evaluation.tables import csv_rows, show_table
from spn.media.images import describe, read_pixels

BASELINE = "wavelet"
JPEG_GRID = 16
LISTED = 20  # A result has a candidate for every camera only up to this many.
LEAST_DEFLECTION = 1e-3  # Keeps the logarithm finite for a device that shows no pattern.


class Crops(NamedTuple):
    """The centres of one device's photos."""

    name: str
    references: list[np.ndarray]
    probes: dict[str, np.ndarray]


class TileScore(NamedTuple):
    """One tile of a photo that `device` took, against `camera`."""

    method: str
    device: str
    photo: str
    top: int
    left: int
    camera: str
    z: float


def evaluate_sensitivity(
    *,
    run_dir: str,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    weights: str | Sequence[str] | None,
    extractors: Sequence[str],
    side: int,
    tile: int,
) -> dict[str, dict[str, Any]]:
    """Enroll and identify every tile on its own, through the public functions."""
    if not study.others:
        raise MissingDataError("sensitivity is measured between devices, so give at least two")
    folder, named = Path(run_dir), list(dict.fromkeys([BASELINE, *extractors]))
    methods = load_methods(named, weights)
    seen = photos_seen(methods)
    devices = [_crops(device, split_seed, limit_photos, side, seen) for device in study.devices]
    options = zip(methods, [*named, *map(str, weight_files(weights))], strict=True)
    scores = {method: list(_scores(method, option, devices, tile)) for method, option in options}
    with csv_rows(folder / "scores.csv", TileScore._fields) as write:
        for own in scores.values():
            for score in own:
                write(score)

    names = [device.name for device in devices]
    summaries = {method: _summarise(own, names) for method, own in scores.items()}
    baseline = np.maximum(list(summaries[BASELINE]["deflections"].values()), LEAST_DEFLECTION)
    for figures in summaries.values():
        gains = (
            np.maximum(list(figures["deflections"].values()), LEAST_DEFLECTION) / baseline
        ) ** 2
        figures["gain"] = float(np.exp(np.log(gains).mean()))
        figures["worst_gain"] = float(gains.min())
        figures["gains"] = dict(zip(names, gains.tolist(), strict=True))
        figures["simulated"] = study.device.simulated
    _write_results(summaries, "Tile sensitivity" + " (simulated)" * study.device.simulated, folder)
    return summaries


def _crops(device: Device, seed: int, limit: int | None, side: int, seen: Collection[str]) -> Crops:
    """Cut out the centres of a device's references and probes.

    Photos of an unusual size are left out, and so are probes that are references or that a network
    has `seen`.
    """
    references, probes = references_and_probes(device, seed, limit)
    described = [describe(photo) for photo in references.values()]
    shape = Counter(shape for _, shape in described).most_common(1)[0][0]
    top, left = (max(length - side, 0) // 2 // JPEG_GRID * JPEG_GRID for length in shape)

    def centres(photos: Photos, barred: Collection[str]) -> dict[str, np.ndarray]:
        return {
            name: read_pixels(photo)[top : top + side, left : left + side].copy()
            for name, photo in photos.items()
            if (found := describe(photo))[1] == shape and found[0] not in barred
        }

    if not (tested := centres(probes, {*seen, *(digest for digest, _ in described)})):
        raise MissingDataError(f"{device.name} has no unseen probe of its references' size")
    return Crops(device.name, list(centres(references, ()).values()), tested)


def _scores(
    method: str, extractor: str, devices: Sequence[Crops], tile: int
) -> Iterator[TileScore]:
    shape = common_shape(*(device.references[0].shape for device in devices))
    for window in tiles(shape, min(tile, *shape)):
        with warnings.catch_warnings(action="ignore", category=spn.EnrolmentWarning):
            cameras = [
                spn.enroll([p[window] for p in d.references], name=d.name, extractor=extractor)
                for d in devices
            ]
        corner = window[0].start, window[1].start
        for device in devices:
            for name, photo in device.probes.items():
                for camera, pce in _pces(photo[window], cameras):
                    z = float(np.sign(pce) * np.sqrt(abs(pce)))
                    yield TileScore(method, device.name, name, *corner, camera, z)


def _pces(tile: np.ndarray, cameras: Sequence[spn.Camera]) -> Iterator[tuple[str, float]]:
    """Yield each camera's name and PCE, in the order of `cameras`."""
    for start in range(0, len(cameras), LISTED):
        some = cameras[start : start + LISTED]
        found = {c.camera: c.pce for c in spn.identify(tile, some, search="none").candidates}
        yield from ((camera.name, found[camera.name]) for camera in some)


def _summarise(scores: Sequence[TileScore], names: Sequence[str]) -> dict[str, Any]:
    """The scores come tile by tile, each against all of `names` in order."""
    z = np.reshape([score.z for score in scores], (-1, len(names)))
    own = np.reshape([score.device == score.camera for score in scores], z.shape)
    spread = np.sqrt(np.mean(z**2, axis=0, where=~own))
    z = np.divide(z, spread, out=np.zeros_like(z), where=spread > 0)
    return {
        "auc": Roc.of(z[own], z[~own]).auc,
        "missed_at_1pct_false_alarms": float(np.mean(z[own] < np.quantile(z[~own], 0.99))),
        "wrong_camera_bias": float(z[~own].mean()),
        "deflections": dict(zip(names, np.mean(z, axis=0, where=own).tolist(), strict=True)),
    }


def _write_results(summaries: dict[str, dict[str, Any]], title: str, folder: Path) -> None:
    columns = ["gain", "worst_gain", "missed_at_1pct_false_alarms", "wrong_camera_bias", "auc"]
    rows = [[method, *(own[key] for key in columns)] for method, own in summaries.items()]
    show_table(title, ["method", *columns], rows, folder / "sensitivity.csv")

    names = list(summaries[BASELINE]["deflections"])
    figure = Figure((8, 1.8 + 0.3 * len(names)), layout="constrained")
    axes = figure.subplots()
    for method, own in summaries.items():
        axes.plot(list(own["deflections"].values()), range(len(names)), "o", label=method)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="Deflection of one tile", title=title)
    axes.invert_yaxis()
    for text in axes.legend().get_texts():
        text.set_parse_math(False)
    figure.savefig(folder / "sensitivity.png", dpi=120)
