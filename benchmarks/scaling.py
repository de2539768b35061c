"""How time grows with the input, through the API and as whole processes, on generated data.

python benchmarks/scaling.py [sizes] [cameras] [batches] [clips] [hydra]
"""

import itertools
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import spn
from spn.datasets.simulator.scenes import bundled_scenes
from spn.datasets.video.encoding import write_clip

# 0.3, 6, 12 and 50 MP, and 6 MP with two prime sides.
SHAPES = ((480, 640), (2000, 3000), (2003, 3001), (3024, 4032), (6144, 8160))
USUAL = SHAPES[1]
ROOT = Path(__file__).parents[1]


def photo(shape: tuple[int, int], number: int, sensor: int = 0) -> np.ndarray:
    """A real scene, enlarged, through a planted pattern and with noise of its own."""
    scene = cv2.resize(bundled_scenes()[number % 5], shape[::-1]) // 2 + 60
    pattern = np.random.default_rng([1, sensor]).standard_normal(shape, np.float32)
    noise = np.random.default_rng([2, number]).standard_normal(shape, np.float32)
    return cv2.add(scene, cv2.merge([(1.5 * pattern + 3 * noise).astype(np.int16)] * 3), dtype=0)


def jpeg(path: Path, pixels: np.ndarray) -> Path:
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, quality=92)
    return path


def references(folder: Path, shape: tuple[int, int], sensor: int = 0) -> Path:
    for number in range(1, 4):
        jpeg(folder / f"references{sensor}" / f"{number}.jpg", photo(shape, number, sensor))
    return folder / f"references{sensor}"


def timed(work: Callable[..., object], *arguments: object) -> str:
    start = time.perf_counter()
    result = work(*arguments)
    return f"{time.perf_counter() - start:.2f} s {getattr(result, 'verdict', '')}".strip()


def run(*arguments: object) -> None:
    module = ["-m"] * (arguments[0] == "spn")
    done = subprocess.run([sys.executable, *module, *map(str, arguments)], capture_output=True)
    if done.returncode == 2 or (done.returncode and not module):
        sys.exit(done.stderr.decode())


def both(name: str, call: Callable[[], object], *command: object) -> None:
    print(f"  {name:28} API {timed(call):22} process {timed(run, 'spn', *command)}", flush=True)


def one_size(folder: Path, shape: tuple[int, int]) -> None:
    print(f"{shape[1]} x {shape[0]}, {math.prod(shape) / 1e6:.1f} MP")
    flats, stored, signed = references(folder, shape), folder / "a.spn", folder / "a.sig"
    own, other = (jpeg(folder / f"{n}.jpg", photo(shape, 0, n)) for n in range(2))
    part = photo(shape, 0)[shape[0] // 7 :, shape[1] // 5 :]
    shared = jpeg(folder / "shared.jpg", cv2.resize(part, None, fx=0.7, fy=0.7, interpolation=3))
    both("enroll three", lambda: spn.enroll(flats), "enroll", flats, "-o", stored, "--force")
    camera, given = spn.Camera.load(stored), ("--camera", stored)
    both("identify", lambda: spn.identify(own, camera), "identify", own, *given)
    both("  a wrong camera", lambda: spn.identify(other, camera), "identify", other, *given)
    both("  cropped and resized", lambda: spn.identify(shared, camera), "identify", shared, *given)
    both("localize", lambda: spn.localize(own, camera), "localize", own, *given)
    both(
        "sign",
        lambda: spn.sign(own, model="compact"),
        "sign",
        own,
        "-o",
        signed,
        "--force",
        "--model",
        "compact",
    )
    signature = spn.Signature.load(signed)
    both("verify", lambda: spn.verify(own, signature), "verify", own, "--signature", signed)


def sizes(folder: Path) -> None:
    for shape in SHAPES:
        one_size(folder, shape)


def cameras(folder: Path) -> None:
    print("A 6 MP photo from none of the cameras, with the default search")
    camera, probe = (
        spn.enroll(references(folder, USUAL)),
        jpeg(folder / "p.jpg", photo(USUAL, 0, 1)),
    )
    rng, stored = np.random.default_rng(0), folder / "cameras"
    for count in range(1, 201):
        noise = rng.standard_normal(USUAL, np.float32)
        spn.Camera(str(count), noise, 1, (), camera.extractor).save(stored / f"{count}.spn")
        if count in (1, 10, 200):
            loaded = [spn.Camera.load(file) for file in stored.iterdir()]
            call = partial(spn.identify, probe, loaded)
            both(f"{count} cameras", call, "identify", probe, "--camera", stored)


def batches(folder: Path) -> None:
    print("Folders of 6 MP photos against one camera")
    spn.enroll(references(folder, USUAL)).save(stored := folder / "a.spn")
    first = jpeg(folder / "batch" / "0.jpg", photo(USUAL, 0))
    for count in range(2, 101):
        first.with_stem(str(count)).write_bytes(first.read_bytes())
        if count in (10, 100):
            print(
                f"  {count} photos", timed(run, "spn", "identify", first.parent, "--camera", stored)
            )


def clips(folder: Path) -> None:
    print("Steady 1080p clips with a key frame a second")
    frames = [cv2.resize(photo(USUAL, 5 * n)[150:1838], (1920, 1080)) for n in range(1, 8)]
    for sensor in range(2):
        spn.enroll(references(folder, USUAL, sensor)).save(folder / f"{sensor}.spn")
    for length in (6, 60):
        path = folder / f"{length}.mp4"
        write_clip(path, itertools.islice(itertools.cycle(frames), 30 * length), key_interval=30)
        for sensor, name in enumerate(("right", "wrong")):
            stored = folder / f"{sensor}.spn"
            call = partial(spn.identify, path, spn.Camera.load(stored))
            both(f"{length} s, {name} camera", call, "identify", path, "--camera", stored)


def hydra(folder: Path) -> None:
    print("Hydra entry points with debug=smoke")
    tasks = ("identification", "localization", "video", "hashing")
    for entry, *choice in [("train",), *(("evaluate", f"task={task}") for task in tasks)]:
        common = ROOT / f"{entry}.py", *choice, f"hydra.run.dir={folder}/${{now:%f}}"
        print(" ", entry, *choice, timed(run, *common, "debug=smoke"), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sizes, cameras, batches, clips, hydra)}
    with tempfile.TemporaryDirectory() as scratch:  # Loads the kernels and the networks.
        warm = Path(scratch)
        spn.localize(photo(SHAPES[0], 0), spn.enroll(references(warm, SHAPES[0])))
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
