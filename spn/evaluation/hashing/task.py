"""Hash each original, pass it and its forgery through six operations, and score every method."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hashing.calibration import equal_error_threshold, least_error
from hashing.mvshps.hasher import PAPER_THRESHOLD
from spn.datasets.edits.documents import PAGE_SHAPE
from spn.datasets.edits.forgeries import KINDS
from spn.datasets.edits.operations import Operation, paper_operations
from spn.datasets.edits.originals import Folders, read_sources
from spn.datasets.edits.pairs import Pair, find_pairs, simulate_pairs, split_by_source
from spn.errors import InputError
from spn.evaluation.hashing import figures
from spn.evaluation.hashing.copies import (
    CROP_RESISTANT,
    Judge,
    crop_resistant_judge,
    measure_copies,
    signing_judge,
)
from spn.evaluation.hashing.methods import MethodSet, installed_methods
from spn.evaluation.metrics import Roc
from spn.evaluation.tables import csv_rows, show_table

log = logging.getLogger(__name__)

_CLASSES = ("similar", "tampered")
_SUMMARY = ("error", "best_error", "auc", "bytes", "hash_ms")
_PAPER_BASELINES = ("wavelet", "svd", "rpivd", "quaternion")
_SIMULATED_PAIRS = 40
_PICTURED_PAIRS = 3


def evaluate_hashing(
    *,
    run_dir: str,
    data_root: str | None = None,
    data: str | None = None,
    pairs: int | None = None,
    photos: Folders = None,
    kinds: Sequence[str] = KINDS,
    areas: Sequence[float] = (0.02, 0.15),
    methods: Sequence[str] | None = None,
    model: str = "mv_shps",
    default_model: str = "default",
    reframed_pairs: int = 12,
    pages: int = 6,
    calibration_share: float = 0.25,
    mild_sharpening: bool = False,
    seed: int = 0,
    smoke: bool = False,
) -> dict[str, dict[str, float]]:
    """Return each method's figures, and write scores, tables and plots into `run_dir`.

    `conf/task/hashing.yaml` explains the arguments.
    """
    rng = np.random.default_rng(seed)
    count = 2 if smoke else pairs
    if count is not None and count < 2:
        raise InputError("task.pairs must be at least 2")
    if data is None:
        count = count or _SIMULATED_PAIRS
        sources = read_sources(photos, count)
        found = simulate_pairs(sources, count, kinds, (areas[0], areas[-1]), rng)
    else:
        path = Path(data) if Path(data).exists() or not data_root else Path(data_root, data)
        found = find_pairs(path)
        found = [found[index] for index in sorted(rng.permutation(len(found))[:count])]
    calibration, test = split_by_source(found, calibration_share, rng)

    operations = paper_operations(mild_sharpening=mild_sharpening)
    originals = (pair.read()[0] for pair in calibration)
    chosen = MethodSet(
        installed_methods() if methods is None else methods, model, default_model, originals
    )
    log.info("Measuring %d pairs for thresholds and %d for testing", len(calibration), len(test))
    known = _measure(chosen, calibration, operations)
    distances = _measure(chosen, test, operations)

    results = {}
    sample = test[0].read()[0]
    for name, method in chosen.methods.items():
        threshold = method.threshold or equal_error_threshold(*_by_class(known[name]))
        size, seconds = chosen.cost(name, sample)
        results[name] = _figures(distances[name], threshold, list(operations))
        results[name] |= {
            "bytes": size,
            "hash_ms": 1000 * seconds,
            "pairs": len(test),
            "simulated": data is None,
        }
    if "mv_shps" in results:
        at_papers = _figures(distances["mv_shps"], PAPER_THRESHOLD, list(operations))
        results["mv_shps"]["error_at_paper_threshold"] = at_papers["error"]
        rivals = [results[name]["error"] for name in _PAPER_BASELINES if name in results]
        results["mv_shps"]["baselines_beaten"] = sum(
            results["mv_shps"]["error"] < e for e in rivals
        )

    folder = Path(run_dir)
    folder.mkdir(parents=True, exist_ok=True)
    _show(results, list(operations), f"{len(test)} {'simulated ' * (data is None)}pairs", folder)
    judges = _judges(chosen, results, default_model)
    if judges and (reframed_pairs or pages):
        sizes = (1, 1, (300, 400)) if smoke else (reframed_pairs, pages, PAGE_SHAPE)
        found_in_copies = measure_copies(judges, test[: sizes[0]], sizes[1], rng, folder, sizes[2])
    else:
        found_in_copies = {}
    _write_scores(folder / "scores.csv", test, distances, list(operations))
    thresholds = {name: result["threshold"] for name, result in results.items()}
    figures.plot_thresholds(distances, thresholds, list(operations), folder / "thresholds.png")
    figures.plot_roc(distances, folder / "roc.png")
    shown = [pair.read() for pair in test[:: -(-len(test) // _PICTURED_PAIRS)]]
    examples = [(chosen.picture(one), chosen.picture(other)) for one, other in shown]
    figures.plot_saliency(examples, chosen.mv_shps, folder / "saliency.png")
    for name, shares in found_in_copies.items():
        # The crop-resistant hash has no row of its own, so it is listed under its library's pHash.
        row, prefix = (name, "") if name in results else ("phash", f"{name}_")
        results[row] |= {prefix + kind: share for kind, share in shares.items()}
    return results


def _judges(
    chosen: MethodSet,
    results: Mapping[str, Mapping[str, float]],
    default_model: str,
) -> dict[str, Judge]:
    """The chosen methods that are tested on reframed copies."""
    models = {"default": default_model, "compact": "compact"}
    judges = {name: signing_judge(model) for name, model in models.items() if name in results}
    if method := chosen.methods.get("phash"):
        limit = results["phash"]["threshold"]
        judges["phash"] = Judge(
            lambda pixels: method.hash(chosen.picture(pixels)),
            lambda code, pixels: method.distance(code, chosen.picture(pixels)) <= limit,
        )
        judges[CROP_RESISTANT] = crop_resistant_judge()
    return judges


def _measure(
    chosen: MethodSet, pairs: Sequence[Pair], operations: Mapping[str, Operation]
) -> dict[str, np.ndarray]:
    """Return each method's (pairs, classes, operations) distances."""
    distances = {name: np.empty((len(pairs), 2, len(operations))) for name in chosen.methods}
    for number, pair in enumerate(pairs):
        photos = pair.read()
        original = chosen.picture(photos[0])
        codes = {name: method.hash(original) for name, method in chosen.methods.items()}
        for label, photo in enumerate(photos):
            for index, operation in enumerate(operations.values()):
                copy = chosen.picture(operation(photo))
                for name, method in chosen.methods.items():
                    distances[name][number, label, index] = method.distance(codes[name], copy)
    return distances


