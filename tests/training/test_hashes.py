"""Training the hashes, at smoke size."""

import numpy as np
import pytest
import torch

import spn
from hashing.cells.evidence import PLANES
from hashing.cells.network import edit_logits
from hashing.sketch import evidence as sketch_evidence
from hashing.sketch import network as sketch_network
from spn.forensics.signing.models import load_model, save_model
from spn.training.hashes.cells import train_cells
from spn.training.hashes.comparison import CellComparison
from spn.training.hashes.mvshps import train_mv_shps
from spn.training.hashes.sketch import SketchNetwork, train_sketch


def test_numpy_runs_the_network_that_torch_trained():
    torch.manual_seed(0)
    network, evidence = CellComparison(), torch.randn(1, PLANES, 9, 13)
    found = edit_logits(network.arrays(), evidence[0].numpy())
    np.testing.assert_allclose(found, network(evidence)[0].detach(), atol=1e-5)


def test_numpy_runs_the_sketch_network_in_bands_without_seams():
    torch.manual_seed(0)
    network, planes = SketchNetwork(), torch.randn(1, sketch_evidence.PLANES, 230, 200)
    found = sketch_network.edit_logits(network.arrays(), planes[0].numpy())
    np.testing.assert_allclose(found, network(planes)[0].detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("train", "name"),
    [(train_sketch, "sketch"), (train_cells, "cells"), (train_mv_shps, "mv_shps")],
)
def test_a_trained_model_signs_and_is_needed_to_verify(tmp_path, photo, train, name):
    chosen = train(run_dir=str(tmp_path), photos=None, smoke=True)
    path = tmp_path / f"{name}.safetensors"
    signature = spn.sign(photo, model=path)
    assert spn.verify(photo, signature, model=path).threshold == chosen["threshold"]

    other = tmp_path / "other.safetensors"
    shipped = "default" if name == "sketch" else name
    save_model(other, name, load_model(shipped).arrays, {})
    for model, message in (
        (None, "model file"),
        (shipped, "not the model"),
        (other, "not the model"),
    ):
        with pytest.raises(spn.SpnError, match=message):
            spn.verify(photo, signature, model=model)


def test_a_model_file_without_a_model_is_refused(tmp_path, photo):
    save_model(tmp_path / "empty", "cells", {"threshold": np.array(1.0)}, {})
    with pytest.raises(spn.SpnError, match="usable"):
        spn.sign(photo, model=tmp_path / "empty")


def test_missing_photos_name_the_fix(tmp_path):
    with pytest.raises(spn.SpnError, match=r"task\.photos="):
        train_mv_shps(run_dir=str(tmp_path), photos=str(tmp_path / "kodak"))
