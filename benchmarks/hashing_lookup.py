"""Find the source of reframed copies among many signatures, and time each query.

`python benchmarks/hashing_lookup.py [--photos DIR] [--signatures N]`. The signed pictures are
generated: mosaics of retoned crops, so that a few photos give many pictures that share parts.
Times are CPU seconds from a copy's pixels to its verdict.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

import spn
from spn.datasets.edits.operations import retone
from spn.datasets.edits.originals import random_crop, random_photo, read_sources
from spn.datasets.edits.reframings import REFRAMINGS, reposted

# The pictures that are never asked for are signed small, which is quick and fills the index alike.
ASKED, OTHERS = (256, 384), (32, 48)


def picture(photos: Sequence[np.ndarray], seed: int, shape: tuple[int, int]) -> np.ndarray:
    rng = np.random.default_rng(seed)
    one, other = (
        retone(random_crop(random_photo(photos, rng), rng, shape), np.exp(rng.uniform(-0.4, 0.4)))
        for _ in range(2)
    )
    one, other = (x[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])] for x in (one, other))
    mask = cv2.resize(rng.standard_normal((5, 7)), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return np.where(mask[..., None] > 0, one, other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", help="a folder; default: scikit-image's samples")
    parser.add_argument("--signatures", type=int, nargs="+", default=[10_000])
    parser.add_argument("--queries", type=int, default=120)
    args = parser.parse_args()
    photos = list(read_sources(args.photos, 24).values())
    small = [cv2.resize(x, None, None, 0.125, 0.125, cv2.INTER_AREA) for x in photos]

    signatures = {str(n): spn.sign(picture(photos, n, ASKED)) for n in range(args.queries)}
    for count in sorted(args.signatures):
        for n in range(len(signatures), count):
            signatures[str(n)] = spn.sign(picture(small, n, OTHERS))
        start = time.process_time()
        index = spn.SignatureIndex(signatures)
        print(f"{len(index):,} signatures, indexed in {time.process_time() - start:.2f} s")
        rng, outcomes = np.random.default_rng(0), defaultdict(list)
        for n in range(args.queries):
            kind = list(REFRAMINGS)[n % len(REFRAMINGS)]
            copy = reposted(REFRAMINGS[kind](picture(photos, n, ASKED), rng).pixels, rng)
            start = time.process_time()
            found = spn.verify(copy, index).source == str(n)
            for name in kind, "all":
                outcomes[name].append((found, time.process_time() - start))
        for kind in *REFRAMINGS, "all":
            hits, seconds = np.transpose(outcomes[kind])
            times = f"median {np.median(seconds):.3f} s, longest {seconds.max():.3f} s"
            print(f"  {kind:<11} found {hits.mean():6.1%}   {times}")


if __name__ == "__main__":
    main()
