"""The settings of a simulated camera, and the distribution they are drawn from."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Pipeline:
    """One sensor and its processing. The defaults are a plain compact camera.

    Attributes:
        blur: Deviation of the lens blur, in pixels.
        snr: Shot-noise signal-to-noise ratio of a mid-grey pixel. It falls as ISO rises.
        read_noise: Deviation of the read noise, over that of mid-grey shot noise.
        mosaic: Bayer phase, 0 to 3. None is the simple pipeline: one noise for all channels.
        white_balance: Gains of red and blue.
        saturation: Gain of the colour matrix on chroma.
        edge_sensing: How strongly demosaicing follows edges; 0 is a linear filter.
        detail_transfer: Share of red and blue detail that demosaicing lends to green.
        frames: Exposures that are merged into one picture.
        shake: Deviation of the sensor's movement between those frames, in pixels.
        local_tone: How far shadows are lifted and highlights lowered, region by region.
        contrast: Strength of the S-shaped tone curve.
        denoising: Share of the luma noise that is removed in flat areas.
        denoiser: "wiener", "bilateral", "median" or "pyramid". The last stands in for a phone's
            learned denoiser, which also removes coarse noise.
        denoising_radius: Reach of the denoiser, in pixels. The median ignores it.
        softening: Deviation of a low-pass filter before sharpening, in pixels.
        chroma_blur: Deviation of the chroma smoothing, in pixels.
        sharpening: Unsharp-mask amount; negative softens.
        sharpening_radius: Deviation of the unsharp mask, in pixels.
        coring: Detail weaker than this many grey levels is not sharpened.
        zoom: Digital zoom inside the camera.
        quality: JPEG quality; None leaves the picture lossless.
        table_tilt: Exponent that flattens (under 1) or steepens the quantisation table.
        heic_qp: Quantiser of an HEVC still, which phones save in place of a JPEG.
        subsampling: 0 for 4:4:4, 1 for 4:2:2, 2 for 4:2:0.
        scale: Resizing after the camera has saved the picture.
        shift: Rows and columns then cropped away, which moves the JPEG grid.
        second_quality: Quality of a second JPEG compression.
        video_qp: Quantiser of an H.264 compression.
    """

    blur: float = 0.8
    snr: float = 40.0
    read_noise: float = 0.2
    mosaic: int | None = 0
    white_balance: tuple[float, float] = (1.7, 1.5)
    saturation: float = 1.4
    edge_sensing: float = 1.0
    detail_transfer: float = 1.0
    frames: int = 1
    shake: float = 1.0
    local_tone: float = 0.0
    contrast: float = 0.3
    denoising: float = 0.2
    denoiser: str = "wiener"
    denoising_radius: float = 1.3
    softening: float = 0.0
    chroma_blur: float = 1.0
    sharpening: float = 0.5
    sharpening_radius: float = 1.0
    coring: float = 0.5
    zoom: float = 1.0
    quality: int | None = 92
    table_tilt: float = 1.0
    heic_qp: int | None = None
    subsampling: int = 1
    scale: float = 1.0
    shift: tuple[int, int] = (0, 0)
    second_quality: int | None = None
    video_qp: int | None = None


def random_phone(rng: np.random.Generator) -> Pipeline:
    """Draw a recent phone, and whether its picture then went through a messenger."""
    is_heic, is_sent = rng.random() < 0.4, rng.random() < 0.15
    return replace(
        random_pipeline(rng, simple_share=0),
        snr=_log_uniform(rng, 15, 70),
        frames=int(rng.choice([1, 3, 5, 9])),
        shake=_log_uniform(rng, 0.5, 2),
        local_tone=_sometimes(rng, 0.8, 0.1, 0.6),
        denoising=rng.uniform(0.5, 0.97),
        denoiser=rng.choice(["pyramid", "bilateral", "wiener"], p=[0.7, 0.15, 0.15]),
        chroma_blur=rng.uniform(1.5, 4),
        zoom=1 + _sometimes(rng, 0.5, 0.005, 0.05),  # Lens correction resamples the picture.
        quality=None if is_heic else round(101 - _log_uniform(rng, 4, 13)),
        heic_qp=int(rng.integers(14, 25)) if is_heic else None,
        subsampling=2,
        scale=_log_uniform(rng, 0.38, 0.55) if is_sent else 1.0,
        shift=(0, 0),
        second_quality=int(rng.integers(70, 86)) if is_sent else None,
        video_qp=None,
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _sometimes(rng: np.random.Generator, chance: float, low: float, high: float) -> float:
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def random_pipeline(rng: np.random.Generator, *, simple_share: float) -> Pipeline:
    """Draw a camera that takes single frames, an ISO and what happened to the picture after."""
    spread, sometimes = partial(_log_uniform, rng), partial(_sometimes, rng)
    simple = rng.random() < simple_share
    fate = rng.choice(
        ["native", "lossless", "cropped", "resaved", "resized", "video"],
        p=[0.76, 0.04, 0.05, 0.05, 0.05, 0.05],
    )
    moved = fate == "cropped" or (fate == "resaved" and rng.random() < 0.5)
    return Pipeline(
        blur=spread(0.3, 1.5),
        snr=spread(15, 105),
        read_noise=spread(0.05, 0.7),
        mosaic=None if simple else int(rng.integers(4)),
        white_balance=(rng.uniform(1, 2.2), rng.uniform(1, 2.2)),
        saturation=rng.uniform(1, 1.8),
        edge_sensing=sometimes(0.7, 0.5, 2),
        detail_transfer=min(1, rng.uniform(0, 1.6)),
        contrast=rng.uniform(0, 0.7),
        denoising=0 if simple else sometimes(0.6, 0.2, 1),
        denoiser=rng.choice(["wiener", "bilateral", "median"], p=[0.45, 0.45, 0.1]),
        denoising_radius=spread(0.8, 2.2),
        softening=sometimes(0.25, 0.4, 0.8),
        chroma_blur=sometimes(0.8, 0.5, 2.5),
        sharpening=0 if simple else sometimes(0.85, -0.5, 1.8),
        sharpening_radius=spread(0.6, 1.6),
        coring=sometimes(0.5, 0.3, 3),
        zoom=1 + sometimes(0.04, 0.02, 0.5),
        quality=None if fate in ("lossless", "video") else round(101 - spread(2, 34)),
        table_tilt=min(1, rng.uniform(0.4, 2)),
        subsampling=int(rng.choice(3, p=[0.1, 0.5, 0.4])),
        scale=spread(0.5, 1.3) if fate == "resized" else 1.0,
        shift=(int(rng.integers(8)), int(rng.integers(8))) if moved else (0, 0),
        second_quality=int(rng.integers(70, 96)) if fate in ("resaved", "resized") else None,
        video_qp=int(rng.integers(14, 27)) if fate == "video" else None,
    )
