import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from spn.datasets.simulated import simulated_study
from spn.errors import FormatError
from spn.forensics.extractors import load_extractor
from spn.networks import weights
from spn.networks.weights import Weights

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_trains_and_gets_all_three_evaluations(run, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    for device in simulated_study((192, 192), 6, 12, 2).devices:
        for name, pixels in {**device.flat, **device.natural}.items():
            Image.fromarray(pixels).save(tmp_path / f"{device.name}-{name.replace('/', '-')}.png")
    mine = f"--config-dir={EXAMPLES / 'conf'}", "debug=smoke"
    photos = "camera=named", f"camera.path='{tmp_path}'"
    trained = run("train", "trained", *mine, *photos, "model=gated", "loss=log_cosh")
    assert Weights.load(trained).architecture == "my_idea.Gated"

    monkeypatch.setattr(weights, "_REGISTERED", {})  # As in a new process.
    chosen = *mine, f"weights='{trained}'", "task.extractors=[wavelet]"
    with pytest.raises(SystemExit, match="2"):
        run("evaluate", "unnamed", *chosen, *photos)
    assert "networks=[...]" in capsys.readouterr().err
    for task, cameras in {"identification": photos, "localization": photos, "video": ()}.items():
        folder = run(
            "evaluate", task, *chosen, *cameras, f"task={task}", "networks=[my_idea.Gated]"
        )
        assert 0 <= folder.metrics["spn_cnn"]["auc"] <= 1


def test_a_weights_file_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "named_by_the_file.py").write_text("class Net: pass")
    monkeypatch.syspath_prepend(tmp_path)
    foreign = replace(load_extractor().weights, architecture="named_by_the_file.Net")
    foreign.save(tmp_path / "weights.safetensors")
    with pytest.raises(FormatError, match="unknown here"):
        Weights.load(tmp_path)
    assert "named_by_the_file" not in sys.modules


def test_a_network_that_could_not_be_exported_is_refused_before_training(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("train", "run", "debug=smoke", "model.network._target_=torch.nn.Identity")
    assert "must derive from" in capsys.readouterr().err
