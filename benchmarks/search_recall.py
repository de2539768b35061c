"""How often the blind search finds real photos and clips after simulated sharing.

    python benchmarks/search_recall.py CAMERA OTHER_CAMERA [--photos N] [--clips N] [--edits N]
        [--bend PIXELS] [--decoys N]

Each camera is a folder with flat/ and nat/. Cases are made from the first one's ordinary photos,
and grouped by their classical PCE under the true transform. The other camera must never match.
"""

import argparse
import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

import spn
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.simulator.firmware import drifted
from spn.datasets.video.encoding import write_clip
from spn.media.files import list_photos
from spn.media.images import ImageLike, read_pixels
from spn.media.video import Clip
from spn.prnu.correlation import pce
from spn.search.geometry import TURNS, Transform

BOUNDS = (400, 100)  # Weaker cases are passed over.
Case = tuple[str, ImageLike, float]


def photo_cases(
    files: Sequence[Path], classical: spn.Camera, count: int, rng: np.random.Generator
) -> Iterator[Case]:
    height, width = classical.shape
    for number in range(count):
        kind = ("resized", "cropped", "both", "zoomed")[number % 4]
        scale = 1 if kind == "cropped" else float(np.exp(rng.uniform(np.log(0.3), np.log(2))))
        rows, columns = (round(side * rng.uniform(0.3, 0.95)) for side in (height, width))
        top, left = int(rng.integers(height - rows)), int(rng.integers(width - columns))
        if kind == "resized":
            rows, columns, top, left = height, width, 0, 0
        if kind == "zoomed":
            scale = rng.uniform(1.05, 2)
            rows, columns = round(height / scale), round(width / scale)
            top, left = (height - rows) // 2, (width - columns) // 2
        size = (
            (width, height) if kind == "zoomed" else (round(columns * scale), round(rows * scale))
        )
        part = read_pixels(files[int(rng.integers(len(files)))])[
            top : top + rows, left : left + columns
        ]
        method = Image.Resampling(int(rng.integers(1, 4)))  # Lanczos, bilinear or bicubic.
        turn = TURNS[rng.integers(8)]
        resized = np.asarray(Image.fromarray(part).resize(size, method))
        pixels = through_jpeg(np.ascontiguousarray(turn.unturn(resized)), 85)
        scale = size[1] / rows
        truth = replace(turn, offset=(top, left), scale=scale, stretch=size[0] / columns / scale)
        pair = truth.overlap(classical.extractor.probe(pixels), classical.fingerprint)
        yield kind, pixels, pce(*pair)


def edit_cases(
    files: Sequence[Path], classical: spn.Camera, count: int, rng: np.random.Generator
) -> Iterator[Case]:
    """Straightened by 0.5 to 5 degrees in three ways, trimmed and enlarged back, or shifted."""
    size = np.array(classical.shape[::-1])
    for number in range(count):
        kind = ("tilted", "inner", "enlarged", "trimmed", "shifted")[number % 5]
        tilt, kept, corner = 0.0, size, np.zeros(2, int)
        if kind == "shifted":
            corner = rng.integers(1, 13, 2) * rng.choice([-1, 1], 2)
        elif kind == "trimmed":
            kept = np.rint(size * rng.uniform(0.85, 0.99)).astype(int)
            corner = rng.integers(size - kept + 1)
        else:
            tilt = rng.uniform(0.5, 5) * rng.choice([-1, 1])
        if kind in ("inner", "enlarged"):
            angle = math.radians(abs(tilt))
            kept = (size / (math.cos(angle) + max(size) / min(size) * math.sin(angle))).astype(int)
            corner = (size - kept) // 2
        width, height = (kept if kind == "inner" else size).tolist()
        image = Image.fromarray(read_pixels(files[int(rng.integers(len(files)))]))
        method = Image.Resampling(int(rng.integers(2, 4)))  # Bilinear or bicubic.
        image = image.rotate(-tilt, method).crop((*corner, *corner + kept))
        turn = TURNS[rng.integers(8)]
        edited = np.asarray(image.resize((width, height), method))
        pixels = through_jpeg(np.ascontiguousarray(turn.unturn(edited)), 85)
        across, down = ((width, height) / kept).tolist()
        truth = replace(turn, scale=down, stretch=across / down, tilt=tilt)
        truth = truth.centred_on(corner + kept / 2, pixels.shape)
        pair = truth.overlap(classical.extractor.probe(pixels), classical.fingerprint)
        yield kind, pixels, pce(*pair)


