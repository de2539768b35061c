"""Times prnu-python for `camera_speed.py`, in an interpreter that has NumPy 1.x.

Usage: prnu_python_worker.py CHECKOUT PROBE FLAT...
"""

import json
import sys
import time
import timeit

import numpy as np
from PIL import Image

if __name__ == "__main__":
    checkout, probe, *flats = sys.argv[1:]
    sys.path.insert(0, checkout)
    import prnu

    start = time.perf_counter()
    fingerprint = prnu.extract_multiple_aligned([np.asarray(Image.open(flat)) for flat in flats])
    enrolment = time.perf_counter() - start

    def test() -> None:
        residual = prnu.extract_single(np.asarray(Image.open(probe)))
        prnu.pce(prnu.crosscorr_2d(fingerprint, residual))

    print(
        json.dumps({"enroll": enrolment, "identify": min(timeit.repeat(test, number=1, repeat=2))})
    )
