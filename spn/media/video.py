"""Decoding video as a stream, on its stored pixel grid."""

import functools
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spn.errors import InputError
from spn.media.formats import is_photo, read_head
from spn.storage import StrPath, file_digest

if TYPE_CHECKING:
    import av

# These suffixes are used only for video. Others, such as `.ts` and `.MOD`, are told by content.
_SUFFIXES = ".mp4 .m4v .mov .3gp .3g2 .mkv .webm .avi .mts .m2ts .mpg .mpeg .vob .wmv .flv .mxf .dv"
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
MAX_FRAME_PIXELS = 40_000_000  # 8K fits.
# FFmpeg's other formats include playlists, which open further files, and text shown as a picture.
_FORMATS = """
    mov matroska avi mpegts mpeg asf flv ogg mxf dv rm wtv nut ivf dhav ifv yuv4mpegpipe
    h264 hevc vvc obu mpegvideo m4v vc1
"""
_OPTIONS = {"format_whitelist": ",".join(_FORMATS.split()), "protocol_whitelist": "none"}
_CONTAINER = re.compile(rb".{4}ftyp|\x1a\x45\xdf\xa3|RIFF.{4}AVI ", re.DOTALL)
# Colour matrices, numbered as in H.273, that FFmpeg converts. All keep brightness in one plane,
# which is where the pattern lies, so any other is read as BT.2020 at a cost in colour alone.
_CONVERTIBLE, _BT2020 = (0, 1, 2, 4, 5, 6, 7, 9), 9
_PROGRESSIVE = 1  # FFmpeg's field order for whole frames.
FIELD_SAMPLE = 32  # Packets decoded to learn whether each holds a frame or a field.
SIZE_SAMPLES = 5
DECODED_PER_FRAME = 12  # Predicted frames cannot be skipped, so this bounds the cost of each kept.


class Frame(NamedTuple):
    """(H, W, 3) RGB pixels, uint16 if the clip has over 8 bits, and whether it is an I-frame."""

    pixels: np.ndarray
    is_intra: bool


class _NoVideoError(InputError):
    """FFmpeg reads the file, and finds only sound or the like."""


def is_video(path: object) -> bool:
    """Whether FFmpeg finds video in `path`, or else its start or name is that of a ruined clip."""
    if not (isinstance(path, str | os.PathLike) and Path(path).is_file()):
        return False
    if is_photo(head := read_head(path)):
        return False
    is_named = Path(path).suffix.lower() in VIDEO_SUFFIXES
    try:
        with _video_stream(path) as stream:
            # Any bytes may pass for a bare stream, but they then give it no size.
            return is_named or bool(
                _CONTAINER.match(head) or (stream.codec_context and stream.codec_context.width)
            )
    except _NoVideoError:
        return is_named
    except InputError:
        return is_named or bool(_CONTAINER.match(head))


class Clip:
    """A video file. Opening it lists its packets, and decodes only a few key frames.

    Attributes:
        first: A frame from the start. If the size changes, only the commonest is read.
        length: Frames that a player would show.
        frames_read: Frames decoded so far.
        damaged: Whether frames are missing, or some could not be decoded.
    """

    def __init__(self, path: StrPath) -> None:
        self.path, self.length, self.frames_read, self.damaged = path, 0, 0, False
        self._keys = self._lead = 0
        with self._opened() as stream:  # A recording that was split may begin between key frames.
            self._lead = next((n for n, p in enumerate(self._packets(stream)) if p.is_keyframe), 0)
        self._is_field_coded = self._has_a_field_to_a_packet()
        with self._opened() as stream:
            for first_packet, *_ in self._pictures(stream):
                if not first_packet.is_discard:  # An edit list hides it.
                    self.length += 1
                    self._keys += first_packet.is_keyframe
        first = self._first_of_usual_size()
        if first is None:
            raise InputError(f"{path} is truncated or damaged: no frame could be decoded")
        self.first, self.frames_read = _to_frame(first), 0
        self.shape: tuple[int, int] = first.height, first.width

    @functools.cached_property
    def sha256(self) -> str:
        return file_digest(self.path)

    def frames(self, most: int) -> Iterator[Frame]:
        """Yield up to `most` frames: key frames from all along the clip, then others."""
        self.frames_read, given = 0, []
        for frame in self._key_frames(most):
            if (frame.height, frame.width) == self.shape:
                given.append(frame.pts)
                yield _to_frame(frame)
        keys_read, wanted = self.frames_read, most - len(given)
        # Key frames that are spread thinly may fall short of `most`, but never of half of it.
        are_keys_enough = self._keys > most and 2 * keys_read >= most
        if not (others := self.length - keys_read) or not wanted or are_keys_enough:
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
        keys = list(self._key_frames(SIZE_SAMPLES))
        sizes = [(frame.height, frame.width) for frame in keys]
        if not keys:
            return next(self._decode(), None)
        return keys[sizes.index(max(sizes, key=sizes.count))]

    def in_order(self) -> Iterator[Frame]:
        """Yield every frame, from the first on."""
        return (_to_frame(f) for f in self._decode() if (f.height, f.width) == self.shape)

    def _has_a_field_to_a_packet(self) -> bool:
        """Whether each packet holds half a frame, as in AVCHD. Only decoding shows this."""
        with self._opened() as stream:
            decoder = stream.codec_context
            if decoder.name != "h264" or decoder.field_order == _PROGRESSIVE:
                return False
            shown = (packet for packet in self._packets(stream) if not packet.is_discard)
            packets = list(itertools.islice(shown, FIELD_SAMPLE))
            frames = _leniently(stream, packets)
            return any(f.interlaced_frame for f in frames) and len(frames) < 0.75 * len(packets)

    def _decode(self) -> Iterator["av.VideoFrame"]:
        """Yield every frame that is undamaged."""
        with self._opened() as stream:
            for packet in itertools.chain(self._packets(stream), [None]):
                frames, is_whole = _strictly(stream, [packet])
                self.damaged |= not is_whole
                yield from frames

    def _key_frames(self, most: int) -> Iterator["av.VideoFrame"]:
        """Yield up to `most` evenly spaced key frames, each decoded by itself."""
        with self._opened() as stream:
            keys = (p for p in self._pictures(stream) if p[0].is_keyframe and not p[0].is_discard)
            for packets in itertools.islice(keys, 0, None, math.ceil(max(self._keys, 1) / most)):
                # Drained at once, or the decoder would reorder or drop isolated frames.
                frames, is_whole = _strictly(stream, [*packets, None])
                stream.codec_context.flush_buffers()
                # With intra refresh a key frame is a predicted one, and is bound to fail alone.
                if not (is_whole or frames or _is_predicted(stream, packets)):
                    self.damaged = True
                self.frames_read += len(frames[:1])
                yield from frames[:1]

    def _pictures(self, stream: "av.VideoStream") -> Iterator[list["av.Packet"]]:
        """Yield the packets of each frame."""
        held: list[av.Packet] = []
        for packet in self._packets(stream):
            if held and packet.is_keyframe and not held[0].is_keyframe:  # A field was alone.
                yield held
                held = []
            held.append(packet)
            if len(held) > self._is_field_coded:
                yield held
                held = []
        if held:
            yield held

    def _packets(self, stream: "av.VideoStream") -> Iterator["av.Packet"]:
        """Yield the packets from the first key frame on, and note any damage."""
        import av

        count = given = last_time = 0
        try:
            for packet in stream.container.demux(stream):  # type: ignore[attr-defined]
                self.damaged |= packet.is_corrupt
                count += packet.size > 0 or packet.dts is not None
                last_time = packet.dts or last_time
                given += packet.size > 0
                if packet.size and given > self._lead:
                    yield packet
        except av.FFmpegError:
            self.damaged = True
        self.damaged |= _ends_early(stream, count, last_time)

    @contextmanager
    def _opened(self) -> Iterator["av.VideoStream"]:
        with _video_stream(self.path) as stream:
            if (decoder := stream.codec_context) is None:
                raise InputError(f"{self.path} holds no video that can be decoded")
            if decoder.width * decoder.height > MAX_FRAME_PIXELS:
                limit = MAX_FRAME_PIXELS // 10**6
                raise InputError(f"{self.path} has frames over the limit of {limit} megapixels")
            # Damage must raise an error at its own packet, which frame threads would delay.
            decoder.thread_type, decoder.options = "SLICE", {"err_detect": "explode"}
            yield stream


