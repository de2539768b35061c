import hashlib
import io
import subprocess
import sys

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from spn import InputError
from spn.media.files import list_photos
from spn.media.images import describe, read_photo, read_pixels, read_shape
from spn.media.orientation import orient, oriented


@pytest.fixture
def pixels(rng):
    return rng.integers(256, size=(40, 56, 3), dtype=np.uint8)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_orientation_is_applied_only_on_request(tmp_path, pixels, suffix, orientation):
    picture, path = Image.fromarray(pixels), tmp_path / f"a.{suffix}"
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    picture.save(path, exif=picture.getexif(), lossless=True)
    assert np.array_equal(read_pixels(path), pixels)
    assert describe(path) == (hashlib.sha256(path.read_bytes()).hexdigest(), (40, 56))
    upright = read_photo(path, upright=True)
    assert np.array_equal(upright.pixels, ImageOps.exif_transpose(picture))
    assert upright.shape == upright.pixels.shape[:2]


@pytest.mark.parametrize("shape", [(40, 56), (40, 56, 3)])
def test_sixteen_bits_are_kept(tmp_path, rng, shape):
    deep = rng.integers(2**16, size=shape, dtype=np.uint16)
    cv2.imwrite(str(tmp_path / "a.png"), deep[..., ::-1] if deep.ndim == 3 else deep)
    tifffile.imwrite(tmp_path / "b.tif", deep, byteorder=">", extratags=[(274, "H", 1, 6)])
    tifffile.imwrite(tmp_path / "c.tif", deep, compression="lzw")
    if deep.ndim == 2:
        cv2.imwrite(str(tmp_path / "e.pgm"), deep)
    else:
        cv2.imwrite(str(tmp_path / "e.ppm"), deep[..., ::-1])
        (tmp_path / "f.png").write_bytes(imagecodecs.png_encode(np.dstack([deep, deep[..., 0]])))
        tifffile.imwrite(
            tmp_path / "d.tif", np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig="separate"
        )
    for path in tmp_path.iterdir():
        assert np.array_equal(read_pixels(path), deep), path.name


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@given(share=st.floats(0, 0.9))
def test_a_truncated_file_is_an_error(tmp_path_factory, kind, share):
    buffer = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(
        buffer, kind
    )
    path = tmp_path_factory.mktemp("cut") / "photo.jpg"
    path.write_bytes(buffer.getvalue()[: int(share * buffer.tell())])
    with pytest.raises(InputError, match=r"photo\.jpg is (empty|truncated|not an image)"):
        read_photo(path)


@pytest.mark.parametrize("side", [15812, 90000])
def test_an_oversized_file_is_refused_from_its_header(tmp_path, side):
    (path := tmp_path / "a.pgm").write_bytes(b"P5 16320 12240 255 ")
    assert read_shape(path) == (12240, 16320)
    path.write_bytes(b"P5 %d %d 255 " % (side, side))
    with pytest.raises(InputError, match="megapixels"):
        read_photo(path)


@pytest.mark.parametrize(
    "array",
    [np.zeros((9, 9)), np.zeros((9, 9, 4), "u1"), np.zeros(9, "u1"), np.zeros((0, 9), "u1"), [[1]]],
)
def test_unusable_arrays_are_named(array):
    with pytest.raises(InputError, match="an image"):
        read_photo(array)


def test_lossless_forms_give_the_same_pixels(tmp_path, pixels):
    picture = Image.fromarray(pixels).quantize(64)
    plain = picture.convert("RGB")
    picture.save(tmp_path / "palette.png", transparency=3)
    picture.save(tmp_path / "palette.gif")
    plain.convert("RGBA").save(tmp_path / "alpha.TIF", compression="tiff_lzw")
    plain.save(tmp_path / "pages.tif", save_all=True, append_images=[plain.rotate(180)])
    plain.save(tmp_path / "wrong.jpg", "BMP")
    plain.save(tmp_path / "wrong.dng", "TIFF")
    plain.save(tmp_path / "plain.ppm")
    plain.convert("CMYK").save(tmp_path / "ink.tif")
    tifffile.imwrite(tmp_path / "big.tif", np.asarray(plain), bigtiff=True, tile=(16, 16))
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(np.asarray(plain), level=100))
    for path in tmp_path.iterdir():
        assert np.array_equal(read_pixels(path), plain), path.name


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heic_is_read_on_its_stored_grid(tmp_path, rng, orientation):
    pixels = rng.integers(256, size=(66, 97, 3), dtype=np.uint8)
    picture, path = Image.fromarray(pixels), tmp_path / "a.jpg"
    stored = pillow_heif.from_pillow(picture)
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    exif = picture.getexif().tobytes()
    stored.save(path, exif=exif, quality=-1, chroma=444, matrix_coefficients=0)
    assert read_shape(path) == (66, 97)
    assert np.array_equal(read_pixels(path), pixels)
    assert np.array_equal(read_pixels(path, upright=True), ImageOps.exif_transpose(picture))
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(InputError, match="truncated"):
        read_pixels(path)


