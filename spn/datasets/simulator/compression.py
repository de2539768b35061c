"""Round trips through lossy codecs."""

import functools
import io

import av
import numpy as np
from PIL import Image

ENCODERS = {
    "h264": ("libx264", {"preset": "veryfast"}),
    "hevc": ("libx265", {"preset": "superfast", "x265-params": "log-level=none:pools=none"}),
}


def through_jpeg(
    pixels: np.ndarray, quality: int, *, tilt: float = 1.0, subsampling: int = 2
) -> np.ndarray:
    """Save and reopen. Makers use their own tables, which `tilt` imitates."""
    tables = [
        np.clip(np.rint(table[9] * (table / table[9]) ** tilt), 1, 255).astype(int).tolist()
        for table in _standard_tables(quality)
    ]
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", qtables=tables, subsampling=subsampling)
    return np.asarray(Image.open(buffer))


@functools.cache
def _standard_tables(quality: int) -> list[np.ndarray]:
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8)).save(buffer, "JPEG", quality=quality)
    return [np.array(table) for table in Image.open(buffer).quantization.values()]  # type: ignore[attr-defined]


def through_video_codec(pixels: np.ndarray, codec: str, qp: int) -> np.ndarray:
    """Encode and decode one I-frame with even sides, as "h264" or as "hevc", which HEIC holds."""
    library, options = ENCODERS[codec]
    encoder = av.CodecContext.create(library, "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = pixels.shape[:2]
    encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
    encoder.options = {"qp": str(qp), **options}
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    (decoded,) = (frame for packet in packets for frame in decoder.decode(packet))
    return decoded.to_ndarray(format="rgb24")
