import json

import numpy as np
import pytest

from spn.datasets.simulated import simulated_study
from spn.evaluation.published import compare_figures
from spn.networks.weights import Weights

SMALL = "training.overrides=['model.network.depth=3','model.network.width=4']"
PHONES = ["D01_Samsung_GalaxyS3Mini", "D26_Samsung_GalaxyS3Mini"]


def test_one_command_trains_and_prints_table_one_and_the_figures_reuse_it(
    tmp_path, run, write_device
):
    for name, device in zip(PHONES, simulated_study((128, 160), 4, 8, 2).devices, strict=True):
        write_device(tmp_path / "vision" / name / "images", device)
    common = f"data_root='{tmp_path}'", "debug=smoke"
    folder = run("evaluate", "table", "experiment=table1", SMALL, *common)
    networks = {f"spn_cnn:{name}" for name in PHONES}
    assert set(folder.metrics) == {"wavelet", "wavelet_unweighted", "dncnn", "spn_cnn", *networks}

    scores = folder.rows("scores.csv")
    roles = json.loads((folder / "networks" / PHONES[0] / "split.json").read_text())
    assert all(row["photo"] in roles[row["source"]]["test"] for row in scores)

    def median(method, camera):
        wanted = method, "100", camera, camera
        chosen = [r for r in scores if (r["method"], r["size"], r["camera"], r["source"]) == wanted]
        return pytest.approx(np.median([float(r["correlation"]) for r in chosen]), abs=1e-6)

    table = {(row["camera"], row["source"]): row for row in folder.rows("published.csv")}
    measured, published = table["D26", "measured"], table["D26", "published"]
    assert float(measured["D01"]) == median(f"spn_cnn:{PHONES[0]}", PHONES[1])
    assert float(measured["D26"]) == median(f"spn_cnn:{PHONES[1]}", PHONES[1])
    assert float(measured["Wav"]) == median("wavelet_unweighted", PHONES[1])
    assert float(measured["DnCNN"]) == median("dncnn", PHONES[1])
    assert [published[c] for c in ("D01", "D26", "Wav", "DnCNN")] == [
        "0.062",
        "0.067",
        "0.045",
        "0.047",
    ]
    gains = [float(row["own / Wav"]) for row in table.values() if row["source"] == "published"]
    assert np.mean(gains) == pytest.approx(1.5, abs=0.02)  # As the paper's text says.

    curves = run("evaluate", "curves", "experiment=figure3", f"weights='{folder}'", *common)
    assert (curves / "roc_by_camera.png").exists()
    assert all(row["measured"] for row in curves.rows("published.csv"))
    shared = "experiment=figure2", f"training.dir='{folder}/networks'", *common
    trained = Weights.load(folder / "networks" / PHONES[0]).digest
    pictures = run("evaluate", "pictures", *shared, SMALL)
    assert Weights.load(folder / "networks" / PHONES[0]).digest == trained
    assert len(list((folder / "networks").iterdir())) == 3
    with pytest.raises(SystemExit, match="2"):
        run("evaluate", "other_recipe", *shared)
    assert (pictures / "residuals.png").exists()
    assert all(row["measured"] for row in pictures.rows("published.csv"))


@pytest.mark.parametrize(
    ("experiment", "data", "published"),
    [
        ("figure4", ["camera=simulated"], {"0.75", "0.82", "55", "48"}),
        ("figure5", ["camera=simulated"], {"75", "135"}),
        ("hash_comparison", ["task.data=null", "task.methods=[mv_shps,svd]"], {"4", "0.16"}),
    ],
)
def test_every_published_figure_gets_a_measured_one(run, experiment, data, published):
    rows = run("evaluate", "run", f"experiment={experiment}", *data, SMALL, "debug=smoke").rows(
        "published.csv"
    )
    assert {row["published"] for row in rows} - {""} == published
    assert all(np.isfinite(float(row["measured"])) for row in rows)


@pytest.mark.parametrize("mark", [{"simulated": True}, {"data": "simulated forgeries"}, {}])
def test_simulated_figures_are_labelled_beside_published_ones(mark, tmp_path, capsys):
    compare_figures({"a": {"auc": 0.5} | mark}, tmp_path, title="T", figures={"a": {"auc": 0.8}})
    assert ("simulated" in capsys.readouterr().out) == bool(mark)


def test_a_protocol_given_to_train_names_the_right_command(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("train", "run", "experiment=table2")
    assert "evaluate.py" in capsys.readouterr().err
