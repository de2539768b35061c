"""Taking one simulated photo."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from spn.datasets.operations import scale
from spn.datasets.simulator.compression import through_h264, through_jpeg
from spn.datasets.simulator.pipeline import Pipeline
from spn.datasets.simulator.processing import develop
from spn.datasets.simulator.sensor import expose


class Capture(NamedTuple):
    """(H, W, 3) uint8 pixels, and the (H, W) planted evidence that an extractor should recover."""

    pixels: np.ndarray
    evidence: np.ndarray


def capture(
    scene: np.ndarray,
    pipeline: Pipeline,
    rng: np.random.Generator,
    pattern: np.ndarray | None = None,
) -> Capture:
    """Photograph an (H, W, 3) float32 scene in 0..1 through a sensor with an (H, W) pattern."""
    linear, evidence = expose(scene, pattern, pipeline, rng)
    pixels = develop(linear, pipeline)
    kept = np.s_[: scene.shape[0], : scene.shape[1]]
    pixels, evidence = (_resize(plane, pipeline.zoom)[kept] for plane in (pixels, evidence))
    if pipeline.quality:
        pixels = through_jpeg(
            pixels, pipeline.quality, tilt=pipeline.table_tilt, subsampling=pipeline.subsampling
        )
    pixels, evidence = (_resize(plane, pipeline.scale) for plane in (pixels, evidence))
    top, left = pipeline.shift
    pixels, evidence = pixels[top:, left:], evidence[top:, left:]
    if pipeline.second_quality:
        pixels = through_jpeg(pixels, pipeline.second_quality)
    if pipeline.video_qp:
        pixels = through_h264(pixels, pipeline.video_qp)
    return Capture(pixels, evidence)


def _resize(plane: np.ndarray, factor: float) -> np.ndarray:
    return plane if factor == 1 else scale(plane, factor, Image.Resampling.LANCZOS)