def clip_cases(
    files: Sequence[Path],
    classical: spn.Camera,
    count: int,
    rng: np.random.Generator,
    path: Path,
    bend: float,
) -> Iterator[Case]:
    """Make clips in which each frame is another photo, so that each has noise of its own.

    A steady clip's frames are all bent alike by up to `bend` pixels, and a shaken clip's are each
    bent differently. The true PCE is that of the sum of all frames before they are bent.
    """
    for number in range(count):
        kind = ("steady", "shaken")[number % 2]
        shape = ((720, 1280), (1080, 1920))[rng.integers(2)]
        share = 1 if kind == "steady" and rng.random() < 0.4 else rng.uniform(0.65, 0.96)
        base = Transform(scale=shape[1] / (share * classical.shape[1]))
        slack = np.subtract(classical.shape, np.divide(shape, base.scale)) / 2
        centre = np.divide(classical.shape, 2) + slack * rng.uniform(-0.4, 0.4, 2)
        chosen = rng.choice(len(files), rng.integers(4, 13), replace=False)
        shake = kind == "shaken"
        truths = [
            replace(base, tilt=shake * rng.uniform(-1, 1)).centred_on(
                centre[::-1] + shake * rng.uniform(-20, 20, 2) / base.scale, shape
            )
            for _ in chosen
        ]
        views = (
            t.onto_probe(read_pixels(files[n]), shape) for n, t in zip(chosen, truths, strict=True)
        )
        frames = list(views)
        crf = int(rng.integers(14, 24))
        write_clip(path, frames, crf=crf, key_interval=1)
        total = np.zeros(classical.shape, np.float32)
        for frame, truth in zip(Clip(path).frames(len(chosen)), truths, strict=True):
            part, box = truth.onto_sensor(classical.extractor.probe(frame.pixels), classical.shape)
            total[box] += part
        planes = (truths[0].onto_probe(plane, shape) for plane in (total, classical.fingerprint))
        if bend:
            seeds = ([number, shake * n] for n in range(len(frames)))
            bends = map(np.random.default_rng, seeds)
            bent = (drifted(frame, bend, own) for frame, own in zip(frames, bends, strict=True))
            write_clip(path, bent, crf=crf, key_interval=1)
        yield kind, path, pce(*planes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=Path, nargs=2)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument("--edits", type=int, default=50)
    parser.add_argument("--bend", type=float, default=0, help="the largest warp of a clip's frames")
    parser.add_argument("--decoys", type=int, default=0, help="random cameras in the same question")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    right, wrong = (spn.enroll(path / "flat", name=str(path)) for path in options.cameras)
    classical, files = right.classical(), list_photos([options.cameras[0] / "nat"])
    assert classical
    rng = np.random.default_rng(options.seed)
    planes = np.random.default_rng(0).standard_normal((options.decoys, *right.shape), np.float32)
    library = [
        right,
        *(spn.Camera(str(n), p, 1, (), right.extractor) for n, p in enumerate(planes)),
    ]

    found: dict[tuple[str, int], list[bool]] = defaultdict(list)
    false_alarms = []
    with tempfile.TemporaryDirectory() as scratch:
        photos = photo_cases(files, classical, options.photos, rng)
        path = Path(scratch, "clip.mp4")
        clips = clip_cases(files, classical, options.clips, rng, path, options.bend)
        edits = edit_cases(files, classical, options.edits, rng)
        for kind, probe, truth in chain(photos, clips, edits):
            if (bound := next((bound for bound in BOUNDS if truth >= bound), None)) is None:
                continue
            found[kind, bound].append(spn.identify(probe, library).camera == right.name)
            false_alarms.append(spn.identify(probe, wrong).candidates[0].false_alarm)
            print(kind, round(truth), found[kind, bound][-1], f"{false_alarms[-1]:.2g}", flush=True)
    for (kind, bound), hits in sorted(found.items()):
        print(f"{kind:8} PCE from {bound:3}: {sum(hits)} of {len(hits)}")
    print(f"Wrong camera: lowest false alarm of {len(false_alarms)} is {min(false_alarms):.2g}")


if __name__ == "__main__":
    main()
