"""The versions on which a result may depend."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from PIL import features

LIBRARIES = (
    *("numpy", "scipy", "numba", "torch", "opencv-python-headless"),
    *("pillow", "pillow-heif", "imagecodecs", "av", "rawpy"),
)


def software() -> dict[str, str]:
    """Versions by name. Nothing names the machine or its user."""
    found = {
        "spn-forensics": version("spn-forensics"),
        "Python": platform.python_version(),
        "System": f"{platform.system()} {platform.machine()}",
    }
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):  # Raw files are an optional extra.
            found[library] = version(library)
    turbo = features.version("libjpeg_turbo")
    found["JPEG decoder"] = (
        f"libjpeg-turbo {turbo}" if turbo else f"libjpeg {features.version('jpg')}"
    )
    if "SPN_FLOAT32" in os.environ:
        found["SPN_FLOAT32"] = os.environ["SPN_FLOAT32"]
    return found