def test_ten_bits_are_kept(tmp_path, rng):
    deep = rng.integers(1024, size=(64, 64, 3), dtype=np.uint16)
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(deep, level=100, bitspersample=10))
    heic = pillow_heif.from_bytes("RGB;16", (64, 64), (deep << 6).tobytes())
    heic.save(tmp_path / "a.heic", quality=-1, chroma=444, matrix_coefficients=0)
    for path in tmp_path.iterdir():
        assert np.array_equal(read_pixels(path), np.rint(deep / 1023 * 65535)), path.name


@pytest.fixture
def raw_file(tmp_path):
    """A DNG under a wrong name: a small preview, then a mosaic that is bright at the top left."""
    mosaic = np.full((96, 128), 4000, np.uint16)
    mosaic[:32, :32] = 30000
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        tags = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, 6), (271, "s", 0, "Test")]
        file.write(np.zeros((24, 32, 3), np.uint8), subfiletype=1, subifds=1, extratags=tags)
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        file.write(mosaic, photometric="cfa", extratags=pattern)
    return path


def test_raw_gives_the_sensor_and_not_the_preview(raw_file):
    pytest.importorskip("rawpy")
    stored, upright = read_pixels(raw_file), read_pixels(raw_file, upright=True)
    assert (stored.shape, stored.dtype, read_shape(raw_file)) == ((96, 128, 3), "u2", (96, 128))
    assert stored[:24, :24].min() > stored[48:].max()
    assert np.array_equal(upright, np.rot90(stored, -1))
    raw_file.write_bytes(raw_file.read_bytes()[:-9000])
    with pytest.raises(InputError, match="damaged"):
        read_pixels(raw_file)


def test_raw_without_the_extra_names_it(raw_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    with pytest.raises(InputError, match=r"spn-forensics\[raw\]"):
        read_photo(raw_file)


def test_every_real_format_sample_is_read(real_data):
    files = list_photos([real_data / "formats"])
    assert len(files) == 17
    for path in files:
        assert read_photo(path).pixels.shape[:2] == read_shape(path), path.name
    one, six = (read_pixels(real_data / f"formats/Landscape_{n}.jpg", upright=True) for n in (1, 6))
    assert np.abs(one.astype(int) - six).mean() < 8


def test_a_phase_one_file_is_not_read_as_its_thumbnail(tmp_path):
    """It is a TIFF of the thumbnail, with a header of its own after the first eight bytes."""
    Image.new("RGB", (80, 80)).save(path := tmp_path / "a.iiq", "TIFF", compression="tiff_lzw")
    data = path.read_bytes()
    path.write_bytes(data[:8] + b"IIIICwaR" + data[16:])
    with pytest.raises(InputError, match="raw file"):
        read_shape(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp"])
def test_pillows_own_limit_does_not_apply(tmp_path, pixels, monkeypatch, suffix):
    Image.fromarray(pixels).save(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_pixels(path).shape == pixels.shape


def test_importing_changes_no_global_setting():
    code = (
        "import warnings, numpy; from PIL import Image;"
        "state = lambda: (Image.MAX_IMAGE_PIXELS, list(warnings.filters)); before = state();"
        "import spn.media.files, spn.media.images; assert state() == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("orientation", range(9))
def test_the_fast_turn_equals_the_plain_one(rng, orientation):
    colour = rng.integers(65536, size=(5, 7, 4), dtype=np.uint16)[..., :3]
    for pixels in (colour, colour[..., 0].astype(np.uint8), colour[::-1, :, 1].astype(np.float32)):
        turned = oriented(pixels, orientation)
        assert turned.flags.c_contiguous
        assert np.array_equal(turned, orient(pixels, orientation))
