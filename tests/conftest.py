import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

if "PYTEST_XDIST_WORKER" in os.environ:  # The workers already fill the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SPN_DATA"):
        pytest.skip("set SPN_DATA to run the tests on real photos")
    return Path(os.environ["SPN_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def study():
    """Three simulated cameras of one model."""
    from spn.datasets.simulated import simulated_study

    return simulated_study(shape=(384, 512), flat=8, natural=6)


@pytest.fixture(scope="session", params=["wavelet", "universal"])
def cameras(request, study):
    """The first two cameras of the study, enrolled with each shipped extractor."""
    import spn

    return [
        spn.enroll(device.flat.values(), name=device.name, extractor=request.param)
        for device in study.devices[:2]
    ]


@pytest.fixture
def run_spn(monkeypatch, capsys):
    """Run the `spn` command in this process; gives (status, stdout, stderr)."""
    from spn.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["spn", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
