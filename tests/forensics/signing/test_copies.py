"""Copies as they turn up: reframed, of documents, with transparency, and with several pages."""

from dataclasses import astuple

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import spn
from hashing.sketch import coding
from spn.datasets.edits.documents import document, with_plate
from spn.datasets.edits.operations import recompress, retone, saturate, scale
from spn.datasets.edits.reframings import REFRAMINGS, reposted


@pytest.fixture(scope="module")
def signature(photo):
    return spn.sign(photo)


@pytest.fixture(scope="module")
def page():
    return document(np.random.default_rng(3), (800, 600), figures=4)


def centre(box):
    return np.array([box.left + box.right, box.top + box.bottom]) / 2


@pytest.mark.parametrize("kind", REFRAMINGS)
def test_a_reframed_copy_is_judged_by_what_it_shows(photo, spliced, signature, kind):
    (same, _), (forged, matrix) = (
        REFRAMINGS[kind](x, np.random.default_rng(1)) for x in (photo, spliced)
    )
    rng = np.random.default_rng(0)
    assert spn.verify(reposted(same, rng), signature).verdict == "reframed"
    result = spn.verify(reposted(forged, rng), signature)
    assert result.verdict == "tampered"
    planted = (matrix @ [70 / 384, 175 / 256, 1])[:2] * result.shape[::-1]
    np.testing.assert_allclose(centre(result.regions[0]), planted, atol=15)


def test_the_framing_is_what_was_done(photo, signature):
    cut = Image.fromarray(photo).crop((48, 0, 384, 192))
    copy = ImageOps.expand(ImageOps.mirror(cut).rotate(-90, expand=True), (0, 30, 0, 60), "white")
    framing = spn.verify(np.asarray(copy), signature).framing
    assert framing.changes == ("cropped", "surrounded", "mirrored", "turned")
    assert framing.rotation == pytest.approx(90, abs=0.3)
    np.testing.assert_allclose(astuple(framing.kept), (0.125, 0, 1, 0.75), atol=0.012)
    strips = [astuple(box) for box in framing.added]
    np.testing.assert_allclose(strips, [(0, 0, 192, 30), (0, 366, 192, 426)], atol=4)


def test_a_slight_trim_or_a_stretch_is_not_authentic(photo, signature):
    assert spn.verify(photo[2:-2, 3:-3], signature).framing.changes == ("cropped",)
    assert spn.verify(cv2.resize(photo, (300, 300)), signature).framing.changes == ("stretched",)


def test_another_photo_is_different(photos, signature):
    result = spn.verify(photos[0], signature)
    assert (result.verdict, result.regions, result.framing) == ("different", (), None)


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("converted_to_grey", lambda photo: saturate(photo, 0)),
        ("tone_changed", lambda photo: retone(photo, gamma=0.65)),
        ("colour_changed", lambda photo: np.ascontiguousarray(saturate(photo, 0.4))),
    ],
)
def test_a_change_of_the_whole_picture_is_named_and_hides_no_edit(
    photo, spliced, signature, code, change
):
    result = spn.verify(change(photo), signature)
    assert (result.verdict, result.code) == ("inconclusive", code)
    assert spn.verify(change(spliced), signature).verdict == "tampered"


def test_blur_and_blown_highlights_are_not_edits(photos, page):
    brightened = spn.verify(retone(photos[0], offset=60), spn.sign(photos[0]))
    assert brightened.code == "tone_changed"
    assert (
        spn.verify(cv2.GaussianBlur(page[0], (0, 0), 3), spn.sign(page[0])).verdict
        == "inconclusive"
    )


def test_a_thin_border_round_a_crop_is_not_an_edit(photo, signature):
    copy = cv2.copyMakeBorder(photo[30:, 40:], *[5] * 4, cv2.BORDER_CONSTANT, value=[255] * 3)
    assert spn.verify(recompress(copy, 90), signature).framing.changes == ("cropped", "surrounded")
    assert spn.verify(recompress(copy, 90), signature).verdict == "reframed"


def test_the_compact_hash_names_a_grey_copy(photo):
    assert (
        spn.verify(saturate(photo, 0), spn.sign(photo, model="compact")).code == "converted_to_grey"
    )


def test_a_new_amount_shows_on_a_page(page):
    original, forgery = page
    signature = spn.sign(original)
    assert spn.verify(recompress(scale(original, 0.8), 80), signature).verdict == "authentic"
    regions = spn.verify(recompress(forgery.pixels, 80), signature).regions
    assert regions
    assert all(forgery.mask[r.top : r.bottom, r.left : r.right].any() for r in regions)
    reworded = document(np.random.default_rng(3), (800, 600), wording=np.random.default_rng(0))[0]
    assert spn.verify(reworded, signature).verdict in ("tampered", "different")


def test_the_many_cells_of_a_whole_page_raise_no_false_alarm():
    rng = np.random.default_rng(6)
    for _ in range(15):  # The last of these has a coarse cell that looks edited, taken alone.
        original = document(rng)[0]
        copy = reposted(original, rng)
    assert spn.verify(copy, spn.sign(original)).verdict == "authentic"


