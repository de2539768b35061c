"""Peak memory of whole processes, on generated photos. Needs Linux."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import spn

SIX_MP, FIFTY_MP = (2000, 3008), (6144, 8192)


def photos(shape: tuple[int, int], count: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    return (rng.integers(120, 128, (*shape, 3), np.uint8) for _ in range(count))


def peak_gigabytes(job: str, extractor: str, shape: tuple[int, int], count: int) -> float:
    if job == "enroll":
        spn.enroll(photos(shape, count), extractor=extractor)
    else:
        loaded = spn.enroll(photos((64, 64), 1), extractor=extractor).extractor
        fingerprint = np.random.default_rng(1).standard_normal(shape, np.float32)
        spn.identify(
            next(photos(shape, 1)), spn.Camera("noise", fingerprint, 0.1, (), loaded), "none"
        )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    jobs = [("enroll", "wavelet", SIX_MP, count) for count in (10, 100)]
    jobs += [
        (job, name, FIFTY_MP, 1)
        for name in ("wavelet", "universal")
        for job in ("identify", "enroll")
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for job, extractor, shape, count in jobs:
            peak = fresh_process.submit(peak_gigabytes, job, extractor, shape, count).result()
            print(
                f"{job:8} {extractor:9} {count:3} x {np.prod(shape) / 1e6:2.0f} MP  {peak:.2f} GB"
            )


if __name__ == "__main__":
    main()