def _by_class(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return distances[:, 0].ravel(), distances[:, 1].ravel()


def _figures(distances: np.ndarray, threshold: float, operations: list[str]) -> dict[str, float]:
    similar, tampered = _by_class(distances)
    flagged = (distances > threshold).mean(axis=0)
    correct = np.stack([1 - flagged[0], flagged[1]])
    result = {
        "auc": Roc.of(tampered, similar).auc,
        "threshold": threshold,
        "error": 1 - correct.mean(),
        "false_alarms": flagged[0].mean(),
        "misses": 1 - flagged[1].mean(),
        "best_error": least_error(similar, tampered),
    }
    for (label, index), share in np.ndenumerate(correct):
        result[f"{_CLASSES[label]}_{operations[index]}"] = share
    return {name: float(value) for name, value in result.items()}


def _show(
    results: Mapping[str, Mapping[str, float]], operations: list[str], title: str, folder: Path
) -> None:
    decisions = [
        [name, *(" / ".join(f"{result[f'{c}_{op}']:.1%}" for c in _CLASSES) for op in operations)]
        for name, result in results.items()
    ]
    heading = f"Correct decisions on similar / tampered copies, {title}"
    show_table(heading, ["method", *operations], decisions, folder / "decisions.csv")
    summary = [[name, *(result[key] for key in _SUMMARY)] for name, result in results.items()]
    show_table(f"Tamper hashing, {title}", ["method", *_SUMMARY], summary, folder / "summary.csv")


def _write_scores(
    path: Path, pairs: Sequence[Pair], distances: Mapping[str, np.ndarray], operations: list[str]
) -> None:
    with csv_rows(path, ["pair", "class", "operation", *distances]) as write:
        for number, label, index in np.ndindex(len(pairs), 2, len(operations)):
            scores = (values[number, label, index] for values in distances.values())
            write([pairs[number].name, _CLASSES[label], operations[index], *scores])
