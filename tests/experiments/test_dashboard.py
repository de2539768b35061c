"""Every run here is offline; the tests read what wandb would send later."""

import pytest
import wandb

from spn.datasets.simulated import simulated_study


@pytest.fixture
def runs(monkeypatch, tmp_path):
    """The arguments of each `wandb.init`."""
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    calls, init = [], wandb.init

    def offline_only(**arguments):
        assert arguments["mode"] == "offline"
        calls.append(arguments)
        return init(**arguments)

    monkeypatch.setattr(wandb, "init", offline_only)
    yield calls
    wandb.teardown()


def logged(folder, kind):
    (run,) = folder.glob("wandb/offline-run-*")
    return {file.name.rsplit("_", 2)[0] for file in run.glob(f"files/media/*/{kind}/*")}


def test_each_job_is_a_run_of_its_sweep(run, small, runs):
    sweep = run("train", "night", "-m", *small, "seed=0,1", "logger=wandb")
    assert [(call["group"], call["config"]["seed"]) for call in runs] == [
        ("night", 0),
        ("night", 1),
    ]
    for job in "01":
        assert logged(sweep / job, "figures") == {"residuals", "training"}
        (journal,) = (sweep / job).glob("wandb/offline-run-*/*.wandb")
        assert not (journal.parent / "files/requirements.txt").exists()
        assert b"val/wavelet_separation" in journal.read_bytes()
    assert wandb.run is None


def test_own_photos_are_logged_only_on_request_and_no_login_is_asked_for(
    run, runs, tmp_path, write_device, monkeypatch
):
    monkeypatch.setattr(wandb, "login", lambda prompt, verify: prompt and pytest.fail("asked"))
    write_device(tmp_path / "mine", simulated_study((192, 192), 4, 6, 1).device)
    own = "camera=folder", f"camera.path='{tmp_path}/mine'", "task.extractors=[wavelet]"
    common = "task=localization", "logger=wandb", *own
    private = run("evaluate", "private", *common, "logger.offline=false")
    assert logged(private, "figures") == {"roc"}
    assert logged(private, "tables") == {"localization"}
    assert logged(run("evaluate", "shown", *common, "logger.photos=true"), "figures") == {
        "roc",
        "maps",
    }
