"""The localization experiment of the SPN-CNN paper (section IV-C), beside `spn localize`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from spn.datasets.crops import Window, read_window
from spn.datasets.devices import Study
from spn.datasets.edits.masked import MaskedPhoto, TamperedFolder, generate_cases
from spn.datasets.public import rtd
from spn.datasets.simulated import stranger
from spn.datasets.splits import Shot, Split, interleave, split_devices, unseen
from spn.errors import MissingDataError
from spn.evaluation.localization_results import SampledMap, write_results
from spn.evaluation.methods import enroll_window, load_methods, photos_seen
from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.identification import examine
from spn.forensics.localizing.localization import localize_probe
from spn.prnu.fingerprint import centre
from spn.prnu.grey import to_grey
from spn.prnu.maps.blocks import to_pixels
from spn.prnu.maps.predictor import Predictor

PREDICTOR_PHOTOS = 20
DONORS = 6


def evaluate_localization(
    *,
    run_dir: str,
    seed: int,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    cache_dir: str | None,
    data_root: str | None,
    weights: str | Sequence[str] | None,
    area: Sequence[int] | None,
    extractors: Sequence[str],
    forgeries: str | None,
) -> dict[str, Any]:
    """Each extractor gives two rows: the paper's method under its name, and `NAME_default`."""
    methods = load_methods(extractors, weights)
    own, *others = split_devices(study.devices, split_seed, limit_photos)
    place = (
        Path(str(forgeries)).expanduser()
        if forgeries
        else rtd.find_camera(data_root, own.device.name)
    )
    given = TamperedFolder(place) if place else None
    # Given forgeries may lie anywhere on the sensor.
    window = centre(own.shape, (area[0], area[1]) if area and not given else own.shape)
    fitted, tested = _divide(own, photos_seen(methods), given)

    cameras = {
        name: enroll_window(extractor, own.fingerprint, window, cache_dir)
        for name, extractor in methods.items()
    }
    predictors = {
        name: _fit(camera, fitted, window, seed)
        for name, camera in track(cameras.items(), "Fitting predictors")
    }
    cases: Iterable[MaskedPhoto] = given or generate_cases(
        tested, _donors(others, own.shape), window, seed
    )
    outcomes = defaultdict(list)
    for case in track(cases, "Localizing"):
        for name, camera in cameras.items():
            for suffix, outcome in _both_methods(case, camera, predictors[name]):
                outcomes[name + suffix].append(outcome)

    skipped = given.skipped if given else {}
    if not any(outcome.truth.any() for found in outcomes.values() for outcome in found):
        raise MissingDataError(
            f"no forgery is usable: {next(iter(skipped.values()), 'none was made')}"
        )
    note = (
        "simulated cameras"
        if study.device.simulated
        else "given forgeries"
        if given
        else "simulated forgeries"
    )
    figures = write_results(outcomes, Path(run_dir), note)
    return {method: found | {"data": note, "skipped": skipped} for method, found in figures.items()}


def _divide(
    split: Split, seen: set[str], given: TamperedFolder | None
) -> tuple[list[Shot], list[Shot]]:
    """Choose separate photos for fitting the predictor and for testing, unseen by any network."""
    sources = {path.stem for path in given.photos} if given else set()
    spare, tested = (
        [shot for shot in unseen(shots, seen) if Path(shot.name).stem not in sources]
        for shots in (split.training, split.test)
    )
    if not spare:
        count = min(PREDICTOR_PHOTOS, len(tested) if given else len(tested) // 2)
        spare, tested = tested[:count], tested[count:]
    if not spare or not (tested or given):
        raise MissingDataError(
            f"{split.device.name} has too few ordinary photos that no network has seen"
        )
    return spare[:PREDICTOR_PHOTOS], tested


def _donors(others: Sequence[Split], shape: tuple[int, int]) -> list[np.ndarray]:
    shots = interleave([split.test for split in others])[:DONORS]
    return [read_window(shot, np.s_[:, :]) for shot in shots] or stranger(shape, 2)


def _fit(camera: Camera, shots: Sequence[Shot], window: Window, seed: int) -> Predictor:
    photos = (read_window(shot, window) for shot in shots)
    pairs = ((to_grey(pixels), camera.extractor.probe(pixels)) for pixels in photos)
    return Predictor.fit(pairs, len(shots), camera.fingerprint, np.random.default_rng(seed))


def _both_methods(
    case: MaskedPhoto, camera: Camera, predictor: Predictor
) -> Iterator[tuple[str, SampledMap]]:
    probe = examine(case.pixels, [camera], "auto")
    (match,), shape = probe.candidates, case.truth.shape
    if match.transform is None:
        raise MissingDataError(
            f"{case.name} is larger than the sensor; choose the camera that took it"
        )
    fingerprint = match.transform.onto_probe(camera.fingerprint, shape)
    shortfall, flagged = predictor.locate(to_grey(case.pixels), probe.residual(camera), fingerprint)
    mask = to_pixels(flagged.astype(np.float32), shape) > 0.5
    yield "", SampledMap.of(case, to_pixels(shortfall, shape), mask)
    result = localize_probe(probe, camera)
    yield "_default", SampledMap.of(case, result.probability, result.mask)
