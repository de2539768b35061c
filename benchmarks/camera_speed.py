"""Enrolment and identification, side by side with prnu-python on the same cores."""

import argparse
import json
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import spn
from spn.media.files import list_photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", type=Path, help="a folder with flat/ and nat/")
    parser.add_argument("--peer", required=True, help="a checkout of polimi-ispl/prnu-python")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="it needs NumPy 1.x to enroll"
    )
    args = parser.parse_args()

    flats, probe = list_photos([args.device / "flat"])[:10], list_photos([args.device / "nat"])[0]
    worker = Path(__file__).with_name("prnu_python_worker.py")
    peer = json.loads(subprocess.check_output([args.peer_python, worker, args.peer, probe, *flats]))
    print(
        f"prnu-python  enroll {peer['enroll']:6.2f} s           identify {peer['identify']:6.3f} s"
    )

    for extractor in ("wavelet", "universal"):
        camera = spn.enroll(flats[:2], extractor=extractor)  # Loads the kernels and the network.
        enroll = timeit.timeit(partial(spn.enroll, flats, extractor=extractor), number=1)
        identify = min(
            timeit.repeat(partial(spn.identify, probe, camera, "none"), number=1, repeat=3)
        )
        print(
            f"{extractor:12} enroll {enroll:6.2f} s ({peer['enroll'] / enroll:5.1f}x)  "
            f"identify {identify:6.3f} s ({peer['identify'] / identify:5.1f}x)"
        )


if __name__ == "__main__":
    main()
