"""The distillation task: train a student in stages of growing size, and export it."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spn.datasets.splits import RECORD, record_splits
from spn.errors import FormatError
from spn.networks.base import best_device, has_fast_bfloat16
from spn.networks.precision import exact_float32
from spn.networks.weights import FILE_NAME
from spn.storage import write_atomically
from spn.training.distillation.lessons import TeacherData
from spn.training.distillation.soap import Soap
from spn.training.distillation.student import Student
from spn.training.extractor.export import export
from spn.training.extractor.losses import damped_mse
from spn.training.extractor.module import validate
from spn.training.extractor.run import CHECKPOINT

WARM_UP_STEPS = 60
CHECKPOINT_STEPS = 250
STATISTICS_PATCHES = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    """Training steps at one size of network and patch. The rate goes linearly between `rates`."""

    depth: int
    width: int
    patch: int
    steps: int
    rates: Sequence[float]

    def rate(self, step: int) -> float:
        first, last = self.rates
        return (first + (last - first) * step / self.steps) * min((step + 1) / WARM_UP_STEPS, 1)


def distil(
    *,
    run_dir: str,
    seed: int,
    smoke: bool,
    data: TeacherData,
    stages: Sequence[dict[str, Any]],
    weight_decay: float,
    resume: str | None,
    calibration_side: int,
    calibration_photos: int,
) -> dict[str, dict[str, float]]:
    """Train, and write `weights.safetensors`, `split.json` and `last.ckpt` into `run_dir`."""
    folder, device = Path(run_dir), best_device()
    plan = [Stage(**stage) for stage in stages]
    if smoke:
        plan = [replace(stage, steps=2) for stage in plan]
    saved = _saved_state(resume, folder)
    (folder / RECORD).write_text(record_splits(data.splits), encoding="utf-8")

    student = None
    for number, stage in list(enumerate(plan))[saved.get("stage", 0) :]:
        torch.manual_seed(seed + number)
        size = stage.depth, stage.width
        student = student.grown(*size) if student else Student(*size).to(device)
        optimizer = Soap(student.parameters(), 0, weight_decay)
        if saved:
            student.load_state_dict(saved["student"])
            optimizer.load_state_dict(saved["optimizer"])
        _train_stage(student, optimizer, data, stage, number, saved.get("step", 0), folder)
        saved = {}
    assert student

    sample = data.draw(STATISTICS_PATCHES, plan[-1].patch, np.random.default_rng(seed))
    with exact_float32:
        network = student.as_dncnn(sample.pixels.to(device))
    steps = sum(stage.steps for stage in plan)
    figures = validate(network, data) | {"step": steps}
    training = {"figures": figures, "steps": steps, "photos": sorted(data.seen()), "method": None}
    weights = export(network, data, training, side=calibration_side, photos=calibration_photos)
    weights.save(folder / FILE_NAME, force=True)
    return {"spn_cnn": figures}


def _train_stage(
    student: Student,
    optimizer: Soap,
    data: TeacherData,
    stage: Stage,
    number: int,
    start: int,
    folder: Path,
) -> None:
    device, losses = student.first.device, []
    reduced = has_fast_bfloat16(device)
    for step in range(start, stage.steps):
        # Seeded by the stage and step, so that a resumed run draws the same patches.
        rng = np.random.default_rng([data.seed, number, step])
        pixels, target = (part.to(device) for part in data.draw(data.batch_size, stage.patch, rng))
        with exact_float32, torch.autocast(device.type, torch.bfloat16, enabled=reduced):
            output = student(pixels)
        optimizer.zero_grad()
        (loss := damped_mse(output, target)).backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = stage.rate(step)
        optimizer.step()
        losses.append(loss.detach())
        if (done := step + 1) % CHECKPOINT_STEPS == 0 or done == stage.steps:
            log.info("Stage %d, step %d: loss %.4f", number, done, torch.stack(losses).mean())
            losses.clear()
            state = {"student": student.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"stage": number, "step": done}, buffer := io.BytesIO())
            write_atomically(folder / CHECKPOINT, buffer.getvalue(), force=True)


def _saved_state(resume: str | None, folder: Path) -> dict[str, Any]:
    checkpoint = Path(folder if resume in (None, "auto") else str(resume), CHECKPOINT)
    if resume is None or (resume == "auto" and not checkpoint.exists()):
        return {}
    state = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint.is_file() else {}
    if "student" not in state:
        raise FormatError(f"{checkpoint.parent} is not the run folder of a distillation")
    return state
