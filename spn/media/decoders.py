"""One decoder for each family of still images. Making one reads the header alone."""

from contextlib import suppress
from typing import BinaryIO, Protocol

import numpy as np
from PIL import ExifTags, Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from spn.errors import InputError
from spn.media import heif, jpeg
from spn.media.formats import HEAD, format_of, holds_sensor_data
from spn.media.metadata import BAD_TAGS, Metadata, metadata_of
from spn.media.orientation import TRANSPOSING, inverse, oriented

# `Image.open` is avoided, because its global limit on pixels would bar the photos of 200 MP phones.
_PLUGINS: dict[str | None, type[ImageFile]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "TIFF": TiffImageFile,
    "WEBP": WebPImageFile,
    "AVIF": AvifImageFile,
    "BMP": BmpImageFile,
    "PPM": PpmImageFile,
    "GIF": GifImageFile,
}
_LIBRAW_FLIPS = (1, 2, 4, 3, 5, 8, 6, 7)


class Decoder(Protocol):
    """The first picture of a file. `shape` is the (height, width) of its stored grid.

    `damage` is set by `pixels`, if the picture decodes but is not all as it was written.
    """

    format: str
    shape: tuple[int, int]
    damage: str | None

    def metadata(self) -> Metadata:
        """Return what the header says about the picture's source."""

    def orientation(self) -> int:
        """Return the EXIF orientation that turns the stored grid upright."""

    def pixels(self) -> np.ndarray:
        """Decode (H, W) or (H, W, 3) pixels on the stored grid, as uint8 or full-range uint16."""


def decoder_for(file: BinaryIO, label: str, at_least: int | None = None) -> Decoder:
    """Choose a decoder by the file's content, and never by its name.

    A JPEG may be decoded at a reduced size whose sides are no shorter than `at_least`.
    """
    head = file.read(HEAD)
    file.seek(0)
    if not head:
        raise InputError(f"{label} is empty")
    name = format_of(head)
    if name == "raw" or (name == "TIFF" and holds_sensor_data(file)):
        return _Raw(file, label)
    if name == "HEIF":
        return _Heif(file)
    if name not in _PLUGINS:
        raise InputError(
            f"{label} is not an image in a supported format" + f": {name}" * bool(name)
        )
    return _Pillow(file, _PLUGINS[name](file), label, at_least)


