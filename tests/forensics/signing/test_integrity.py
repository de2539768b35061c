"""Verdicts of `spn.sign` and `spn.verify` on planted edits and harmless copies."""

import io
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import spn
from spn.datasets.edits.forgeries import SMALL_AREAS, SMALL_KINDS, forge
from spn.datasets.edits.operations import paper_operations, recompress, retone, scale
from spn.datasets.edits.pairs import find_pairs
from spn.media.appearance import read_appearance
from spn.report.changes import change_picture

MODELS = "default", "compact"
SECRET = "a secret of some length"
HARMLESS = paper_operations() | {
    "web": lambda photo: recompress(scale(photo, 0.6), 70),
    "webp": lambda photo: recompress(photo, 75, "WEBP"),
    "gamma": lambda photo: retone(photo, gamma=0.9),
    "sixteen_bits": lambda photo: photo.astype(np.uint16) * 257,
}


def solid(colour, side=200):
    return np.full((side, side, 3), colour, np.uint8)


@pytest.mark.parametrize("model", MODELS)
def test_harmless_copies_are_authentic(photos, model):
    for photo in photos:
        signature = spn.sign(photo, model=model)
        for name, operation in HARMLESS.items():
            result = spn.verify(operation(photo), signature)
            assert (name, result.code, result.regions) == (name, "unchanged", ())
            assert result.distance <= result.threshold


@pytest.mark.parametrize("key", [None, SECRET])
@pytest.mark.parametrize("model", MODELS)
def test_a_splice_is_found_in_a_shrunken_copy(photo, spliced, model, key):
    signature = spn.sign(photo, model=model, key=key)
    result = spn.verify(recompress(scale(spliced, 0.5), 75), signature, key=key)
    assert result.verdict == "tampered"
    (box,) = result.regions
    np.testing.assert_allclose(
        (box.left, box.top, box.right, box.bottom), (20, 75, 50, 100), atol=10
    )


@pytest.mark.parametrize("kind", SMALL_KINDS)
def test_small_edits_are_found_after_recompression(photos, kind):
    rng = np.random.default_rng(0)
    found = []
    for photo in photos * 4:
        forgery = forge(photo, kind, rng, donor=photo, areas=SMALL_AREAS)
        result = spn.verify(recompress(forgery.pixels, 70), spn.sign(photo))
        found.append(
            any(forgery.mask[r.top : r.bottom, r.left : r.right].any() for r in result.regions)
        )
    assert np.mean(found) >= 0.85


@pytest.mark.parametrize("side", [1, 32, 200])
def test_solid_blue_is_not_solid_white(side):
    result = spn.verify(solid(255, side), spn.sign(solid((0, 0, 255), side)))
    assert (result.verdict, result.code) == ("different", "another_picture")


def test_a_mark_on_a_blank_page_is_not_explained_as_contrast():
    marked = cv2.circle(solid(250), (120, 60), 12, (200, 200, 200), -1)
    assert spn.verify(marked, spn.sign(solid(250))).verdict == "tampered"


@pytest.mark.parametrize(
    "reframe",
    [
        lambda p: p[:, 30:],
        lambda p: p[2:-2, 3:-3],
        lambda p: p[4:, 6:],
        lambda p: p[26:-26, 39:-39],
        lambda p: np.pad(p, ((20, 20), (30, 30), (0, 0))),
        lambda p: cv2.resize(p, (300, 300)),
        lambda p: np.roll(p, 12, axis=1),
        np.rot90,
        np.fliplr,
    ],
)
def test_the_compact_hash_neither_accepts_nor_accuses_another_framing(photos, reframe):
    for photo in photos:
        result = spn.verify(reframe(photo), spn.sign(photo, model="compact"))
        assert (result.verdict, result.code) == ("inconclusive", "framing_differs")
        assert np.isfinite(result.distance)


@pytest.mark.parametrize("model", MODELS)
def test_a_thumbnail_is_never_accused(photo, spliced, model):
    result = spn.verify(scale(spliced, 0.25), spn.sign(photo, model=model))
    assert (result.code, result.regions) == ("too_small", ())


@pytest.mark.parametrize("model", [*MODELS, "mv_shps"])
def test_a_large_rotated_jpeg_agrees_with_its_export(photo, tmp_path, model):
    exif = Image.Exif()
    exif[274] = 6
    stored = np.rot90(cv2.resize(photo, (2313, 1542), interpolation=cv2.INTER_CUBIC))
    Image.fromarray(stored).save(tmp_path / "camera.jpg", exif=exif, quality=92)
    assert spn.verify(photo, spn.sign(tmp_path / "camera.jpg", model=model)).verdict == "authentic"
    assert spn.verify(tmp_path / "camera.jpg", spn.sign(photo, model=model)).verdict == "authentic"


@settings(max_examples=30)
@given(
    st.integers(1, 300),
    st.integers(1, 300),
    st.sampled_from([(), (3,)]),
    st.sampled_from([np.uint8, np.uint16]),
    st.none() | st.just(SECRET),
)
def test_any_image_matches_its_own_signature(height, width, channels, dtype, key):
    rng = np.random.default_rng(height * width)
    image = rng.integers(np.iinfo(dtype).max, size=(height, width, *channels), dtype=dtype)
    image.flags.writeable = False
    for model, sizes in ("compact", [160]), ("default", range(8192)):
        stored = bytes(spn.sign(image, model=model, key=key))
        assert len(stored) in sizes
        assert spn.verify(image, spn.Signature.from_bytes(stored), key=key).verdict == "authentic"


def test_the_papers_method_points_at_a_large_splice(photos, photo):
    edited = photo.copy()
    edited[:110, :160] = photos[0][:110, 100:260]
    signature = spn.sign(photo, model="mv_shps", key=SECRET)
    assert spn.verify(recompress(photo, 70), signature, key=SECRET).verdict == "authentic"
    result = spn.verify(edited, signature, key=SECRET)
    assert (result.verdict, result.model) == ("tampered", "mv_shps-2")
    assert result.regions[0].left < 160
    assert result.regions[0].top < 110


def test_the_change_picture_dims_all_but_the_edit(photo, spliced):
    png = change_picture(read_appearance(spliced), spn.verify(spliced, spn.sign(photo)))
    picture = np.asarray(Image.open(io.BytesIO(png)))
    np.testing.assert_array_equal(picture[165:185, 55:85], spliced[165:185, 55:85])
    np.testing.assert_array_equal(picture[:100], spliced[:100] // 2)


def test_the_default_imports_nothing_slow():
    script = (
        "import sys, numpy, spn; image = numpy.zeros((9, 9), 'uint8');"
        "spn.verify(image, spn.sign(image));"
        "print({'torch', 'numba', 'scipy', 'sklearn', 'skimage', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_error_on_casia(real_data):
    wrong = []
    for pair in find_pairs(real_data / "casia1")[:8]:
        original, forgery = pair.read()
        signature = spn.sign(original)
        for operation in paper_operations().values():
            wrong.append(spn.verify(operation(original), signature).verdict != "authentic")
            wrong.append(spn.verify(operation(forgery), signature).verdict != "tampered")
    assert np.mean(wrong) <= 0.016
