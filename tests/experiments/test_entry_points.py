from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from PIL import Image

import spn
from spn.datasets.devices import public_dataset
from spn.datasets.simulated import simulated_study
from spn.errors import MissingDataError
from spn.experiments import CONFIG_DIR
from spn.forensics.extractors import MODELS, load_extractor
from spn.forensics.policy import POLICY
from spn.networks.weights import Weights
from spn.storage import unpack

PUBLIC_CAMERAS = sorted(path.stem for path in Path(CONFIG_DIR, "camera").glob("*_D*.yaml"))


def config(name, *overrides):
    with initialize_config_dir(CONFIG_DIR, version_base="1.3"):
        return compose(name, list(overrides))


def test_the_papers_seventeen_cameras_are_there():
    assert len(PUBLIC_CAMERAS) == 17


@pytest.mark.parametrize("camera", PUBLIC_CAMERAS)
def test_missing_data_says_what_goes_where(camera, tmp_path):
    chosen = config("evaluate", f"camera={camera}", f"data_root='{tmp_path}'").camera
    with pytest.raises(MissingDataError) as error:
        public_dataset(chosen.data_root, chosen.dataset, chosen.device, chosen.peers)
    assert str(tmp_path / chosen.dataset / chosen.device) in str(error.value)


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


def test_the_paper_starts_from_scratch_with_its_own_loss_and_padding():
    paper = config("train", "experiment=paper")
    assert (paper.pretrained, paper.model.network.mirror) == (None, False)
    assert paper.loss._target_ == "torch.nn.MSELoss"


def test_the_default_run_never_exports_worse_than_the_shipped_start(run):
    shipped = Weights.load(MODELS / "spn_cnn.safetensors")
    ruinous = "debug=smoke", "adaptation_rate=100", "data.validation_photos=2"
    folder = run("train", "run", *ruinous)
    weights, figures = Weights.load(folder), folder.metrics["spn_cnn"]
    assert (weights.camera, figures["step"]) == ("simulated_0", 0)
    assert figures["val/right"] > figures["val/wavelet_right"]
    assert all(np.array_equal(v, weights.parameters[k]) for k, v in shipped.parameters.items())


def test_a_camera_without_flat_fields_counts_as_ordinary(tmp_path, run, write_device):
    first, second = simulated_study((128, 128), 4, 12, 2).devices
    write_device(tmp_path / "all/with", first)
    write_device(tmp_path / "all/without", replace(second, flat={}))
    folder = run("evaluate", "run", "camera=collection", f"camera.path='{tmp_path}/all'")
    rows = [(row["enrolment"], row["camera"]) for row in folder.rows("median_correlation.csv")]
    assert rows == [("flat", "with"), ("ordinary", "with"), ("ordinary", "without")]
    assert folder.metrics["universal"]["auc"] > 0.7


def test_a_teacher_is_learned_from_in_few_steps(run, small):
    steps = "trainer.limit_train_batches=null", "trainer.max_epochs=12"
    faster = "model.module.optimizer.lr=0.02", "trainer.check_val_every_n_epoch=12"
    folder = run("train", "run", "experiment=distil", *small, *steps, *faster)
    assert float(folder.rows("metrics.csv")[-1]["train/loss"]) < 0.7  # Chance is 1.
    assert (folder / "training.png").exists()


def test_weights_for_one_camera_keep_the_wavelet_fingerprint(
    tmp_path, run, small, study, write_device
):
    write_device(tmp_path / "mine", study.device)
    folder = run("train", "run", *small, "camera=folder", f"camera.path='{tmp_path}/mine'")
    flats = study.device.flat.values()
    camera = spn.enroll(flats, extractor=folder / "weights.safetensors")
    assert np.array_equal(camera.fingerprint, spn.enroll(flats, extractor="wavelet").fingerprint)
    assert camera.extractor.calibration.source == "a simulated camera"


def test_planted_noise_teaches_and_serves_as_a_start(run, small):
    planted = (
        "data=planted",
        "simulation.captures=80",
        "trainer.limit_train_batches=null",
        "data.validation_photos=3",
    )
    universal = run(
        "train",
        "universal",
        "experiment=teacher",
        "debug=smoke",
        "model.network.width=8",
        *planted,
    )
    assert universal.metrics["universal"]["val/separation"] > 1.5

    pretrained = run("train", "pretrained", *small, "data=planted")
    frozen = "model.module.optimizer.lr=0"
    tuned = run("train", "tuned", *small, frozen, f"pretrained='{pretrained}'", "seed=1")
    before, after = Weights.load(pretrained), Weights.load(tuned)
    assert (before.camera, after.camera) == (None, "simulated_0")
    assert np.array_equal(before.parameters["first.weight"], after.parameters["first.weight"])
    with pytest.raises(SystemExit):
        run("train", "mismatch", *small, "pretrained=universal")


def test_same_model_cameras_give_no_false_match_where_the_right_one_matches(run):
    sizes = "task.tile=64", "task.side=416", "simulation.natural=8", "simulation.flat=4"
    results = run("evaluate", "run", "task=calibration", *sizes)
    for method in ("wavelet", "universal"):
        calibration, alarms = load_extractor(method).calibration, defaultdict(list)
        for row in results.rows("scores.csv"):
            if row["method"] == method:
                pixels = {"tile": 64, "window": 416}[row["part"]] ** 2
                alarm = calibration.false_alarm(float(row["score"]), pixels)
                alarms[row["part"], row["camera"] == row["source"]].append(alarm)
        # Whole windows are large enough to match, so no false match among them means something.
        assert np.median(alarms["window", True]) <= POLICY.match_rate
        assert min(alarms["window", False]) > POLICY.trace_rate
        # Tiles are too small to match, but numerous enough to test the stated rates.
        wrong = np.array(alarms["tile", False])
        assert len(wrong) > 1500
        assert all(np.mean(wrong <= rate) <= rate for rate in (0.1, 0.01))
        assert results.metrics[method]["false_matches"] == 0
        assert results.metrics[method]["wrong_deviation"] == pytest.approx(1, abs=0.1)


def test_the_default_localizer_beats_the_papers_method(run):
    small = (
        "simulation.natural=8",
        "simulation.flat=6",
        "simulation.cameras=2",
        "task.extractors=[universal]",
    )
    folder = run("evaluate", "run", "task=localization", *small)
    figures = folder.metrics
    assert figures["universal_default"]["auc"] > figures["universal"]["auc"] > 0.6
    assert (folder / "maps.png").exists()


def test_the_realistic_tampering_layout_is_read_and_a_wrong_mask_reported(
    tmp_path, run, study, write_device
):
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
    figures = run("evaluate", "run", *chosen).metrics["wavelet_default"]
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
