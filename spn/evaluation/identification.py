"""The identification experiment of the SPN-CNN paper, section IV-B."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.progress import track

from spn.datasets.crops import Window, common_shape, read_window, tiles
from spn.datasets.devices import Study
from spn.datasets.splits import Shot, Split, split_devices, unseen
from spn.errors import InputError, MissingDataError
from spn.evaluation.identification_results import Key, Scores, summarise, write_results
from spn.evaluation.methods import enroll_window, load_methods, photos_seen, trained_for
from spn.evaluation.tables import csv_rows
from spn.prnu.correlation import correlation
from spn.prnu.fingerprint import Extractor, centre

COLUMNS = ("method", "enrolment", "size", "camera", "source", "photo", "top", "left", "correlation")


class Probe(NamedTuple):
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
    wrong_photos: int,
) -> dict[str, Any]:
    """Correlate crops of held-out photos with every camera's fingerprint, through every method.

    Crops of the largest size tile each photo, and the smaller ones are their centres.
    """
    if not study.others:
        raise MissingDataError(
            "a second camera is needed: add one to the dataset, or set camera.others=[DIR]"
        )
    if not enrolments or not set(enrolments) <= {"flat", "ordinary"}:
        raise InputError(f"enrolments are flat and ordinary, not {enrolments}")
    folder, methods = Path(run_dir), load_methods(extractors, weights)
    seen = photos_seen(methods)
    splits = [
        replace(s, test=unseen(s.test, seen))
        for s in split_devices(study.devices, split_seed, limit_photos)
    ]
    if spent := [split.device.name for split in splits if not split.test]:
        raise MissingDataError(
            f"the networks have seen every test photo of {spent[0]}; use their split_seed"
        )
    records = {split.device.name: split.record() for split in splits}
    (folder / "split.json").write_text(json.dumps(records, indent=1), encoding="utf-8")

    shared = common_shape(*(split.shape for split in splits))
    window = centre(shared, (area[0], area[1])) if area else np.s_[0:, 0:]
    if not (
        sizes := sorted(
            (size for size in sizes if size <= min(*shared, *(area or ()))), reverse=True
        )
    ):
        raise InputError("every crop size is larger than the photos")
    probes = _probes(splits, wrong_photos, split_seed)

    scores: Scores = defaultdict(lambda: ([], []))
    with csv_rows(folder / "scores.csv", COLUMNS) as write:
        for method, extractor in methods.items():
            fingerprints = {
                (enrolment, split.device.name): enroll_window(
                    extractor, _references(split, enrolment), window, cache_dir
                ).fingerprint
                for enrolment in enrolments
                for split in splits
            }
            for shot, source, cameras in track(probes, method):
                residual = extractor.probe(read_window(shot, window))
                for (enrolment, camera), fingerprint in fingerprints.items():
                    if camera not in cameras:
                        continue
                    for size, crop in _crops(
                        common_shape(residual.shape, fingerprint.shape), sizes
                    ):
                        score = correlation(residual[crop], fingerprint[crop])
                        scores[Key(method, enrolment, size, camera)][camera != source].append(score)
                        corner = (
                            part.start + whole.start
                            for part, whole in zip(crop, window, strict=True)
                        )
                        write(
                            [
                                method,
                                enrolment,
                                size,
                                camera,
                                source,
                                shot.name,
                                *corner,
                                round(score, 7),
                            ]
                        )

    _add_own_networks(scores, methods)
    simulated = study.device.simulated
    write_results(scores, folder, simulated=simulated)
    return {
        method: figures | {"simulated": simulated} for method, figures in summarise(scores).items()
    }


def _probes(splits: Sequence[Split], wrong_photos: int, seed: int) -> list[Probe]:
    """Every test photo for its own camera, and for each camera a draw from all the others."""
    probes = [Probe(shot, s.device.name, [s.device.name]) for s in splits for shot in s.test]
    rng = np.random.default_rng(seed)
    for name in (split.device.name for split in splits):
        foreign = [probe for probe in probes if probe.source != name]
        for index in rng.permutation(len(foreign))[:wrong_photos]:
            foreign[index].cameras.append(name)
    return probes


def _references(split: Split, enrolment: str) -> list[Shot]:
    return split.fingerprint if enrolment == "flat" else split.training[: len(split.fingerprint)]


def _crops(shape: tuple[int, int], sizes: Sequence[int]) -> Iterator[tuple[int, Window]]:
    for rows, columns in tiles(shape, sizes[0]):
        for size in sizes:
            top, left = (span.start + (sizes[0] - size) // 2 for span in (rows, columns))
            yield size, np.s_[top : top + size, left : left + size]


def _add_own_networks(scores: Scores, methods: dict[str, Extractor]) -> None:
    """With several networks, `spn_cnn` is the diagonal: each camera through its own."""
    if "spn_cnn" in methods:
        return
    for key, (right, wrong) in list(scores.items()):
        if trained_for(methods[key.method]) == key.camera:
            pooled = scores[key._replace(method="spn_cnn")]
            pooled[0].extend(right)
            pooled[1].extend(wrong)
