import json

import numpy as np
import pytest
from PIL import Image

from spn.datasets.devices import public_dataset
from spn.datasets.simulated import simulated_device
from spn.datasets.video.encoding import write_clip
from spn.errors import MissingDataError
from spn.evaluation.video import evaluate_video
from spn.prnu.correlation import correlation
from spn.prnu.wavelet import wavelet_residual
from spn.training.extractor.video_data import VideoData

SIMULATION = {"clips": 2, "frames": 6, "crf": 12}
DEVICE = "D01_Samsung_GalaxyS3Mini"


@pytest.fixture(scope="module")
def vision(tmp_path_factory):
    """VISION's layout: four native clips at half size, one of them upside down, and a copy."""
    root = tmp_path_factory.mktemp("data")
    device = simulated_device("one", (5, 5), (288, 384), 18, 4, deviation=0.03)
    flats = list(device.flat.values())
    for name, pixels in [*list(device.flat.items())[:6], *device.natural.items()]:
        (path := root / "vision" / DEVICE / "images" / f"{name}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(pixels).save(path)
    for number, kind in enumerate(["flat"] * 4 + ["flatYT"]):
        (folder := root / "vision" / DEVICE / "videos" / kind).mkdir(parents=True, exist_ok=True)
        frames = (
            np.rot90(
                Image.fromarray(flat).resize((192, 108), box=(0, 36, 384, 252)), 2 * (number == 1)
            )
            for flat in flats[6 + number % 4 * 3 :][:3]
        )
        write_clip(folder / f"D01_V_{kind}_still_000{number}.mp4", frames, crf=10)
    return public_dataset(str(root), "vision", DEVICE)


def evaluate(study, folder):
    common = {"split_seed": 0, "limit_photos": None, "cache_dir": str(folder), "weights": None}
    return evaluate_video(
        run_dir=str(folder),
        study=study,
        extractors=["wavelet"],
        frames=8,
        simulation=SIMULATION,
        **common,
    )["wavelet"]


def test_native_clips_are_found_aligned_and_scored(vision, tmp_path):
    figures = evaluate(vision, tmp_path)
    assert (figures["clips"], figures["auc"]) == (4, 1)
    assert figures["i_frame_pce"] > 100 > 5 * figures["wrong_maximum"]
    assert figures["pce_by_frames"]["3"] > figures["pce_by_frames"]["1"]
    assert (tmp_path / "video.png").stat().st_size > 10_000
    assert "YT" not in (tmp_path / "scores.csv").read_text()


def test_clips_are_simulated_for_a_camera_without_any(study, tmp_path):
    figures = json.loads(json.dumps(evaluate(study, tmp_path)))
    assert figures["clips"] == 2
    assert figures["i_frame_pce"] > max(figures["other_frame_pce"], 10 * figures["wrong_spread"])


def video_data(study, folder, **simulation):
    return VideoData(
        study,
        frames_per_clip=2,
        run_dir=str(folder),
        simulation=SIMULATION | simulation,
        batch_size=2,
        patch=40,
        patches_per_photo=5,
        align=1,
        cache_dir=str(folder),
        seed=0,
        split_seed=0,
        limit_photos=None,
        validation_side=128,
        validation_photos=2,
    )


def test_training_frames_lie_on_their_targets_and_their_clips_are_recorded(vision, tmp_path):
    data = video_data(vision, tmp_path)
    assert len(data.photos) == 2  # One clip of four.
    for frame, target in zip(data.photos, data.targets, strict=True):
        assert correlation(wavelet_residual(frame[..., 1].astype("f4"), 3), target) > 0.3
    assert len(data.seen() - super(VideoData, data).seen()) == 2
    assert next(iter(data.train_dataloader())).pixels.shape == (2, 40, 40, 3)


def test_one_clip_is_too_few_to_train_on(study, tmp_path):
    with pytest.raises(MissingDataError, match="too few steady clips"):
        video_data(study, tmp_path, clips=1)
