"""From linear RGB to 8-bit pixels: tone curve, denoising and sharpening."""

import cv2
import numpy as np

from spn.datasets.simulator.pipeline import Pipeline
from spn.datasets.simulator.sensor import GAMMA, MID_GREY

MID_GREY_NOISE = 45.0  # Luma noise in grey levels is about this over the signal-to-noise ratio.
TONE_REGION = 41  # Pixels.
PYRAMID_BANDS = 3


def develop(
    linear: np.ndarray, pipeline: Pipeline, firmware: np.ndarray | None = None
) -> np.ndarray:
    """Return (H, W, 3) uint8. `firmware` holds grey levels that are added last."""
    toe = 0.004  # Keeps the slope finite at black, as sRGB does.
    black, white = toe ** (1 / GAMMA), (1 + toe) ** (1 / GAMMA)
    if pipeline.local_tone:
        linear = linear * _local_gain(linear, pipeline.local_tone)[..., None]
    tone = (cv2.pow(np.clip(linear, 0, 1) + toe, 1 / GAMMA) - black) / (white - black)
    tone += pipeline.contrast * tone * (1 - tone) * (2 * tone - 1)

    luma, *chroma = cv2.split(cv2.cvtColor(255 * tone, cv2.COLOR_RGB2YCrCb))
    if pipeline.chroma_blur:
        chroma = [cv2.GaussianBlur(plane, (0, 0), pipeline.chroma_blur) for plane in chroma]
    luma = _sharpen(_denoise(luma, pipeline), pipeline)
    if firmware is not None:
        luma = luma + firmware.astype(luma.dtype)
    rgb = cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2RGB)
    return np.clip(np.rint(rgb), 0, 255).astype(np.uint8)


def _local_gain(linear: np.ndarray, strength: float) -> np.ndarray:
    """The gain that moves each region's light towards mid-grey."""
    light = cv2.blur(cv2.cvtColor(linear, cv2.COLOR_RGB2GRAY), (TONE_REGION, TONE_REGION))
    return (MID_GREY / (light.clip(0) + 0.01)) ** np.float32(strength)


def _denoise(luma: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    if not pipeline.denoising:
        return luma
    noise = MID_GREY_NOISE / pipeline.snr / pipeline.frames**0.5
    if pipeline.denoiser == "median":
        return luma + pipeline.denoising * (cv2.medianBlur(luma, 3) - luma)
    if pipeline.denoiser == "bilateral":
        smooth = cv2.bilateralFilter(luma, -1, 2.5 * noise, pipeline.denoising_radius)
        return luma + pipeline.denoising * (smooth - luma)
    # Each coarser band holds less noise, and a denoiser dares to remove less of it.
    removed, finer = np.zeros_like(luma), luma
    for band in range(PYRAMID_BANDS if pipeline.denoiser == "pyramid" else 1):
        coarser = cv2.GaussianBlur(luma, (0, 0), pipeline.denoising_radius * 2**band)
        detail, floor = finer - coarser, 2 * noise**2 / 4**band
        removed += 0.8**band * detail * floor / (floor + cv2.blur(detail**2, (3, 3)) / 2)
        finer = coarser
    return luma - pipeline.denoising * removed


def _sharpen(luma: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    if pipeline.softening:
        luma = cv2.GaussianBlur(luma, (0, 0), pipeline.softening)
    detail = luma - cv2.GaussianBlur(luma, (0, 0), pipeline.sharpening_radius)
    if pipeline.sharpening > 0:
        detail -= np.clip(detail, -pipeline.coring, pipeline.coring)
    return luma + pipeline.sharpening * detail
