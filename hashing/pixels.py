"""The few pixel operations that every hash starts with."""

import cv2
import numpy as np

# BT.601, as in JPEG: rows give Y, Cb and Cr from R, G and B. Chroma is centred on 0.
RGB_TO_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)


def as_rgb8(pixels: np.ndarray) -> np.ndarray:
    """Return grey or RGB pixels, uint8 or uint16, as contiguous (H, W, 3) uint8."""
    pixels = np.ascontiguousarray(pixels)
    if pixels.dtype == np.uint16:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels


def to_square(pixels: np.ndarray, side: int) -> np.ndarray:
    """Resample to `side` x `side`: area averages when shrinking, bilinear when enlarging."""
    height, width = pixels.shape[:2]
    # OpenCV averages areas only when neither axis grows, so shrink first.
    shrunk = cv2.resize(pixels, (min(width, side), min(height, side)), interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, (side, side), interpolation=cv2.INTER_LINEAR)
