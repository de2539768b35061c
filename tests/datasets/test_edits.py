import numpy as np
import pytest
from PIL import Image

from spn.datasets.edits import operations
from spn.datasets.edits.forgeries import KINDS, LEAST_CHANGE, forge
from spn.datasets.edits.pairs import Pair, find_pairs, split_by_source
from spn.errors import SpnError


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    ("name", "corner", "edge", "centre"),
    [
        ("gaussian_blur", 0.110741, 0.111296, 0.111854),
        ("motion_blur", 0.188349, 0.075442, 0.321533),
        ("sharpen", -0.328859, -0.342282, 3.684564),
    ],
)
def test_filters_have_matlabs_weights(name, corner, edge, centre):
    impulse = np.pad(np.ones((1, 1)), 3)
    response = operations.paper_operations()[name](impulse)
    np.testing.assert_allclose(response[[2, 2, 3], [4, 3, 3]], [corner, edge, centre], atol=1e-6)


def test_salt_and_pepper_has_the_papers_density():
    noisy = operations.salt_and_pepper(np.full((600, 600, 3), 99, np.uint8))
    assert [(noisy == level).mean() for level in (0, 255)] == pytest.approx([0.0025] * 2, rel=0.1)


@pytest.mark.parametrize("kind", [*KINDS, "logo"])
def test_a_forgery_differs_inside_its_mask_only(photos, photo, kind):
    forgery = forge(photo, kind, np.random.default_rng(0), donor=photos[0], areas=(0.02, 0.02))
    change = np.abs(forgery.pixels.astype(int) - photo)
    assert not change[~forgery.mask].any()
    assert change[forgery.mask].mean() >= LEAST_CHANGE
    assert forgery.mask.mean() == pytest.approx(0.7 if kind == "background" else 0.02, rel=0.12)


def test_an_invisible_edit_is_no_forgery():
    grey = np.full((64, 64, 3), 99, np.uint8)
    assert forge(grey, "copy_move", np.random.default_rng(0), donor=grey) is None


@pytest.mark.parametrize(
    "text",
    [
        "original,tampered\nau/é.png,b.png\n",
        "\ufeffTampered;note;Original\r\nb.png;1,5;au\\é.png\r\n;;\r\n",
        'My pairs\n\noriginal\ttampered\n"au/é.png"\t b.png \n',
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, photo, spliced, text):
    save(tmp_path / "au/é.png", photo)
    save(tmp_path / "b.png", spliced)
    (tmp_path / "pairs.csv").write_bytes(text.encode())
    (pair,) = find_pairs(tmp_path)
    np.testing.assert_array_equal(pair.read(), (photo, spliced))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n", "no header"),
        (b"original,tampered\n", "no pairs"),
        (b"original,tampered\nx.png\n", "row 2"),
        ("original,tampered".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, content, message):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(SpnError, match=message):
        find_pairs(tmp_path / "pairs.csv")


@pytest.mark.parametrize("forged", ["Sp", "Modified Tp/Tp/CM"])
def test_casia_originals_are_decided_by_pixels(tmp_path, photos, photo, spliced, forged):
    save(tmp_path / "Au/Au_ani_0001.jpg", photos[0])
    save(tmp_path / "Au/Au_sec_0002.jpg", photo)
    save(tmp_path / forged / "Sp_D_CNN_A_ani0001_sec0002_0001.jpg", spliced)
    save(tmp_path / forged / "Sp_D_CNN_A_ani0001_nat0009_0002.jpg", photos[1])
    assert [pair.source for pair in find_pairs(tmp_path)] == ["Au/Au_sec_0002.jpg"]


def test_the_realistic_tampering_layout(tmp_path, photo, spliced):
    save(tmp_path / "data-images/Sony_A57/pristine/DSC1.TIF", photo)
    save(tmp_path / "data-images/Sony_A57/tampered-realistic/DSC1.TIF", spliced)
    (pair,) = find_pairs(tmp_path)
    np.testing.assert_array_equal(pair.read(), (photo, spliced))


def test_no_photo_sets_a_threshold_and_is_tested():
    pairs = [Pair(str(n), str(n % 8), None) for n in range(24)]
    calibration, test = split_by_source(pairs, 0.25, np.random.default_rng(0))
    assert (len(calibration), len(test)) == (6, 18)
    assert not {pair.source for pair in calibration} & {pair.source for pair in test}
