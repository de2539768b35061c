"""Batches on a real Dask cluster of two processes, on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import spn
from spn.batch import BatchRun, IdentifyJob, VerifyJob

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        local_directory=str(tmp_path_factory.mktemp("dask")),
        env={"SPN_KEY": "the workers' key"},
    ) as cluster:
        yield cluster


@pytest.fixture
def keyed(copies, run_spn):
    Path("key").write_text("a key in a shared file")
    run_spn("sign", copies[0], "-o", "keyed.sig", "--key-file", "key")


def by_file(rows):
    return sorted(rows, key=lambda row: row["file"])


def test_a_worker_killed_midway_loses_no_row(cluster, keyed, tmp_path, monkeypatch):
    death = tmp_path / "death"

    class Fatal(VerifyJob):
        def analyse(self, request, progress):
            if request.file.name == "4.jpg" and not death.exists():
                death.touch()
                os.kill(os.getpid(), 9)
            return super().analyse(request, progress)

    monkeypatch.setattr("spn.batch.workers.IN_FLIGHT", 3)
    Path("copies/empty.jpg").touch()
    options = {"scheduler": cluster.scheduler_address, "results": "r.jsonl", "report": "r.html"}
    rows = BatchRun(Fatal("keyed.sig", key_file="key"), "copies", output="maps", **options).run()
    here = BatchRun(VerifyJob("keyed.sig", key_file="key"), "copies", output="maps", force=True)
    assert death.exists()
    assert len(list(Path("maps").iterdir())) == Path("r.html").read_text().count("<img") == 8
    assert by_file(rows) == here.run()
    assert len(Path("r.jsonl").read_text().splitlines()) == 9


def test_identify_gives_the_same_rows_as_here(cluster, copies, study, run_spn):
    spn.enroll(study.device.flat.values(), extractor="wavelet").save("mine.spn")
    Image.fromarray(study.device.natural["nat/000"]).save("a.png", compress_level=1)
    address = cluster.scheduler_address
    status, out, _ = run_spn("identify", "a.png", "--camera", ".", "--scheduler", address, "--json")
    (here,) = BatchRun(IdentifyJob("mine.spn"), "a.png").run()
    assert (status, here["camera"]) == (0, "mine")
    assert json.loads(out)["candidates"][0]["pce"] == pytest.approx(here["candidates"][0]["pce"])


def test_a_worker_with_other_settings_is_refused(cluster, copies):
    with pytest.raises(spn.InputError, match="secret key"):
        BatchRun(VerifyJob("a.sig"), "copies", scheduler=cluster.scheduler_address).run()


def test_the_key_is_not_in_what_is_sent(keyed):
    job = VerifyJob("keyed.sig", key_file="key")
    job.load()
    assert b"a key in" not in distributed.protocol.pickle.dumps([job.portable(), job.identity()])


def test_an_absent_scheduler_is_one_clear_error(copies, run_spn):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        status, _, err = run_spn("verify", "copies", "--signature", "a.sig", "--scheduler", address)
    assert status == 2
    assert "no Dask scheduler" in err


def test_a_lost_scheduler_is_one_clear_error(copies):
    """It has no workers, so the batch is still waiting when it is killed."""
    code = (
        "import distributed, time; ours = distributed.LocalCluster("
        "host='127.0.0.1', n_workers=0, dashboard_address='127.0.0.1:0', local_directory='dask');"
        "print(ours.scheduler_address, flush=True)\n"
        "while len(ours.scheduler.tasks) < 8: time.sleep(0.02)\n"
        "import os; os._exit(9)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as ours:
        words = ["copies", "--signature", "a.sig", "--scheduler", ours.stdout.readline().strip()]
        run = subprocess.run(
            [sys.executable, "-m", "spn", "verify", *words],
            capture_output=True,
            text=True,
            env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.5s"},
        )
        ours.kill()
    _, *errors = run.stderr.splitlines()
    assert (run.returncode, len(errors)) == (2, 1), run.stderr
    assert "was lost" in errors[0]
