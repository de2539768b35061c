import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from PIL import Image

import spn
from spn.datasets.simulated import simulated_study
from spn.experiments import CONFIG_DIR
from spn.experiments.task import run_task
from spn.forensics.extractors import MODELS
from spn.networks.weights import Weights
from spn.storage import unpack

SMALL = ("debug=smoke", "model.network.depth=4", "model.network.width=8")
PUBLIC_CAMERAS = sorted(path.stem for path in Path(CONFIG_DIR, "camera").glob("*_D*.yaml"))


def config(name, *overrides):
    with initialize_config_dir(CONFIG_DIR, version_base="1.3"):
        return compose(name, list(overrides))


@pytest.fixture
def run(tmp_path):
    def run(name, folder, *overrides):
        (folder := tmp_path / folder).mkdir(parents=True)
        run_task(config(name, f"run_dir='{folder}'", f"cache_dir='{tmp_path}/cache'", *overrides))
        return folder

    return run


def write_device(folder, device):
    for name, pixels in {**device.flat, **device.natural}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{name}.png")


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_the_papers_seventeen_cameras_are_there():
    assert len(PUBLIC_CAMERAS) == 17


@pytest.mark.parametrize("camera", PUBLIC_CAMERAS)
def test_missing_data_says_what_goes_where(camera, tmp_path, capsys):
    chosen = config(
        "evaluate", f"camera={camera}", f"data_root='{tmp_path}'", f"run_dir='{tmp_path}'"
    )
    with pytest.raises(SystemExit, match="2"):
        run_task(chosen)
    assert str(tmp_path / chosen.camera.dataset / chosen.camera.device) in capsys.readouterr().err


def test_the_paper_schedule():
    paper = config("train", "experiment=paper")
    module = instantiate(paper.model.module)(instantiate(paper.model.network)())
    optimizer, scheduler = module.configure_optimizers().values()
    rates = []
    for _ in range(paper.trainer.max_epochs):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    assert rates == pytest.approx([1e-3] * 30 + [2e-4] * 30 + [4e-5] * 30 + [8e-6] * 10)
    assert (paper.data.batch_size, paper.data.patch, paper.data.patches_per_photo) == (
        128,
        40,
        1000,
    )


def test_a_sweep_on_the_vision_layout_gives_every_network_against_every_camera(tmp_path, run):
    names = ["D01_Samsung_GalaxyS3Mini", "D26_Samsung_GalaxyS3Mini"]
    for name, device in zip(names, simulated_study((128, 160), 4, 8, 2).devices, strict=True):
        write_device(tmp_path / "vision" / name / "images", device)
    root = f"data_root='{tmp_path}'"
    script = Path(__file__).parents[2] / "train.py"
    sweep = ["-m", "camera=vision_D01,vision_D26", "hydra.sweep.dir=sweep", "cache_dir=cache", root]
    subprocess.run([sys.executable, script, *sweep, *SMALL], cwd=tmp_path, check=True)

    folder = run(
        "evaluate", "table", "camera=vision_D01", root, f"weights='{tmp_path}/sweep'", "debug=smoke"
    )
    figures = metrics(folder)
    assert {"wavelet", "universal", "spn_cnn", *(f"spn_cnn:{name}" for name in names)} <= set(
        figures
    )
    assert figures["universal"]["auc"] > 0.7
    assert (folder / "roc.png").exists()

    roles = json.loads((tmp_path / "sweep/0/split.json").read_text())
    rows = list(csv.DictReader((folder / "scores.csv").read_text().splitlines()))
    assert all(row["photo"] in roles[row["source"]]["test"] for row in rows)
    chosen = [
        r for r in rows if (r["method"], r["enrolment"], r["size"]) == ("wavelet", "flat", "100")
    ]
    right = [float(row["correlation"]) for row in chosen if row["camera"] == row["source"]]
    assert np.median(right) == pytest.approx(figures["wavelet"]["median_correlation"], abs=1e-6)


def test_a_resumed_run_ends_like_an_unbroken_one(run):
    unbroken = run("train", "unbroken", *SMALL, "trainer.max_epochs=3")
    first = run("train", "first", *SMALL, "trainer.max_epochs=2")
    resumed = run("train", "resumed", *SMALL, "trainer.max_epochs=3", f"resume='{first}'")
    assert Weights.load(resumed).training["steps"] == 6
    assert Weights.load(resumed).digest == Weights.load(unbroken).digest
    losses = [
        list(csv.DictReader((f / "metrics.csv").read_text().splitlines()))[-1]
        for f in (unbroken, resumed)
    ]
    assert losses[0]["train/loss"] == losses[1]["train/loss"] != ""
    with pytest.raises(SystemExit):
        run("train", "other", *SMALL, "split_seed=1", f"resume='{first}'")


