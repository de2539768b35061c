"""Time, memory and accuracy of `spn.cluster` on more and more simulated photos. Needs Linux."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from PIL import Image
from sklearn.metrics import adjusted_rand_score

import spn
from spn.datasets.simulated import simulated_device

PER_CAMERA = 20


def photograph(folder: Path, count: int, shape: tuple[int, int]) -> list[Path]:
    """Ordinary photos from cameras of one model, all of the same few scenes."""
    files = []
    for camera in range(count // PER_CAMERA):
        device = simulated_device("", (0, camera), shape, 0, PER_CAMERA, deviation=0.01)
        for number, pixels in enumerate(device.natural.values()):
            files.append(folder / f"{camera}-{number}.bmp")
            Image.fromarray(pixels).save(files[-1])  # type: ignore[arg-type]
    return files


def measure(files: list[Path], extractor: str) -> str:
    spn.cluster(files[:2], extractor=extractor)  # Loads the kernels and the network.
    marks, started = [time.process_time()], time.perf_counter()
    groups = spn.cluster(
        files, extractor=extractor, progress=lambda *_: marks.append(time.process_time())
    ).groups
    wall, grouping = time.perf_counter() - started, time.process_time() - marks[-1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    cameras = [number // PER_CAMERA for number in range(len(files))]
    labels = [-1 - number if group is None else group for number, group in enumerate(groups)]
    merged = len(set(zip(labels, cameras, strict=True))) - len(set(labels))
    return (
        f"{len(files):5} photos  {wall:6.1f} s  CPU: extracting {marks[-1] - marks[0]:6.1f} s, "
        f"grouping {grouping:5.2f} s  {peak:.2f} GB  "
        f"adjusted Rand index {adjusted_rand_score(cameras, labels):.3f}, {merged} merged"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--shape", type=int, nargs=2, default=[480, 640])
    parser.add_argument("--extractor", default="universal")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process,
    ):
        files = photograph(Path(folder), max(args.counts), tuple(args.shape))
        for count in args.counts:
            print(fresh_process.submit(measure, files[:count], args.extractor).result(), flush=True)


if __name__ == "__main__":
    main()
