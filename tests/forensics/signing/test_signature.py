"""The stored form: round trips, damage, keys, and signatures made by earlier releases."""

import binascii
import json
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spn
from spn.forensics.signing.keys import read_key

# Never regenerate these: they stand for signatures that users already hold.
VECTORS = [
    vector
    for file in sorted(Path(__file__).parent.glob("vectors*.json"))
    for vector in json.loads(file.read_text())
]
SECRET = "a secret of some length"


def pattern(edited=False):
    """A picture made with integers alone, so that it is the same everywhere."""
    row, column, channel = np.indices((240, 320, 3))
    waves = abs((row * (2 + channel) + column * column // 90) % 200 - 100)
    picture = (waves + 40 * ((row // 50 + column // 70 + channel) % 3) + 30).astype(np.uint8)
    if edited:
        picture[20:130, 30:170] = picture[120:230, 160:300, ::-1]
    return picture


@pytest.fixture(scope="module")
def signature(photo):
    return spn.sign(photo, model="compact")


def with_checksum(body):
    return bytes(body) + binascii.crc_hqx(body, 0xFFFF).to_bytes(2)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda v: v["model"])
def test_stored_signatures_still_verify(vector):
    stored = spn.Signature.from_text(vector["signature"])
    assert stored.model == vector["model"]
    same, edited = (spn.verify(pattern(x), stored, key=vector["key"]) for x in (False, True))
    assert (same.verdict, edited.verdict) == ("authentic", "tampered")
    assert edited.threshold == pytest.approx(vector["threshold"])
    assert edited.distance == pytest.approx(vector["edited_distance"], rel=0.1)


@pytest.mark.parametrize(
    "save",
    [
        lambda line: f"{line}\r\n".encode(),
        lambda line: f"{line}\n\n".encode("utf-8-sig"),
        lambda line: "\n  ".join(textwrap.wrap(line, 60)).encode(),
    ],
)
def test_text_survives_editors_and_mail(signature, tmp_path, save):
    (tmp_path / "a.sig").write_bytes(save(str(signature)))
    assert spn.Signature.load(tmp_path / "a.sig") == signature


def test_utf16_is_refused_by_name(signature):
    with pytest.raises(spn.SpnError, match="UTF-8"):
        spn.Signature.from_bytes(str(signature).encode("utf-16"))


def test_every_flipped_bit_and_every_cut_is_an_error(signature):
    stored, line = bytes(signature), str(signature)
    flipped = [(int.from_bytes(stored) ^ 1 << bit).to_bytes(160) for bit in range(1280)]
    typos = [f"{line[:n]}{'AB'[c == 'A']}{line[n + 1 :]}".encode() for n, c in enumerate(line)]
    cuts = [form[:n] for form in (stored, line.encode()) for n in range(len(form))]
    for damaged in flipped + typos + cuts:
        with pytest.raises(spn.SpnError, match="damaged"):
            spn.Signature.from_bytes(damaged)


@given(
    st.sampled_from([b"", b"spn:", b"\xa7\x01\x01", b"\xa7\x02\x03", b"\xa7\x02\x43"]),
    st.binary(max_size=200),
)
def test_junk_with_a_valid_checksum_is_never_a_verdict(photo, start, junk):
    with pytest.raises(spn.SpnError):
        spn.verify(photo, spn.Signature.from_bytes(with_checksum(start + junk)))


@pytest.mark.parametrize("position", [1, 2])
def test_a_later_format_or_model_asks_for_an_upgrade(signature, position):
    body = bytearray(bytes(signature)[:-2])
    body[position] = 63
    with pytest.raises(spn.SpnError, match="upgrade"):
        spn.Signature.from_bytes(with_checksum(body))


@pytest.mark.parametrize(
    ("signed", "given_key", "message"),
    [(SECRET, "b", "key is wrong"), (SECRET, None, "none was given"), (None, "a", "without one")],
)
def test_the_wrong_key_is_an_error(photo, signed, given_key, message):
    with pytest.raises(spn.SpnError, match=message):
        spn.verify(photo, spn.sign(photo, key=signed), key=given_key)


def test_the_key_changes_the_hash_itself(photo):
    one, other = (
        spn.sign(photo, model="compact", key=key).unseal(key) for key in (SECRET, SECRET[::-1])
    )
    assert sum(x != y for x, y in zip(one, other, strict=True)) > 130


def test_key_files_as_editors_save_them(tmp_path):
    path = tmp_path / "key"
    path.write_bytes("sésame\r\n".encode("utf-8-sig"))
    assert read_key(path) == "sésame".encode()
    for content, message in (b"\n", "empty"), (b"x" * 70_000, "KiB"):
        path.write_bytes(content)
        with pytest.raises(spn.SpnError, match=message):
            read_key(path)