class _Pillow:
    damage: str | None = None

    def __init__(self, file: BinaryIO, image: ImageFile, label: str, at_least: int | None) -> None:
        self._file, self._image = file, image
        self.format, self.shape = str(image.format), (image.height, image.width)
        if image.mode == "F" or (image.mode == "I" and image.format != "PPM"):
            raise InputError(f"{label} holds signed or 32-bit samples, which are not read")
        self._bits, self._turned_by = 16, 1
        if isinstance(image, TiffImageFile):  # Pillow turns a TIFF upright, and drops the tag.
            tags, tag = image.tag_v2, ExifTags.Base
            self.shape = tags[tag.ImageLength], tags[tag.ImageWidth]
            self._bits = max(tags.get(tag.BitsPerSample, (1,)))
            self._turned_by = self._tagged_orientation()
        if at_least:
            image.draft(None, (at_least, at_least))
        self._layout = image.tile[0].args if image.tile else None

    def metadata(self) -> Metadata:
        image, xmp = self._image, self._image.info.get("xmp")
        tables = image.quantization if isinstance(image, JpegImageFile) else {}
        return metadata_of(
            self.format,
            self.shape,
            _tiff_tags(self._file) if self.format == "TIFF" else _exif(image.info.get("exif")),
            xmp if isinstance(xmp, bytes) else b"",
            jpeg.quality(tables[min(tables)]) if tables else None,
        )

    def orientation(self) -> int:
        return self._turned_by if self.format == "TIFF" else self._tagged_orientation()

    def pixels(self) -> np.ndarray:
        if (deep := self._deep_pixels()) is not None:
            return _without_alpha(deep)
        image = self._image
        if isinstance(image, JpegImageFile):
            plain_jpeg, self.damage = jpeg.decode(self._contents(), image.size[::-1], image.mode)
            if plain_jpeg is not None:
                return plain_jpeg
        if isinstance(image, TiffImageFile):  # It applies Pillow's limit unless it has its memory.
            image.im = Image.new(image.mode, self.shape[::-1], None).im
        if image.mode.startswith("I"):
            pixels = _full_range(np.asarray(image).astype(np.uint16), 2**self._bits - 1)
        else:
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            # Converting a palette with transparency straight to RGB draws a warning.
            plain = image.convert("RGBA") if image.mode == "P" else image
            pixels = np.asarray(plain if plain.mode == mode else plain.convert(mode))
        return oriented(pixels, inverse(self._turned_by))

    def _tagged_orientation(self) -> int:
        with suppress(*BAD_TAGS):
            return self._image.getexif().get(ExifTags.Base.Orientation, 1)
        return 1

    def _deep_pixels(self) -> np.ndarray | None:
        """Decode colour of over 8 bits, or return None if the picture has none.

        Pillow would cut it to 8 bits, and much of the pattern lies in the lower bits.
        """
        import imagecodecs

        is_colour = self._image.mode in ("RGB", "RGBA")
        if self.format == "PNG" and is_colour and ";16" in str(self._layout):
            return imagecodecs.png_decode(self._contents())
        if self.format == "TIFF" and is_colour and self._bits == 16:
            pixels = imagecodecs.tiff_decode(self._contents())
            return pixels if pixels.shape[:2] == self.shape else np.moveaxis(pixels, 0, -1)
        if self.format == "PPM" and is_colour and isinstance(self._layout, tuple):
            return self._deep_ppm(self._layout[-1])
        if self.format == "AVIF":
            data = self._contents()
            flags = data[data.find(b"av1C") + 6]  # Bit 6 means over 8 bits, and bit 5 means 12.
            if flags & 0x40 and (pixels := imagecodecs.avif_decode(data, index=0)).itemsize == 2:
                return _full_range(pixels, 4095 if flags & 0x20 else 1023)
        return None

    def _deep_ppm(self, top: int) -> np.ndarray | None:
        import cv2

        if top <= 255:
            return None
        pixels = cv2.imdecode(np.frombuffer(self._contents(), np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise EOFError("it ends early")
        return _full_range(pixels[..., ::-1], top)

    def _contents(self) -> bytes:
        self._file.seek(0)
        return self._file.read()


class _Heif:
    """Decodes HEIF. libheif always turns a picture upright, so that turn is undone."""

    format = "HEIF"
    damage: str | None = None

    def __init__(self, file: BinaryIO) -> None:
        import pillow_heif

        pictures = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
        self._image, self._turned_by = pictures[pictures.primary_index], heif.orientation(file)
        width, height = self._image.size
        self.shape = (width, height) if self._turned_by in TRANSPOSING else (height, width)

    def metadata(self) -> Metadata:
        info = self._image.info
        return metadata_of(self.format, self.shape, _exif(info.get("exif")), info.get("xmp") or b"")

    def orientation(self) -> int:
        return self._turned_by

    def pixels(self) -> np.ndarray:
        pixels = _without_alpha(np.asarray(self._image))
        if pixels.itemsize == 2:  # The library shifts deep samples to the top bits.
            spare = 16 - self._image.info["bit_depth"]
            pixels = _full_range(pixels >> spare, 65535 >> spare)
        return oriented(pixels, inverse(self._turned_by))


class _Raw:
    """Develops a raw file plainly, without denoising, brightening, turning or lens correction."""

    format = "raw"
    damage: str | None = None

    def __init__(self, file: BinaryIO, label: str) -> None:
        try:
            import rawpy
        except ImportError as error:
            raise InputError(
                f"{label} is a camera raw file; to read it, pip install 'spn-forensics[raw]'"
            ) from error
        try:
            self._raw = rawpy.imread(file)
        except rawpy.LibRawError as error:
            raise InputError(f"{label} is a raw file that is damaged or not supported") from error
        sizes = self._raw.sizes
        self._file, self.shape, self._flip = file, (sizes.height, sizes.width), sizes.flip

    def metadata(self) -> Metadata:
        return metadata_of(self.format, self.shape, _tiff_tags(self._file))

    def orientation(self) -> int:
        return _LIBRAW_FLIPS[self._flip % 8]

    def pixels(self) -> np.ndarray:
        import rawpy

        try:
            with self._raw as raw:
                developed = raw.postprocess(
                    output_bps=16,
                    gamma=(2.4, 12.92),
                    use_camera_wb=True,
                    no_auto_bright=True,
                    adjust_maximum_thr=0,
                    user_flip=0,
                )
        except rawpy.LibRawError as error:
            raise ValueError("its raw data cannot be decoded") from error
        return _without_alpha(developed)


def _exif(block: bytes | None) -> Image.Exif:
    tags = Image.Exif()
    with suppress(*BAD_TAGS):
        tags.load(block or b"")
        return tags
    return Image.Exif()


def _tiff_tags(file: BinaryIO) -> Image.Exif:
    tags = Image.Exif()
    file.seek(0)
    with suppress(*BAD_TAGS):
        tags.load_from_fp(file)
        return tags
    return Image.Exif()


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if pixels.shape[-1] < 3 else pixels[..., :3]


def _full_range(pixels: np.ndarray, top: int) -> np.ndarray:
    if top == 65535:
        return pixels
    return np.rint(np.arange(65536).clip(max=top) * (65535 / top)).astype(np.uint16)[pixels]
