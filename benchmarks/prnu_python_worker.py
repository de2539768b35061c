"""Runs prnu-python for the other benchmarks, in an interpreter that has NumPy 1.x.

prnu_python_worker.py CHECKOUT FINGERPRINT.npy PROBE FLAT...    enroll, save, and print times
prnu_python_worker.py CHECKOUT FINGERPRINT.npy PROBE            only test the probe
"""

import json
import sys
import time
import timeit

import numpy as np
from PIL import Image

if __name__ == "__main__":
    checkout, stored, probe, *flats = sys.argv[1:]
    sys.path.insert(0, checkout)
    import prnu

    def extract() -> np.ndarray:
        return prnu.extract_single(np.asarray(Image.open(probe)))

    def compare(residual: np.ndarray) -> float:
        return prnu.pce(prnu.crosscorr_2d(fingerprint, residual))["pce"]

    if not flats:
        fingerprint = np.load(stored)
        print(compare(extract()))
        sys.exit()

    start = time.perf_counter()
    fingerprint = prnu.extract_multiple_aligned([np.asarray(Image.open(flat)) for flat in flats])
    seconds = {"enroll": time.perf_counter() - start}
    np.save(stored, fingerprint)
    noise = extract()
    seconds["extract"] = min(timeit.repeat(extract, number=1, repeat=2))
    seconds["compare"] = min(timeit.repeat(lambda: compare(noise), number=1, repeat=3))
    print(json.dumps(seconds))
