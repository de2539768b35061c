"""Decoding video as a stream, on its stored pixel grid."""

import functools
import itertools
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spn.errors import InputError
from spn.storage import StrPath, file_digest

if TYPE_CHECKING:
    import av

VIDEO_SUFFIXES = frozenset(".mp4 .m4v .mov .3gp .3g2 .mkv .webm .avi .mts .m2ts".split())  # noqa: SIM905
TRANSPORT_PACKET = 188  # Bytes, each beginning with 0x47.
HEAD = 4 * TRANSPORT_PACKET + 1
MAX_FRAME_PIXELS = 40_000_000  # 8K fits.
# FFmpeg's other formats include playlists, which open further files and network addresses.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "none"}
_VIDEO_BRANDS = (b"iso", b"mp4", b"3g", b"qt", b"M4V", b"avc", b"dash", b"MSNV", b"XAVC", b"mmp4")
SIZE_SAMPLES = 5
DECODED_PER_FRAME = 12  # Predicted frames cannot be skipped, so this bounds the cost of each kept.


class Frame(NamedTuple):
    """(H, W, 3) RGB pixels, uint16 if the clip has over 8 bits, and whether it is an I-frame."""

    pixels: np.ndarray
    is_intra: bool


def is_video(path: object) -> bool:
    """Whether `path` names a video, by its first bytes where those tell, or else by its suffix."""
    if not (isinstance(path, str | os.PathLike) and Path(path).is_file()):
        return False
    try:
        with Path(path).open("rb") as file:
            head = file.read(HEAD)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error
    # HEIC, AVIF and CR3 photos share MP4's container, and differ only in the brand.
    if head[4:8] == b"ftyp" and head[8:].startswith(_VIDEO_BRANDS):
        return True
    if head.startswith(b"\x1a\x45\xdf\xa3") or head[8:12] == b"AVI ":
        return True
    if len(head) == HEAD and set(head[::TRANSPORT_PACKET]) == {0x47}:
        return True
    is_photo = head.startswith((b"\xff\xd8", b"\x89PNG")) or head[8:12] in (
        b"heic",
        b"avif",
        b"WEBP",
    )
    return Path(path).suffix.lower() in VIDEO_SUFFIXES and not is_photo


