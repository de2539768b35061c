"""The identification experiment of the SPN-CNN paper, section IV-B."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.progress import track

from spn.datasets.crops import Window, common_shape, read_window, tiles
from spn.datasets.devices import Study
from spn.datasets.splits import RECORD, Shot, Split, record_splits, split_devices
from spn.errors import InputError, MissingDataError
from spn.evaluation.identification_results import Scores, Setting, summarise, write_results
from spn.evaluation.methods import enroll_window, held_out, load_methods, trained_for
from spn.evaluation.tables import csv_rows
from spn.prnu.correlation import correlation
from spn.prnu.fingerprint import Extractor, centre


class CropScore(NamedTuple):
    """One crop of a photo from `source`, against the fingerprint of `camera`."""

    enrolment: str
    size: int
    camera: str
    source: str
    photo: str
    top: int
    left: int
    correlation: float


class ProbeFile(NamedTuple):
    """A test photo, the camera that took it, and the cameras it is compared with."""

    shot: Shot
    source: str
    cameras: list[str]


def evaluate_identification(
    *,
    run_dir: str,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    cache_dir: str | None,
    weights: str | Sequence[str] | None,
    area: Sequence[int] | None,
    extractors: Sequence[str],
    enrolments: Sequence[str],
    sizes: Sequence[int],
    tile: int | None,
    wrong_photos: int,
) -> dict[str, Any]:
    """Correlate crops of held-out photos with every camera's fingerprint, through every method.

    Crops are the centres of tiles, whose side is `tile` or else that of the largest crop.
    """
    if not study.others:
        raise MissingDataError(
            "a second camera is needed: add one to the dataset, or set camera.others=[DIR]"
        )
    if not enrolments or not set(enrolments) <= {"flat", "ordinary"}:
        raise InputError(f"enrolments are flat and ordinary, not {enrolments}")
    if weights:  # A trained network is also called `spn_cnn`, and replaces the shipped one.
        extractors = [name for name in extractors if name != "spn_cnn"]
    folder, methods = Path(run_dir), load_methods(extractors, weights)
    splits = [held_out(s, methods) for s in split_devices(study.devices, split_seed, limit_photos)]
    (folder / RECORD).write_text(record_splits(splits), encoding="utf-8")
    references = {
        (enrolment, split.device.name): shots
        for enrolment in enrolments
        for split in splits
        if (shots := _references(split, enrolment))
    }
    if not references:
        raise MissingDataError("no camera has flat fields; set task.enrolments=[ordinary]")

    shared = common_shape(*(split.shape for split in splits))
    window = centre(shared, (area[0], area[1])) if area else np.s_[0:, 0:]
    room = min(*shared, *(area or ()))
    if not (fitting := sorted((size for size in sizes if size <= room), reverse=True)):
        raise InputError("every crop size is larger than the photos")
    crops = partial(_crops, tile=min(max(tile or 0, fitting[0]), room), sizes=fitting)
    probes = _probes(splits, wrong_photos, split_seed)

    scores: Scores = {
        Setting(method, enrolment, size, camera): ([], [])
        for method in methods
        for enrolment, camera in references
        for size in fitting
    }
    with csv_rows(folder / "scores.csv", ["method", *CropScore._fields]) as write:
        for method, extractor in methods.items():
            fingerprints = {
                pair: enroll_window(extractor, shots, window, cache_dir).fingerprint
                for pair, shots in references.items()
            }
            for probe in track(probes, method):
                for row in _compare(probe, extractor, fingerprints, window, crops):
                    key = Setting(method, row.enrolment, row.size, row.camera)
                    scores[key][row.camera != row.source].append(row.correlation)
                    write([method, *row[:-1], round(row.correlation, 7)])

    _add_own_networks(scores, methods)
    simulated = study.device.simulated
    write_results(scores, folder, simulated=simulated)
    owners = {name: trained_for(extractor) for name, extractor in methods.items()}
    return {
        method: figures | {"simulated": simulated, "trained_for": owners.get(method)}
        for method, figures in summarise(scores).items()
    }


def _compare(
    probe: ProbeFile,
    extractor: Extractor,
    fingerprints: Mapping[tuple[str, str], np.ndarray],
    window: Window,
    crops: Callable[[tuple[int, int]], Iterator[tuple[int, Window]]],
) -> Iterator[CropScore]:
    """Correlate every crop of one photo with the fingerprints of the cameras in `probe`.

    `fingerprints` is keyed by (enrolment, camera).
    """
    residual = extractor.probe(read_window(probe.shot, window))
    for (enrolment, camera), fingerprint in fingerprints.items():
        if camera in probe.cameras:
            for size, crop in crops(common_shape(residual.shape, fingerprint.shape)):
                top, left = crop[0].start + window[0].start, crop[1].start + window[1].start
                score = correlation(residual[crop], fingerprint[crop])
                yield CropScore(
                    enrolment, size, camera, probe.source, probe.shot.name, top, left, score
                )


def _probes(splits: Sequence[Split], wrong_photos: int, seed: int) -> list[ProbeFile]:
    """Pair each camera with all its own test photos, and with a random draw of the others'."""
    probes = [ProbeFile(shot, s.device.name, [s.device.name]) for s in splits for shot in s.test]
    rng = np.random.default_rng(seed)
    for name in (split.device.name for split in splits):
        foreign = [probe for probe in probes if probe.source != name]
        for index in rng.permutation(len(foreign))[:wrong_photos]:
            foreign[index].cameras.append(name)
    return probes


def _references(split: Split, enrolment: str) -> list[Shot]:
    if not split.device.flat:  # Its fingerprint photos are ordinary ones.
        return split.fingerprint if enrolment == "ordinary" else []
    return split.fingerprint if enrolment == "flat" else split.training[: len(split.fingerprint)]


def _crops(shape: tuple[int, int], tile: int, sizes: Sequence[int]) -> Iterator[tuple[int, Window]]:
    for rows, columns in tiles(shape, tile):
        for size in sizes:
            top, left = (span.start + (tile - size) // 2 for span in (rows, columns))
            yield size, np.s_[top : top + size, left : left + size]


def _add_own_networks(scores: Scores, methods: dict[str, Extractor]) -> None:
    """If there is a network for each camera, add `spn_cnn`: each camera's scores with its own."""
    if "spn_cnn" in methods:
        return
    for key, (right, wrong) in list(scores.items()):
        if trained_for(methods[key.method]) == key.camera:
            pooled = scores.setdefault(key._replace(method="spn_cnn"), ([], []))
            pooled[0].extend(right)
            pooled[1].extend(wrong)
