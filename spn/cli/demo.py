"""`spn demo`: the main job on simulated cameras, through the real commands."""

import contextlib
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from spn.cli.cameras import enroll
from spn.cli.identify import identify
from spn.cli.output import Force

SHAPE = (768, 1024)
FLAT_FIELDS = 8


def demo(
    out: Annotated[Path | None, typer.Option(help="Keep the photos and cameras here.")] = None,
    force: Force = False,
) -> None:
    """Enroll two simulated cameras, and find out which took some photos."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        print("Simulating three cameras of one model. Two will be enrolled.")
        _simulate(folder, force)
        with contextlib.chdir(folder):
            for name in ("alpha", "beta"):
                _announce("enroll", name, "-o", camera := f"cameras/{name}.spn")
                with contextlib.suppress(typer.Exit):
                    enroll([Path(name)], Path(camera), force=force)
            _announce("identify", "questioned", "--camera", "cameras")
            identify([Path("questioned")], [Path("cameras")])


def _announce(*arguments: str) -> None:
    print(f"\n$ spn {shlex.join(arguments)}")


def _simulate(folder: Path, force: bool) -> None:
    import io

    import numpy as np
    from PIL import Image

    from spn.datasets.simulated import simulated_device
    from spn.storage import write_atomically

    def save(pixels: object, name: str) -> None:
        buffer = io.BytesIO()
        Image.fromarray(np.asarray(pixels)).save(buffer, "PNG", compress_level=1)
        write_atomically(folder / f"{name}.png", buffer.getvalue(), force=force)

    for number, (name, flats) in enumerate(
        {"alpha": FLAT_FIELDS, "beta": FLAT_FIELDS, "stranger": 0}.items()
    ):
        device = simulated_device(name, (0, number), SHAPE, flats, 2)
        for label, pixels in device.flat.items():
            save(pixels, f"{name}/{label}")
        first, second = map(np.asarray, device.natural.values())
        save(first, f"questioned/{name}")
        save(
            np.rot90(second) if flats else second // 16,
            f"questioned/{name}_{'turned' if flats else 'dark'}",
        )
