import hashlib
import io

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from spn import InputError
from spn.media.files import list_photos
from spn.media.images import describe, read_photo, read_pixels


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
        tifffile.imwrite(
            tmp_path / "d.tif", np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig="separate"
        )
    for path in tmp_path.iterdir():
        assert np.array_equal(read_pixels(path), deep), path.name


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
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


def test_an_oversized_file_is_refused_from_its_header(tmp_path):
    (path := tmp_path / "a.pgm").write_bytes(b"P5 20000 20000 255 ")
    with pytest.raises(InputError, match="megapixels"):
        read_photo(path)


@pytest.mark.parametrize(
    "array",
    [np.zeros((9, 9)), np.zeros((9, 9, 4), "u1"), np.zeros(9, "u1"), np.zeros((0, 9), "u1"), [[1]]],
)
def test_unusable_arrays_are_named(array):
    with pytest.raises(InputError, match="an image"):
        read_photo(array)


def test_folders_give_their_visible_photos(tmp_path):
    for name in ("b.JPG", "sub/a (1), ü.png", "._b.JPG", ".hidden/c.jpg", "Thumbs.db", "b.xmp"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_photos([tmp_path]) == [tmp_path / "b.JPG", tmp_path / "sub/a (1), ü.png"]