def test_the_compact_hash_does_not_vouch_for_text(page):
    assert spn.verify(page[0], spn.sign(page[0], model="compact")).code == "text_unresolved"


def test_a_new_number_shows_on_a_plate(photo):
    original, forgery = with_plate(scale(photo, 3), np.random.default_rng(0), 24, figures=2)
    assert spn.verify(recompress(forgery.pixels, 80), spn.sign(original)).verdict == "tampered"


def test_the_original_shows_what_a_signature_cannot(photo):
    original = scale(photo, 2)
    edited = original.copy()
    edited[300:304, 400:404], edited[300:304, 404:408] = original[300, 400] // 3, 255
    (box,) = spn.verify(edited, original).regions
    np.testing.assert_allclose(centre(box), (404, 302), atol=6)
    assert spn.verify(recompress(original[40:, 60:], 80), original).verdict == "reframed"


def test_every_layer_lies_near_the_exact_gaussian_means(page):
    grey = page[0][..., 0].astype(float)
    for layer in coding.decode(coding.encode(page[0])):
        weights = []
        for pixels, cells in zip(grey.shape, layer.luma.shape, strict=True):
            offsets = (np.arange(pixels) + 0.5) * cells / pixels - 0.5 - np.arange(cells)[:, None]
            bell = np.exp(-0.5 * (offsets / 0.42) ** 2)
            weights.append(bell / bell.sum(axis=1, keepdims=True))
        excess = np.abs(weights[0] @ grey @ weights[1].T - layer.luma) - layer.tolerance
        assert excess.max() < 4  # Signing shrinks first, which moves a cell of sharp text a little.


def stamp(path, text, colour, hidden=None):
    alpha = Image.new("L", (300, 200))
    ImageDraw.Draw(alpha).text((30, 75), text, 255, ImageFont.load_default(40))
    picture = Image.new("RGBA", alpha.size, colour)
    if hidden:
        picture.paste(hidden, (0, 0, 300, 60))
    picture.putalpha(alpha)
    picture.save(path)
    return path


@pytest.mark.parametrize("colour", ["black", "white", "grey"])
def test_transparency_counts_and_invisible_pixels_do_not(tmp_path, colour):
    original = stamp(tmp_path / "a.png", "APPROVED", colour)
    signature = spn.sign(original)
    hidden = stamp(tmp_path / "b.png", "APPROVED", colour, "red")
    assert spn.verify(hidden, signature).verdict == "authentic"
    forged = stamp(tmp_path / "c.png", "REJECTED", colour)
    assert spn.verify(forged, signature).verdict in ("tampered", "different")
    assert spn.verify(forged, spn.sign(original, model="compact")).code == "transparency_unsigned"


def test_a_flattened_copy_is_not_accused(photo, tmp_path):
    cutout = Image.fromarray(photo).convert("RGBA").rotate(20)
    cutout.save(tmp_path / "a.png")
    flat = Image.alpha_composite(Image.new("RGBA", cutout.size, "white"), cutout).convert("RGB")
    assert spn.verify(np.asarray(flat), spn.sign(tmp_path / "a.png")).code == "transparency_changed"


@pytest.mark.parametrize("suffix", ["tif", "gif", "webp", "png"])
def test_later_pages_are_signed(photo, tmp_path, suffix):
    first = Image.fromarray(photo).reduce(2)
    files = [tmp_path / f"{n}.{suffix}" for n in range(3)]
    for file, later in zip(
        files, ([ImageOps.flip(first)], [ImageOps.invert(first)], []), strict=True
    ):
        first.save(file, save_all=True, append_images=later)
    signature = spn.sign(files[0])
    codes = [spn.verify(file, signature).code for file in files]
    assert codes == ["unchanged", "later_pages_unverified", "later_pages_unverified"]
    for model in "default", "compact":
        assert (
            spn.verify(files[0], spn.sign(files[2], model=model)).code == "later_pages_unverified"
        )


def test_a_jpeg_with_a_lost_sector_is_not_accused(photo, signature, tmp_path):
    Image.fromarray(photo).save(path := tmp_path / "a.jpg", quality=95)
    data = path.read_bytes()
    path.write_bytes(data[:20_480] + bytes(512) + data[20_992:])
    assert spn.verify(path, signature).code == "damaged_file"


def test_the_worst_picture_stays_under_eight_kilobytes(tmp_path):
    noise = 255 * np.random.default_rng(0).integers(2, size=(64, 64, 4), dtype=np.uint8)
    Image.fromarray(noise.repeat(8, 0).repeat(8, 1)).save(tmp_path / "a.png")
    assert len(bytes(spn.sign(tmp_path / "a.png", key=spn.keygen(tmp_path / "k")[0]))) <= 8192


def test_a_layer_that_claims_another_size_is_refused(photo):
    code = bytearray(coding.encode(photo))
    code[coding.ICON_BYTES + 1] += 2
    for damaged in bytes(code), bytes(code[:300]), b"":
        with pytest.raises(ValueError):  # noqa: PT011 (The decoder words some of these.)
            coding.decode(damaged)
