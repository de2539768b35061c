import csv
import importlib
import json
import logging
from pathlib import Path

import pytest
from hydra.core.hydra_config import HydraConfig
from PIL import Image


class Results(type(Path())):
    """A run folder."""

    @property
    def metrics(self):
        return json.loads((self / "metrics.json").read_text())

    def rows(self, name):
        return list(csv.DictReader((self / name).read_text().splitlines()))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `train` or `evaluate` in this process, as the command line would."""
    root = logging.getLogger()
    monkeypatch.setattr(root, "handlers", [])
    monkeypatch.setattr(root, "level", root.level)
    monkeypatch.syspath_prepend(Path(__file__).parent)

    def run(name, folder, *arguments):
        places = [f"hydra.{mode}.dir='{tmp_path / folder}'" for mode in ("run", "sweep")]
        command = [name, *arguments, *places, f"cache_dir='{tmp_path}/cache'"]
        monkeypatch.setattr("sys.argv", command)
        importlib.import_module(f"spn.experiments.{name}").main()
        return Results(tmp_path / folder)

    yield run
    HydraConfig.instance().cfg = None


@pytest.fixture(scope="session")
def small():
    return "debug=smoke", "model.network.depth=4", "model.network.width=8"


@pytest.fixture(scope="session")
def write_device():
    def write(folder, device):
        for name, pixels in {**device.flat, **device.natural}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=0)

    return write
