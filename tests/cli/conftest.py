from pathlib import Path

import pytest
from PIL import Image
from threadpoolctl import threadpool_limits

import spn
from spn.datasets.simulator.scenes import bundled_scenes


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Eight small photos in `copies/`, of which the odd ones differ from `a.sig`."""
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
