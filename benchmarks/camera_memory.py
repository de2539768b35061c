"""Peak memory of whole processes, on generated JPEG files. Needs Linux."""

import argparse
import math
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

import spn

SHAPES = {6: (2000, 3008), 50: (6144, 8192), 200: (12240, 16320)}


def photograph(folder: Path, shape: tuple[int, int], count: int) -> list[Path]:
    """Flat fields of one sensor."""
    rng = np.random.default_rng(0)
    pattern = rng.integers(0, 3, shape, np.uint8)
    files = [folder / f"{number}.jpg" for number in range(count)]
    for file in files:
        grey = rng.integers(120, 128, shape, np.uint8) + pattern
        Image.fromarray(grey).convert("RGB").save(file, quality=95)
    return files


def peak_gigabytes(job: str, extractor: str, files: list[Path], camera: Path) -> float:
    if job == "enroll":
        spn.enroll(files, extractor=extractor).save(camera, force=True)
    else:
        spn.identify(files[0], spn.Camera.load(camera), "none")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=int, choices=SHAPES, default=6)
    parser.add_argument("--counts", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--extractor", default="wavelet")
    args = parser.parse_args()
    shape = SHAPES[args.megapixels]
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process,
    ):
        camera = Path(folder, "camera.spn")
        making = fresh_process.submit(photograph, Path(folder), shape, max(args.counts) + 1)
        probe, *files = making.result()
        jobs = [("enroll", files[:count]) for count in args.counts] + [("identify", [probe])]
        for job, photos in jobs:
            peak = fresh_process.submit(peak_gigabytes, job, args.extractor, photos, camera)
            print(
                f"{job:8} {len(photos):3} x {math.prod(shape) / 1e6:.0f} MP  "
                f"{peak.result():.2f} GB  camera file {camera.stat().st_size / 1e6:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