def test_weights_for_one_camera_keep_the_wavelet_fingerprint(tmp_path, run, study):
    write_device(tmp_path / "mine", study.device)
    folder = run(
        "train", "run", *SMALL, "camera=folder", f"camera.path='{tmp_path}/mine'", "logger=wandb"
    )
    flats = study.device.flat.values()
    camera = spn.enroll(flats, extractor=folder / "weights.safetensors")
    assert np.array_equal(camera.fingerprint, spn.enroll(flats, extractor="wavelet").fingerprint)
    assert camera.extractor.calibration.source == "a simulated camera"
    assert list(folder.glob("wandb/offline-run-*"))


def test_planted_noise_teaches_and_serves_as_a_start(run):
    planted = (
        "data=planted",
        "simulation.captures=100",
        "trainer.limit_train_batches=null",
        "data.validation_photos=3",
    )
    universal = run(
        "train",
        "universal",
        "experiment=universal",
        "debug=smoke",
        "model.network.width=8",
        *planted,
    )
    assert metrics(universal)["universal"]["val/separation"] > 1.5

    pretrained = run("train", "pretrained", *SMALL, "data=planted")
    frozen = "model.module.optimizer.lr=0"
    tuned = run("train", "tuned", *SMALL, frozen, f"pretrained='{pretrained}'", "seed=1")
    before, after = Weights.load(pretrained), Weights.load(tuned)
    assert (before.camera, after.camera) == (None, "simulated_0")
    assert np.array_equal(before.parameters["first.weight"], after.parameters["first.weight"])
    with pytest.raises(SystemExit):
        run("train", "mismatch", *SMALL, "pretrained=universal")


def test_same_model_cameras_give_no_false_match(run):
    figures = metrics(
        run(
            "evaluate",
            "run",
            "task=calibration",
            "task.tile=64",
            "simulation.natural=8",
            "simulation.flat=4",
        )
    )
    for method in ("wavelet", "universal"):
        assert figures[method]["comparisons"] > 1500
        assert figures[method]["false_matches"] == 0
        assert figures[method]["wrong_deviation"] == pytest.approx(1, abs=0.1)


def test_the_default_localizer_beats_the_papers_method(run):
    small = (
        "simulation.natural=8",
        "simulation.flat=6",
        "simulation.cameras=2",
        "task.extractors=[universal]",
    )
    folder = run("evaluate", "run", "task=localization", *small)
    figures = metrics(folder)
    assert figures["universal_default"]["auc"] > figures["universal"]["auc"] > 0.6
    assert (folder / "maps.png").exists()


def test_the_realistic_tampering_layout_is_read_and_a_wrong_mask_reported(tmp_path, run, study):
    write_device(tmp_path / "raise/Nikon_D7000", study.device)
    root, crop = tmp_path / "rtd/data-images/Nikon_D7000", np.s_[32:352, 48:464]
    pristine, donor = (device.natural["nat/000"][crop] for device in study.devices[:2])
    mask = np.zeros(pristine.shape[:2], np.uint8)
    mask[100:260, 100:300] = 128
    for name, pixels in {
        "pristine/a.TIF": pristine,
        "tampered-realistic/a.TIF": np.where(mask[..., None], donor, pristine),
        "tampered-realistic/b.TIF": pristine,
        "ground-truth/a.PNG": mask,
        "ground-truth/b.PNG": mask[::2, ::2],
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / name)
    chosen = (
        "task=localization",
        "camera=raise_D7000",
        f"data_root='{tmp_path}'",
        "task.extractors=[wavelet]",
    )
    figures = metrics(run("evaluate", "run", *chosen))["wavelet_default"]
    assert (figures["forgeries"], figures["untouched"]) == (1, 1)
    assert figures["auc"] > 0.8
    assert (
        "is 208 x 160, but its photo is 416 x 320"
        in figures["skipped"][str(root / "tampered-realistic/b.TIF")]
    )


def test_the_localizer_can_be_retrained(run):
    parameters, _ = unpack(
        run("train", "run", "experiment=localizer", "debug=smoke") / "localizer.safetensors",
        "localizer",
        1,
    )
    shipped, _ = unpack(MODELS / "localizer.safetensors", "localizer", 1)
    assert {k: v.shape for k, v in parameters.items()} == {k: v.shape for k, v in shipped.items()}
    assert all(np.isfinite(value).all() for value in parameters.values())
