"""Finding a copy's signature by content."""

import numpy as np
import pytest

import spn
from spn.datasets.edits.documents import document
from spn.datasets.edits.reframings import REFRAMINGS, reposted


@pytest.fixture(scope="module")
def index(photos):
    rng = np.random.default_rng(0)
    others = {f"noise {n}": rng.integers(256, size=(16, 24), dtype=np.uint8) for n in range(200)}
    pictures = others | {f"photo {n}": photo for n, photo in enumerate(photos)}
    return spn.SignatureIndex({name: spn.sign(picture) for name, picture in pictures.items()})


@pytest.mark.parametrize("kind", REFRAMINGS)
def test_the_source_of_a_reframed_copy_is_found(spliced, index, kind):
    rng = np.random.default_rng(1)
    result = spn.verify(reposted(REFRAMINGS[kind](spliced, rng).pixels, rng), index)
    assert (result.source, result.verdict) == ("photo 2", "tampered")


def test_a_search_that_finds_nothing_accuses_nobody(index):
    result = spn.verify(document(np.random.default_rng(0), (300, 400))[0], index)
    assert (result.verdict, result.code, result.source) == (
        "inconclusive",
        "source_not_found",
        None,
    )


def test_of_two_like_pictures_the_true_source_wins(photo, spliced):
    index = spn.SignatureIndex({"plain": spn.sign(photo), "spliced": spn.sign(spliced)})
    assert [spn.verify(x[9:, 9:], index).source for x in (photo, spliced)] == ["plain", "spliced"]


def test_a_folder_passes_over_damaged_and_substituted_signatures(photos, tmp_path):
    private, public = spn.keygen(tmp_path / "desk")
    spn.sign(photos[0], key=private, model="compact").save(tmp_path / "true.sig")
    spn.sign(photos[2]).save(tmp_path / "planted.sig")
    (tmp_path / "cut.sig").write_bytes(b"\xa7\x02")
    assert len(spn.SignatureIndex.load(tmp_path, key=public).unusable) == 2
    codes = [spn.verify(photos[n], tmp_path, key=public).code for n in (0, 2)]
    assert codes == ["unchanged", "source_not_found"]
