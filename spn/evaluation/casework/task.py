"""`task=casework`: enrolling each device, and running its trials."""

import json
import logging
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import spn
from spn.datasets.devices import Study
from spn.datasets.tree import references_and_probes
from spn.errors import InputError, MissingDataError
from spn.evaluation.casework.rates import summarise, write_results
from spn.evaluation.casework.trials import DEFAULT, Counts, Examination, Subject, Trial, file_stem
from spn.evaluation.tables import csv_rows
from spn.media.images import describe

log = logging.getLogger(__name__)


def evaluate_casework(
    *,
    run_dir: str,
    seed: int,
    study: Study,
    split_seed: int,
    limit_photos: int | None,
    cameras: str | None,
    source: str | None,
    probes: dict[str, int | None],
) -> dict[str, dict[str, Any]]:
    """Return each method's rates. A device that cannot be enrolled is named under `left_out`."""
    folder, counts = Path(run_dir), Counts(**probes)
    if not all(count is None or (isinstance(count, int) and count >= 0) for count in counts):
        raise InputError("each of task.probes must be null, or a whole number from 0")
    subjects = [
        Subject(d.name, d.family, *references_and_probes(d, split_seed, limit_photos))
        for d in study.devices
    ]
    trials: list[Trial] = []
    left_out = {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        csv_rows(folder / "trials.csv", Trial._fields) as write,
    ):
        for number, subject in enumerate(subjects):
            try:
                camera = _camera(subject, Path(str(cameras or scratch)).expanduser())
            except InputError as error:
                log.warning("%s is left out: %s", subject.name, error)
                left_out[subject.name] = str(error)
                continue
            relatives = [s for s in subjects if s.family == subject.family and s is not subject]
            examination = Examination(camera, subject, relatives, counts, Path(scratch))
            for trial in examination.trials(np.random.default_rng((seed, number))):
                write(trial)
                trials.append(trial)
            log.info("%s: %s", subject.name, _tally(trials, subject.name))
    if not trials:
        raise MissingDataError("no trial could be run; see task.probes and any warnings above")

    simulated, tested = study.device.simulated, len(subjects) - len(left_out)
    source = str(source or f"{tested} device{'s' * (tested != 1)}") + " (simulated)" * simulated
    summaries = {
        method: summarise([trial for trial in trials if trial.method == method])
        | {"simulated": simulated, "left_out": left_out}
        for method in dict.fromkeys(trial.method for trial in trials)
    }
    write_results(summaries, source, folder)
    error_rates = {"source": source, "rates": summaries[DEFAULT]["rates"]}
    (folder / "error_rates.json").write_text(json.dumps(error_rates, indent=1), "utf-8")
    return summaries


def _camera(subject: Subject, folder: Path) -> spn.Camera:
    """Enroll a device unless its file exists, and load that file, as an examiner would."""
    path = folder / f"{file_stem(subject.name)}.spn"
    if not path.exists():
        with warnings.catch_warnings(action="ignore", category=spn.EnrolmentWarning):
            spn.enroll(list(subject.references.values()), name=subject.name).save(path)
    camera = spn.Camera.load(path)
    if not set(camera.references) <= {describe(photo)[0] for photo in subject.references.values()}:
        raise MissingDataError(f"{path} was enrolled from other photos than {subject.name}'s")
    return camera


def _tally(trials: list[Trial], camera: str) -> str:
    own = Counter((t.kind, t.verdict) for t in trials if (t.method, t.camera) == (DEFAULT, camera))
    return ", ".join(f"{kind} {verdict} {count}" for (kind, verdict), count in own.items())
