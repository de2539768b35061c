"""Casework on photos of phones, with every setting at its default. Needs Linux.

The 1,000 cameras take 7 GB of temporary disk. They are random fingerprints.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import spn
from spn.media.files import list_photos
from spn.media.images import read_pixels


def seconds(work: Callable[[], object], repeat: int = 1) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def wide_network(photo: Path) -> float:
    """The unit of time: one pass of the wide network, whose time does not depend on its weights."""
    from spn.networks.block_unet import BlockUNet
    from spn.networks.inference import TiledNetwork

    network, pixels = TiledNetwork(BlockUNet(32), reduced_precision=True), read_pixels(photo)
    return seconds(lambda: network(pixels), 3)


def search(photo: Path, folder: Path) -> tuple[float, float]:
    """The seconds of a second call, when all is loaded, and the process's peak in gigabytes."""
    cameras = [spn.Camera.load(file) for file in sorted(folder.iterdir())]
    spn.identify(photo, cameras[0], "none")
    taken = seconds(lambda: spn.identify(photo, cameras))
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def processes(count: int, *arguments: object) -> float:
    """The seconds until `count` copies of an `spn` command, started together, have all ended."""
    command, start = [sys.executable, "-m", "spn", *map(str, arguments)], time.perf_counter()
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(count)]:
        if process.wait():
            sys.exit(f"{command} failed")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", type=Path, help="a phone's folder with reference/ and probe/")
    parser.add_argument("library", type=Path, help="a folder of camera files")
    parser.add_argument("stranger", type=Path, help="a photo that none of those cameras took")
    parser.add_argument("--small", type=Path, help="a photo to test against 200 and 1,000 cameras")
    args = parser.parse_args()
    references, probes = (list_photos([args.device / kind]) for kind in ("reference", "probe"))

    def show(job: str, taken: float, gigabytes: float = 0) -> None:
        memory = f"{gigabytes:.2f} GB" * bool(gigabytes)
        print(f"{job:44} {taken:6.2f} s {taken / unit:6.2f} units  {memory}", flush=True)

    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        # This comes first, since a child's peak memory starts from that of its parent.
        library = fresh.submit(search, args.stranger, args.library).result()
        show("the wide network", unit := wide_network(probes[0]))
        show("a photo that matches none of the library", *library)
        (camera := spn.enroll(references)).save(stored := Path(scratch, "own.spn"))
        print(f"the camera file has {stored.stat().st_size / 1e6:.0f} MB")
        show(f"enroll {len(references)} photos", seconds(lambda: spn.enroll(references)))
        one, every = (
            processes(1, "identify", *p, "--camera", stored) for p in (probes[:1], probes)
        )
        show("one photo, as a process", one)
        show("each further photo of a batch", (every - one) / (len(probes) - 1))
        show("that batch", every)
        show("two such batches at once", processes(2, "identify", *probes, "--camera", stored))
        if args.small:
            rng, shape = np.random.default_rng(0), read_pixels(args.small).shape[:2]
            for count in range(1, 1001):
                noise = rng.standard_normal(shape, np.float32)
                random = spn.Camera(str(count), noise, 1, (), camera.extractor)
                random.save(Path(scratch, "cameras", f"{count}.spn"))
                if count in (200, 1000):
                    os.sync()  # Writing the files would compete with the search.
                    taken, _ = search(args.small, Path(scratch, "cameras"))
                    show(f"a photo that matches none of {count} cameras", taken)


if __name__ == "__main__":
    main()
