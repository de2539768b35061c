"""Taking one simulated photo."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from spn.datasets.edits.operations import scale
from spn.datasets.simulator.burst import expose_burst
from spn.datasets.simulator.compression import through_jpeg, through_video_codec
from spn.datasets.simulator.firmware import drifted
from spn.datasets.simulator.pipeline import Pipeline
from spn.datasets.simulator.processing import develop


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
    """`photograph`, with the evidence."""
    linear, evidence = expose_burst(scene, pattern, pipeline, rng)
    planted = _rescaled(_zoomed(evidence(), pipeline), pipeline)
    # Shrinking averages the noise away. The pattern shrinks alike, so the evidence keeps its scale.
    return Capture(_finish(linear, pipeline), planted / min(pipeline.scale, 1))


def photograph(
    scene: np.ndarray,
    pipeline: Pipeline,
    rng: np.random.Generator,
    pattern: np.ndarray,
    *,
    firmware: np.ndarray | None = None,
    drift: float = 0.0,
) -> np.ndarray:
    """An (H, W, 3) float32 scene in 0..1, taken through a sensor with an (H, W) pattern.

    The sensor's picture is warped by up to `drift` pixels. The (H, W) grey levels of `firmware`
    are added after that and after denoising, so they neither move nor fade.
    """
    linear = expose_burst(scene, pattern, pipeline, rng)[0]
    return _finish(drifted(linear, drift, rng) if drift else linear, pipeline, firmware)


def _finish(
    linear: np.ndarray, pipeline: Pipeline, firmware: np.ndarray | None = None
) -> np.ndarray:
    pixels = _zoomed(develop(linear, pipeline, firmware), pipeline)
    if pipeline.quality:
        pixels = through_jpeg(
            pixels, pipeline.quality, tilt=pipeline.table_tilt, subsampling=pipeline.subsampling
        )
    if pipeline.heic_qp:
        pixels = through_video_codec(pixels, "hevc", pipeline.heic_qp)
    pixels = _rescaled(pixels, pipeline)
    if pipeline.second_quality:
        pixels = through_jpeg(pixels, pipeline.second_quality)
    return through_video_codec(pixels, "h264", pipeline.video_qp) if pipeline.video_qp else pixels


def _zoomed(plane: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    return _resize(plane, pipeline.zoom)[: plane.shape[0], : plane.shape[1]]


def _rescaled(plane: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    top, left = pipeline.shift
    return _resize(plane, pipeline.scale)[top:, left:]


def _resize(plane: np.ndarray, factor: float) -> np.ndarray:
    return plane if factor == 1 else scale(plane, factor, Image.Resampling.LANCZOS)
