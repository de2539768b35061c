"""Encoding frames into a video file."""

import itertools
from collections.abc import Iterable

import av
import numpy as np

from spn.storage import StrPath


def write_clip(
    path: StrPath,
    frames: Iterable[np.ndarray],
    *,
    codec: str = "libx264",
    crf: int = 20,
    key_interval: int = 10,
    pixel_format: str = "yuv420p",
) -> None:
    """Encode (H, W, 3) uint8 frames with even sides, at 30 a second. The result is repeatable."""
    first = next(frames := iter(frames))
    options = {"crf": str(crf), "preset": "veryfast", "g": str(key_interval)}
    if codec == "libx265":
        options["x265-params"] = "log-level=error"
    with av.open(str(path), "w") as movie:
        stream = movie.add_stream(codec, 30, options)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.height, encoder.width = first.shape[:2]
        encoder.pix_fmt, encoder.thread_count = pixel_format, 1
        for pixels in itertools.chain([first], frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode(None))