class Clip:
    """A video file. Opening it lists its packets, and decodes only a few key frames.

    Attributes:
        first: A frame from the start. If the size changes, only the commonest is read.
        length: Frames that the file holds.
        frames_read: Frames decoded so far.
        damaged: Whether frames are missing, or some could not be decoded.
    """

    def __init__(self, path: StrPath) -> None:
        self.path, self.length, self.frames_read, self.damaged = path, 0, 0, False
        self._keys = hidden = 0
        with self._opened() as stream:
            for packet in self._packets(stream):
                self.length += not packet.is_discard
                hidden += packet.is_discard  # By an edit list.
                self._keys += packet.is_keyframe
            self.damaged |= self.length + hidden < stream.frames
        first = self._first_of_usual_size()
        if first is None:
            raise InputError(f"{path} is truncated or damaged: no frame could be decoded")
        self.first, self.frames_read = _to_frame(first), 0
        self.shape: tuple[int, int] = first.height, first.width

    @functools.cached_property
    def sha256(self) -> str:
        return file_digest(self.path)

    def frames(self, most: int) -> Iterator[Frame]:
        """Up to `most` frames: key frames from all along the clip, then others, evenly spaced."""
        self.frames_read, given = 0, []
        for frame in self._decode(key_step=math.ceil(max(self._keys, 1) / most)):
            if (frame.height, frame.width) == self.shape:
                given.append(frame.pts)
                yield _to_frame(frame)
        keys_read, wanted, others = (
            self.frames_read,
            most - len(given),
            max(self.length - self._keys, 0),
        )
        if not others or not wanted or self._keys > most:
            return
        step = min(max(1, others // wanted), DECODED_PER_FRAME)
        predicted = (frame for frame in self._decode() if not _is_among(frame, given))
        for number, frame in enumerate(predicted, 1):
            self.frames_read = min(keys_read + number, self.length)
            if number % step == 0 and (frame.height, frame.width) == self.shape:
                yield _to_frame(frame)
                if number == step * wanted:
                    return

    def _first_of_usual_size(self) -> "av.VideoFrame | None":
        keys = list(self._decode(key_step=math.ceil(max(self._keys, 1) / SIZE_SAMPLES)))
        sizes = [(frame.height, frame.width) for frame in keys]
        if not keys:
            return next(self._decode(), None)
        return keys[sizes.index(max(sizes, key=sizes.count))]

    def in_order(self) -> Iterator[Frame]:
        """Every frame, from the first on."""
        return (_to_frame(f) for f in self._decode() if (f.height, f.width) == self.shape)

    def _decode(self, key_step: int | None = None) -> Iterator["av.VideoFrame"]:
        """Every frame, or only every `key_step`-th key frame."""
        with self._opened() as stream:
            # Damage must raise an error at its own packet, which frame threads would delay.
            stream.codec_context.thread_type = "SLICE"
            stream.codec_context.options = {"err_detect": "explode"}
            packets = self._packets(stream)
            if key_step:
                keys = enumerate(packet for packet in packets if packet.is_keyframe)
                packets = (packet for number, packet in keys if number % key_step == 0)
                for packet in packets:
                    # Drained at once, or the decoder would reorder or drop isolated frames.
                    decoded = [*self._send(stream, packet), *self._send(stream, None)]
                    stream.codec_context.flush_buffers()
                    self.frames_read += len(decoded)
                    yield from decoded
            else:
                for item in itertools.chain(packets, [None]):
                    yield from self._send(stream, item)

    def _send(self, stream: "av.VideoStream", packet: "av.Packet | None") -> list["av.VideoFrame"]:
        import av

        try:
            decoded = stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []
        self.damaged |= any(frame.is_corrupt for frame in decoded)
        return [frame for frame in decoded if not frame.is_corrupt]

    def _packets(self, stream: "av.VideoStream") -> Iterator["av.Packet"]:
        import av

        try:
            for packet in stream.container.demux(stream):  # type: ignore[attr-defined]
                self.damaged |= packet.is_corrupt
                if packet.size:
                    yield packet
        except av.FFmpegError:
            self.damaged = True

    @contextmanager
    def _opened(self) -> Iterator["av.VideoStream"]:
        import av

        # Phones write tags in other encodings than UTF-8. PyAV accepts them by itself from 19 on.
        tags: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
        try:
            if not Path(self.path).stat().st_size:
                raise InputError(f"{self.path} is empty")
            with (
                Path(self.path).open("rb") as file,
                av.open(file, "r", container_options=_OPTIONS, **tags) as movie,
            ):
                stream = movie.streams.best("video")
                if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                    raise InputError(f"{self.path} holds no video that can be decoded")
                if stream.disposition & av.stream.Disposition.attached_pic:
                    raise InputError(f"{self.path} holds a cover picture, and no video")
                if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
                    limit = MAX_FRAME_PIXELS // 10**6
                    raise InputError(f"{self.path} has frames over the limit of {limit} megapixels")
                yield stream
        except av.FFmpegError as error:
            raise InputError(
                f"{self.path} is truncated, damaged or not a supported video: {error.strerror}"
            ) from error
        except OSError as error:
            raise InputError(f"{self.path} could not be read: {error.strerror}") from error


def _is_among(frame: "av.VideoFrame", times: list[int | None]) -> bool:
    return frame.pts in times and (frame.pts is not None or frame.key_frame)


def _to_frame(frame: "av.VideoFrame") -> Frame:
    from av.video.frame import PictureType

    is_deep = frame.format.components[0].bits > 8
    pixels = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
    return Frame(np.ascontiguousarray(pixels), frame.pict_type == PictureType.I)
