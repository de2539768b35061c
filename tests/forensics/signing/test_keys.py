"""Key pairs and shared secrets."""

import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

import spn

NOON = datetime(2031, 5, 6, 12, tzinfo=UTC)


@pytest.fixture
def pair(tmp_path):
    return spn.keygen(tmp_path / "desk")


@pytest.mark.parametrize("model", ["default", "compact"])
def test_the_documented_bytes_are_a_plain_ed25519_signature(photo, pair, model):
    stored = bytes(spn.sign(photo, model=model, key=pair[0], time=NOON))
    body, proof, public = stored[:-66], stored[-66:-2], load_pem_public_key(pair[1].read_bytes())
    public.verify(proof, b"spn signature\0" + body)
    assert body[-40:] == public.public_bytes_raw() + int(NOON.timestamp()).to_bytes(8)
    result = spn.verify(photo, spn.Signature.from_bytes(stored), key=pair[1].read_text())
    assert (result.verdict, result.signed_at) == ("authentic", NOON.isoformat())


def test_no_part_can_be_changed_without_the_private_key(photo, spliced, pair, tmp_path):
    true = spn.sign(photo, key=pair[0])
    other = spn.sign(spliced, key=spn.keygen(tmp_path / "other")[0])
    forgeries = [
        replace(true, time=true.time - 1),
        replace(true, tag=other.tag, sealed=other.sealed),
        replace(other, public_key=true.public_key),
        other,
        spn.sign(spliced),
        spn.sign(spliced, key=true.public_key),  # The public key, used as a shared secret.
    ]
    for forgery in forgeries:
        with pytest.raises(spn.SpnError):
            spn.verify(spliced, spn.Signature.from_bytes(bytes(forgery)), key=pair[1])
    with pytest.raises(spn.SpnError, match=true.signer):
        spn.verify(photo, true)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "k"}, "weak"),
        ({"key": "ab" * 32}, "weak"),
        ({"key": "keys/newsroom.key"}, "file name"),
        ({"key": "-----BEGIN PUBLIC KEY-----\nbroken"}, "Ed25519"),
        ({"time": NOON}, "private key"),
    ],
)
def test_unsafe_signing_is_refused(photo, options, message):
    with pytest.raises(spn.SpnError, match=message):
        spn.sign(photo, **options)


def test_a_private_key_is_private_and_never_replaced(pair, photo):
    assert os.name == "nt" or pair[0].stat().st_mode & 0o077 == 0
    with pytest.raises(spn.SpnError, match="never replaced"):
        spn.keygen(pair[0])
    with pytest.raises(spn.SpnError, match="only verifies"):
        spn.sign(photo, key=pair[1])
    with pytest.raises(spn.SpnError, match="zone"):
        spn.sign(photo, key=pair[0], time=NOON.replace(tzinfo=None))
