"""Enrolment, identification and search, side by side with prnu-python on the same cores.

The 200 cameras take 1.4 GB of temporary disk. All but two of them are random fingerprints.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import spn
from spn.media.files import list_photos

CAMERAS = 200


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def process(*command: object) -> Callable[[], object]:
    return partial(subprocess.check_output, list(map(str, command)))


def show(task: str, ours: float, theirs: float) -> None:
    print(f"{task:42} {ours:7.3f} s against {theirs:7.2f} s: {theirs / ours:5.1f}x", flush=True)


def many_cameras(probe: Path, real: list[spn.Camera], folder: Path, theirs: float) -> None:
    rng, first = np.random.default_rng(0), real[0]
    for number in range(CAMERAS - len(real)):
        noise = rng.standard_normal(first.shape, np.float32)
        spn.Camera(f"random {number}", noise, 1, (), first.extractor).save(folder / f"{number}.spn")
    for camera in real:
        camera.save(folder / f"{camera.name}.spn")

    def load() -> list[spn.Camera]:
        return [spn.Camera.load(file) for file in folder.iterdir()]

    cameras = load()
    show(f"{CAMERAS} cameras", seconds(partial(spn.identify, probe, cameras, "none")), theirs)
    show("  with loading", seconds(lambda: spn.identify(probe, load(), "none")), theirs)
    command = process(sys.executable, "-m", "spn", "identify", probe, "--camera", folder)
    show("  as a process", seconds(command), theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", type=Path, help="a folder with flat/ and nat/")
    parser.add_argument("other", type=Path, help="the same for another camera of that size")
    parser.add_argument("--peer", required=True, help="a checkout of polimi-ispl/prnu-python")
    parser.add_argument("--peer-python", default=sys.executable, help="it needs NumPy 1.x")
    args = parser.parse_args()
    flats, probe = list_photos([args.device / "flat"])[:10], list_photos([args.device / "nat"])[0]

    with tempfile.TemporaryDirectory() as scratch:
        worker = Path(__file__).with_name("prnu_python_worker.py")
        script = args.peer_python, worker, args.peer, Path(scratch, "peer.npy"), probe
        peer = json.loads(subprocess.check_output([*script, *flats]))
        test = peer["extract"] + peer["compare"]

        for extractor in ("wavelet", "universal"):
            print(extractor)
            wrong = spn.enroll(args.other / "flat", name="wrong", extractor=extractor)
            enroll = partial(spn.enroll, flats, name="right", extractor=extractor)
            (right := enroll()).save(stored := Path(scratch, f"{extractor}.spn"))
            show("enroll ten photos", seconds(enroll, 1), peer["enroll"])
            show("test, no search", seconds(partial(spn.identify, probe, right, "none")), test)
            command = process(sys.executable, "-m", "spn", "identify", probe, "--camera", stored)
            turns = [(seconds(command, 1), seconds(process(*script), 1)) for _ in range(3)]
            show("  as a process", *np.min(turns, axis=0))
            for search in ("auto", "full"):
                ours = seconds(partial(spn.identify, probe, wrong, search))
                show(f"wrong camera, search {search}", ours, test)
        (folder := Path(scratch, "cameras")).mkdir()
        many_cameras(probe, [right, wrong], folder, peer["extract"] + CAMERAS * peer["compare"])


if __name__ == "__main__":
    main()