@contextmanager
def _video_stream(path: StrPath) -> Iterator["av.VideoStream"]:
    import av

    # Phones write tags in other encodings than UTF-8. PyAV accepts them by itself from 19 on.
    tags: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
    try:
        if not Path(path).stat().st_size:
            raise InputError(f"{path} is empty")
        with (
            Path(path).open("rb") as file,
            av.open(file, "r", container_options=_OPTIONS, **tags) as movie,
        ):
            stream = movie.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise _NoVideoError(f"{path} holds no video that can be decoded")
            if stream.disposition & av.stream.Disposition.attached_pic:
                raise _NoVideoError(f"{path} holds a cover picture, and no video")
            yield stream
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is truncated, damaged or not a supported video: {error.strerror}"
        ) from error
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error


def _ends_early(stream: "av.VideoStream", packets: int, last_time: int) -> bool:
    """Whether the clip has fewer packets than its index promises.

    The stated number of frames is no guide, because it also counts trimmed and dropped ones.
    """
    if stream.container.format.name == "avi":  # Its index comes last, and its times count frames.
        return stream.frames - last_time > max(stream.average_rate or 0, 1)
    return packets < len(stream.index_entries)


def _strictly(
    stream: "av.VideoStream", packets: Iterable["av.Packet | None"]
) -> tuple[list["av.VideoFrame"], bool]:
    """Return the undamaged frames of these packets, and whether nothing was wrong.

    A packet of None drains the decoder.
    """
    import av

    frames, is_whole = [], True
    for packet in packets:
        try:
            frames += stream.codec_context.decode(packet)
        except av.FFmpegError:
            is_whole = False
    whole = [frame for frame in frames if not frame.is_corrupt]
    return whole, is_whole and len(whole) == len(frames)


def _leniently(stream: "av.VideoStream", packets: list["av.Packet"]) -> list["av.VideoFrame"]:
    """Decode the packets as a player would, with a separate decoder that conceals damage."""
    import av

    decoder = av.VideoCodecContext.create(stream.codec_context.name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata, decoder.options = stream.codec_context.extradata, {"flags2": "+showall"}
    frames = []
    for packet in [*packets, None]:
        with suppress(av.FFmpegError):
            frames += decoder.decode(packet)
    return frames


def _is_predicted(stream: "av.VideoStream", packets: list["av.Packet"]) -> bool:
    from av.video.frame import PictureType

    return any(frame.pict_type == PictureType.P for frame in _leniently(stream, packets))


def _is_among(frame: "av.VideoFrame", times: list[int | None]) -> bool:
    return frame.pts in times and (frame.pts is not None or frame.key_frame)


def _to_frame(frame: "av.VideoFrame") -> Frame:
    from av.video.frame import PictureType

    is_deep = frame.format.components[0].bits > 8
    if frame.colorspace not in _CONVERTIBLE:
        frame.colorspace = _BT2020
    pixels = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
    return Frame(np.ascontiguousarray(pixels), frame.pict_type == PictureType.I)
