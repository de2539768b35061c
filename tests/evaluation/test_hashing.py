"""`task=hashing`, at smoke size."""

import csv

from PIL import Image

from spn.evaluation.hashing.methods import METHODS
from spn.evaluation.hashing.task import evaluate_hashing


def test_every_method_separates_simulated_forgeries(tmp_path):
    results = evaluate_hashing(run_dir=str(tmp_path), kinds=["background"], smoke=True)
    assert tuple(results) == METHODS
    assert min(result["auc"] for result in results.values()) > 0.9
    sizes = [results[name]["bytes"] for name in ("compact", "mv_shps", "phash", "pdq")]
    assert sizes == [160, 660, 128, 32]
    assert results["default"]["simulated"]
    assert (results["default"]["crop_accepted"], results["compact"]["crop_accepted"]) == (1, 0)
    assert "crop_resistant_crop_refused" in results["phash"]
    assert {path.stem for path in tmp_path.glob("*.png")} == {"roc", "saliency", "thresholds"}


def test_figures_follow_from_the_scores_of_listed_pairs(tmp_path, photos):
    lines = ["original,tampered"]
    for number, photo in enumerate(photos[:3]):
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
        Image.fromarray(photo).save(tmp_path / f"={number}.png")
        lines.append(f"{number}.png,={number}.png")
    (tmp_path / "pairs.csv").write_text("\n".join(lines))
    results = evaluate_hashing(
        run_dir=str(tmp_path),
        data_root=str(tmp_path.parent),
        data=tmp_path.name,
        methods=["default"],
        reframed_pairs=0,
        pages=0,
    )
    # These "forgeries" are unedited, so an honest score is chance.
    assert [results["default"][key] for key in ("auc", "misses", "false_alarms")] == [0.5, 1, 0]
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert len(rows) == 2 * 2 * 6
    assert all(row["pair"].startswith("'=") for row in rows)
