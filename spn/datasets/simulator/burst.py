"""Merging a burst of exposures into one picture, as recent phones do."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from spn.datasets.simulator.pipeline import Pipeline
from spn.datasets.simulator.sensor import expose

INTERPOLATION_BLUR = 0.5  # Pixels. Aligning a frame to the first one resamples it.
EDGE_SLOPE = 0.05  # At this relative slope of the light, half of the other frames are rejected.


def expose_burst(
    scene: np.ndarray, pattern: np.ndarray | None, pipeline: Pipeline, rng: np.random.Generator
) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """`expose` for `pipeline.frames` frames, merged on the grid of the first.

    The sensor moves between frames, so the others add a blurred copy of the pattern. They are
    simulated as one longer exposure. Near edges, where merging would leave ghosts, they count less.
    """
    first, first_evidence = expose(scene, pattern, pipeline, rng)
    if not (others := pipeline.frames - 1):
        return first, first_evidence
    smeared = None if pattern is None else _blur(pattern, pipeline.shake)
    rest, rest_evidence = expose(
        scene, smeared, replace(pipeline, snr=pipeline.snr * others**0.5), rng
    )
    rest = _blur(rest, INTERPOLATION_BLUR)
    light = _blur(cv2.cvtColor(rest, cv2.COLOR_RGB2GRAY), 1.5).clip(0) + 0.01
    slope = np.hypot(*np.gradient(light)) / light
    share = others / (others + 1 + np.float32(others + 1) * (slope / EDGE_SLOPE) ** 2)

    def evidence() -> np.ndarray:
        # The merged noise, filtered as the merged pattern is: partly sharp and partly smeared.
        noise = (1 - share) * first_evidence()
        noise += share / others**0.75 * _blur(rest_evidence(), INTERPOLATION_BLUR)
        matched = (1 - share) * noise + share * _blur(noise, pipeline.shake)
        return matched / ((1 - share) ** 2 + share**2 / others)

    return first + share[..., None] * (rest - first), evidence


def _blur(plane: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), deviation)
