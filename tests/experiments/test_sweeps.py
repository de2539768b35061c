import os
import subprocess
import sys
from pathlib import Path

import pytest
from joblib.externals.loky import get_reusable_executor

from spn.networks.weights import Weights

TRAIN = Path(__file__).parents[2] / "train.py"


def spy(name, **arguments):
    extra = [
        f"+loss.{key}='{v}'" if isinstance(v, Path) else f"+loss.{key}={v}"
        for key, v in arguments.items()
    ]
    return "loss=correlation", f"loss._target_=spies.{name}", *extra


def test_failing_jobs_hide_neither_each_other_nor_the_rest(run, small, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("train", "sweep", "-m", *small, "focus=absent,simulated_1", "data.align=0,1")
    assert "3 of 4 jobs failed" in capsys.readouterr().err
    first, _, crashed, good = (tmp_path / "sweep/sweep.csv").read_text().splitlines()[1:]
    assert "focus=absent data.align=0" in first
    assert "no camera absent" in first
    assert "failed: ZeroDivisionError" in crashed
    assert "spn_cnn val/separation" in good
    assert Weights.load(tmp_path / "sweep/3").camera == "simulated_1"


def test_a_killed_run_resumes_under_submitit_and_ends_like_an_unbroken_one(run, small, tmp_path):
    recipe = *small, "trainer.max_epochs=3", "model/module=muon"
    unbroken = run("train", "unbroken", *recipe)
    killed = subprocess.run(
        [
            sys.executable,
            TRAIN,
            *recipe,
            *spy("dying", step=3),
            "hydra.run.dir=sweep/0",
            "cache_dir=cache",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
    )
    assert killed.returncode == 9

    resumed = (
        run("train", "sweep", "-m", *recipe, "resume=auto", "hydra/launcher=submitit_local") / "0"
    )
    assert "Restor" in (resumed / "train.log").read_text()
    assert Weights.load(resumed).digest == Weights.load(unbroken).digest
    assert resumed.metrics == unbroken.metrics
    assert resumed.rows("metrics.csv") == unbroken.rows("metrics.csv")
    assert [row["step"] for row in resumed.rows("metrics.csv")] == ["2", "4", "6"]
    with pytest.raises(SystemExit):
        run("train", "other", *recipe, "split_seed=1", f"resume='{unbroken}'")


def test_two_processes_share_the_patches_alone_and_inside_a_joblib_sweep(run, small, tmp_path):
    recipe = *small, "trainer=ddp", "trainer.accelerator=cpu", "trainer.max_epochs=2"
    alone = run("train", "alone", *recipe, *spy("recording", folder=tmp_path / "alone"))
    patches = [(alone / f"patches-{rank}.txt").read_text().split() for rank in (0, 1)]
    # Two epochs of two steps, each with half a batch of 4.
    assert [len(seen) for seen in patches] == [8, 8]
    assert len({*patches[0], *patches[1]}) == 16

    launcher = "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    sweep = run("train", "sweep", "-m", *recipe, *launcher, f"resume='{alone}-interrupted'")
    get_reusable_executor().shutdown()
    assert len(sweep.rows("sweep.csv")) == 1
    assert Weights.load(sweep / "0").training["steps"] == 4
    assert Weights.load(sweep / "0").digest == Weights.load(alone).digest
