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


@pytest.fixture(scope="session")
def photos():
    """Real photos at CASIA's size. No shipped hash model was trained on them."""
    import cv2

    from spn.datasets.simulator.scenes import bundled_scenes

    return [cv2.resize(p, (384, 256), interpolation=cv2.INTER_AREA) for p in bundled_scenes()]


@pytest.fixture(scope="session")
def photo(photos):
    return photos[2]


@pytest.fixture(scope="session")
def spliced(photos):
    """`photo` with a piece of another in rows 150 to 200 and columns 40 to 100."""
    edited = photos[2].copy()
    edited[150:200, 40:100] = photos[0][40:90, 140:200]
    return edited


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Eight small photos in `copies/`, of which the odd ones differ from `a.sig`."""
    from PIL import Image
    from threadpoolctl import threadpool_limits

    import spn
    from spn.datasets.simulator.scenes import bundled_scenes

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPN_KEY", raising=False)
    Path("copies").mkdir()
    photo = bundled_scenes()[2][::2, ::2]
    spn.sign(photo).save("a.sig")
    for number in range(8):
        copy = photo.copy()
        copy[40:120, 40:120] >>= 3 * (number % 2)
        Image.fromarray(copy).save(f"copies/{number}.jpg", quality=85 + number)
    # The last digits of a distance depend on the threads, and rows are compared across processes.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    with threadpool_limits(1, "blas"):
        yield sorted(Path("copies").iterdir())
