"""Simulated cameras of one model, which differ only in their PRNU."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from spn.datasets.devices import Device, Study
from spn.datasets.simulator import Pipeline, photograph
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field, random_view

COMPACT_CAMERA = Pipeline()


def simulated_device(
    name: str,
    seed: Sequence[int],
    shape: tuple[int, int],
    flat: int,
    natural: int,
    *,
    pipeline: Pipeline = COMPACT_CAMERA,
    deviation: float = 0.006,
    scenes: Sequence[np.ndarray] = (),
    firmware: np.ndarray | None = None,
    drift: float = 0.0,
) -> Device:
    """Simulate a camera and its photos.

    Args:
        name: What results call the camera.
        seed: Integers that fix the sensor's pattern and every photo.
        shape: The sensor's (height, width).
        flat: The number of flat fields.
        natural: The number of ordinary photos.
        pipeline: How the camera develops a picture. The default imitates a compact camera.
        deviation: The standard deviation of the pixels' gains, which is the strength of the PRNU.
        scenes: The pictures of which ordinary photos show views. The default is the sample
            photos of scikit-image.
        firmware: (H, W) grey levels that are added to every photo. Devices that are given the same
            plane share it, as phones of one model can.
        drift: Each shot is moved by its own smooth warp of up to this many pixels, as happens
            when a phone merges frames.

    Returns:
        A device whose photos are arrays.

    Examples:
        >>> device = simulated_device("phone", [0], (96, 128), flat=2, natural=0)
        >>> device.flat["flat/000"].shape
        (96, 128, 3)
    """
    rng = np.random.default_rng(seed)
    pattern = np.float32(deviation) * rng.standard_normal(shape, np.float32)
    scenes = scenes or bundled_scenes()
    shoot = partial(_shoot, pipeline, pattern, firmware, drift)
    return Device(
        name,
        {f"flat/{n:03}": shoot(random_flat_field(shape, rng), rng) for n in range(flat)},
        {f"nat/{n:03}": shoot(random_view(scenes, shape, rng), rng) for n in range(natural)},
        simulated=True,
        shoot=shoot,
    )


def _shoot(
    pipeline: Pipeline,
    pattern: np.ndarray,
    firmware: np.ndarray | None,
    drift: float,
    scene: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    at_this_iso = replace(pipeline, snr=pipeline.snr * rng.uniform(0.75, 1.5))
    return photograph(scene, at_this_iso, rng, pattern, firmware=firmware, drift=drift)


def simulated_study(
    shape: Sequence[int] = (416, 416),
    flat: int = 12,
    natural: int = 24,
    cameras: int = 3,
    seed: int = 0,
) -> Study:
    """The study behind `camera=simulated`."""
    height, width = shape
    first, *others = (
        simulated_device(f"simulated_{number}", (seed, number), (height, width), flat, natural)
        for number in range(cameras)
    )
    return Study(first, others)


def stranger(shape: tuple[int, int], photos: int) -> list[np.ndarray]:
    """Simulated wrong-camera photos, for when no other camera is at hand."""
    device = simulated_device("stranger", (2**32, 0), shape, 0, photos)
    return [np.asarray(photo) for photo in device.natural.values()]
