"""Time the default hash against imagehash's pHash, and the paper's method on a small photo.

Run it on a quiet machine: `python benchmarks/hashing_speed.py [PHOTO.jpg]`. Without a photo it
makes a 12 MP JPEG from a scikit-image sample, with noise to give it a camera file's size.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import imagehash
import numpy as np
from PIL import Image

import spn
from spn.datasets.simulator.scenes import bundled_scenes

ROUNDS = 15


def median_seconds(jobs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Return CPU seconds. The jobs run in turn, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS + 1):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            times[name].append(time.process_time() - start)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def make_jpeg(path: Path) -> Path:
    scene = cv2.resize(bundled_scenes()[2], (4000, 3000), interpolation=cv2.INTER_CUBIC)
    noise = 4 * np.random.default_rng(0).standard_normal((3000, 4000, 1), np.float32)
    Image.fromarray(np.clip(scene + noise, 0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path)
    given = parser.parse_args().photo
    small = cv2.resize(bundled_scenes()[2], (384, 256), interpolation=cv2.INTER_AREA)
    with tempfile.TemporaryDirectory() as folder:
        photo = given or make_jpeg(Path(folder, "photo.jpg"))
        signature = spn.sign(photo)
        width, height = Image.open(photo).size
        print(f"{width} x {height} JPEG of {photo.stat().st_size / 1e6:.1f} MB")
        seconds = median_seconds(
            {
                "pHash, file to hash": lambda: imagehash.phash(Image.open(photo)),
                "default, file to signature": lambda: bytes(spn.sign(photo)),
                "default, file to verdict": lambda: spn.verify(photo, signature),
                "compact, file to signature": lambda: bytes(spn.sign(photo, model="compact")),
                "MV-SHPS, 384 x 256 array": lambda: spn.sign(small, model="mv_shps"),
            }
        )
    for name, value in seconds.items():
        print(f"{name:<28}{1000 * value:7.1f} ms")
    ratio = seconds["pHash, file to hash"] / seconds["default, file to signature"]
    print(f"The default signs {ratio:.2f} times as fast as pHash.")


if __name__ == "__main__":
    main()
