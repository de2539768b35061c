"""The stored form of a signature. `docs/hashing-format.md` lays it out byte by byte."""

import base64
import binascii
import hashlib
import hmac
import math
import re
import struct
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from hashing.keys import keystream
from spn.errors import FormatError, InputError
from spn.forensics.signing.keys import Key, KeyLike, as_key, fingerprint, read_small
from spn.forensics.signing.models import OWN_MODEL, SHIPPED, model_name
from spn.storage import StrPath, beginning, write_atomically

TEXT_PREFIX = "spn:"
SUFFIX = ".sig"
_MAGIC = b"\xa7"  # No UTF-8 text starts with this byte.
# `spn sign` prints a photo's name, two spaces, and the text form.
_PRINTED = rf"(?:.*  )?(?={TEXT_PREFIX})"
_START = _MAGIC + rb"|(?:[^\0\n]*  )?" + TEXT_PREFIX.encode()
_KIND = beginning("a signature", _START)
_HEADER = struct.Struct(">cBBhB")
_ATTESTATION = struct.Struct(">32sq64s")
_CONTEXT = b"spn signature\0"  # Nothing else that the same key signs can pass for a signature.
_SHARED_KEY, _KEY_PAIR = 0x80, 0x40
_TAG_BYTES = {1: 4, 2: 16}  # By format version.
_CHECKSUM_BYTES = 2
_ASPECT_STEPS, _SIDE_STEPS = 1024, 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_TIME = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // timedelta(seconds=1)


@dataclass(frozen=True)
class Signature:
    """A photo's perceptual hash, with what is needed to check a copy against it.

    Get one from `sign`, or read a stored one. `bytes(signature)` is its binary form, and
    `str(signature)` is one line of text that starts with `spn:`.

    Attributes:
        version: The format's version. A short hash has version 1, unless a key pair signs it.
        model_number: The number of the shipped model that made it, or 0 for a model file.
        keyed: Whether a shared secret is needed to verify.
        aspect: The photo's ln(width / height), in 1024ths.
        side: The log2 of its shorter side, in 16ths.
        tag: The code that authenticates the header and the hash under the shared secret.
        sealed: The hash, enciphered under the shared secret and the tag.
        public_key: The public half of the key pair that signed it. It is empty if none did.
        time: With a key pair, the stated time in seconds since 1970.
        proof: With a key pair, the Ed25519 signature of all the other fields.

    Examples:
        >>> signature = spn.Signature.load("alpha.sig")
        >>> signature.model, signature.keyed, signature.signer
        ('sketch-1', False, None)
    """

    version: int
    model_number: int
    keyed: bool
    aspect: int
    side: int
    tag: bytes = b""
    sealed: bytes = b""
    public_key: bytes = b""
    time: int = 0
    proof: bytes = b""

    @classmethod
    def seal(
        cls,
        model_number: int,
        shape: tuple[int, int],
        code: bytes,
        key: Key,
        *,
        compact: bool,
        time: datetime | None = None,
    ) -> Self:
        """Make a signature of a hash. Under a shared secret, enciphering it hides the picture."""
        aspect = round(_ASPECT_STEPS * math.log(shape[1] / shape[0]))
        side = round(_SIDE_STEPS * math.log2(min(shape)))
        version = 1 if compact and not key.private else 2
        draft = cls(version, model_number, bool(key.secret), aspect, side, public_key=key.public)
        tag = draft._tag(code, key.secret)
        draft = replace(draft, tag=tag, sealed=_cipher(code, key.secret, tag))
        if not key.private:
            return draft
        draft = replace(draft, time=_seconds(time or datetime.now(UTC)))
        return replace(draft, proof=key.private.sign(draft._attested()))

    def unseal(self, key: KeyLike | Key) -> bytes:
        """Return the hash, or raise if the key is not the signer's."""
        key = as_key(key)
        code = self.decipher(key)
        if self.public_key and not key.accepts(self.proof, self._attested()):
            raise InputError("the signature was altered, or its stated signer did not make it")
        return code

    def decipher(self, key: Key) -> bytes:
        """Return the hash without checking the Ed25519 proof, so no verdict may rest on it."""
        self._check_kind_of(key)
        code = _cipher(self.sealed, key.secret, self.tag)
        if hmac.compare_digest(self.tag, self._tag(code, key.secret)):
            return code
        if self.keyed:
            raise InputError("the key is wrong, or the signature was altered")
        raise FormatError("the signature is damaged: its tag does not match")

    @property
    def model(self) -> str:
        """The model's name and version."""
        return model_name(self.model_number)

    @property
    def sha256(self) -> str:
        """The digest of the binary form, whichever form was stored."""
        return hashlib.sha256(bytes(self)).hexdigest()

    @property
    def signer(self) -> str | None:
        """The SHA-256 of the public key that it names, or None. Only `verify` checks this claim."""
        return fingerprint(self.public_key) if self.public_key else None

    @property
    def signed_at(self) -> str | None:
        """The time that the signer stated, in ISO 8601, or None without a key pair."""
        return (_EPOCH + timedelta(seconds=self.time)).isoformat() if self.public_key else None

    @property
    def aspect_ratio(self) -> float:
        """The signed photo's width over its height."""
        return math.exp(self.aspect / _ASPECT_STEPS)

    @property
    def shorter_side(self) -> float:
        """The signed photo's shorter side in pixels, to within about 2%."""
        return 2 ** (self.side / _SIDE_STEPS)

    def has_proportions_of(self, shape: tuple[int, int]) -> bool:
        """Whether resizing, with its rounding to whole pixels, can give this (height, width)."""
        gap = abs(math.log(shape[1] / shape[0]) - self.aspect / _ASPECT_STEPS)
        return gap <= 1 / min(shape) + 0.5 / _ASPECT_STEPS

    def __bytes__(self) -> bytes:
        body = self._body() + self.proof
        return body + _checksum(body)

    def __str__(self) -> str:
        return TEXT_PREFIX + base64.urlsafe_b64encode(bytes(self)).decode().rstrip("=")

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a signature from bytes.

        Args:
            data: The binary form, or the text form in UTF-8.

        Returns:
            The signature.

        Raises:
            FormatError: The data is damaged, is no signature, or comes from a later release.

        Examples:
            >>> signature = spn.Signature.load("alpha.sig")
            >>> spn.Signature.from_bytes(bytes(signature)) == signature
            True
        """
        data = bytes(data)
        if not data.startswith(_MAGIC):
            return cls.from_text(data.decode("utf-8-sig", "replace"))
        body, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
        if len(body) <= _HEADER.size or checksum != _checksum(body):
            raise FormatError("the signature is damaged or cut short: its checksum does not match")
        _, version, model, aspect, side = _HEADER.unpack_from(body)
        flags = model & (_SHARED_KEY if version == 1 else _SHARED_KEY | _KEY_PAIR)
        number, rest = model - flags, body[_HEADER.size :]
        if version not in _TAG_BYTES or number not in (OWN_MODEL, *SHIPPED):
            raise FormatError(
                f"the signature has format {version} and model {number}, "
                "which this release does not know; upgrade spn-forensics"
            )
        start, end = _TAG_BYTES[version], len(rest) - _ATTESTATION.size * bool(flags & _KEY_PAIR)
        if end <= start or flags == _SHARED_KEY | _KEY_PAIR:
            raise FormatError("the signature is damaged: its parts do not fit together")
        attestation = _ATTESTATION.unpack(rest[end:]) if flags & _KEY_PAIR else (b"", 0, b"")
        if not 0 <= attestation[1] <= _LATEST_TIME:
            raise FormatError("the signature is damaged: its time is impossible")
        keyed = bool(flags & _SHARED_KEY)
        return cls(
            version, number, keyed, aspect, side, rest[:start], rest[start:end], *attestation
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read a signature from its line of text.

        Args:
            text: The line. White space is ignored, since mail programs wrap lines.

        Returns:
            The signature.

        Raises:
            FormatError: The text is damaged, holds no signature, or holds several.

        Examples:
            >>> signature = spn.Signature.load("alpha.sig")
            >>> spn.Signature.from_text(str(signature)) == signature
            True
        """
        if len(re.findall(rf"(?:^|  ){TEXT_PREFIX}", text, re.MULTILINE)) > 1:
            raise FormatError("this is a list of several signatures; `spn sign -o DIR` splits them")
        name = re.match(_PRINTED, text)
        line = "".join(text[name.end() if name else 0 :].split())
        if not line.startswith(TEXT_PREFIX):
            raise FormatError(
                "the signature is damaged, or is none: "
                f"it is neither the binary form nor UTF-8 text that starts with {TEXT_PREFIX!r}"
            )
        damaged = FormatError("the signature is damaged: its text was changed or cut short")
        try:
            data = base64.urlsafe_b64decode(line.removeprefix(TEXT_PREFIX) + "==")
        except ValueError as error:
            raise damaged from error
        # The decoder skips stray characters, so only a round trip shows that the text is whole.
        if not data.startswith(_MAGIC) or str(signature := cls.from_bytes(data)) != line:
            raise damaged
        return signature

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a signature from a file.

        Args:
            path: A file that holds the binary form or the text form.

        Returns:
            The signature.

        Raises:
            InputError: The file cannot be read.
            FormatError: It is damaged, is no signature, or comes from a later release.
        """
        try:
            return cls.from_bytes(read_small(path, "signature"))
        except FormatError as error:
            raise FormatError(f"{path}: {error}") from error

    @staticmethod
    def begins(head: bytes) -> bool:
        """Whether a file that starts with these bytes looks like a signature."""
        return bool(re.match(_START, head))

    def save(self, path: StrPath, *, text: bool = False, force: bool = False) -> None:
        """Write the signature to a file, atomically.

        Args:
            path: The file, which by custom ends in `.sig`.
            text: Store the line of text in place of the binary form.
            force: Replace an existing signature file.

        Raises:
            OutputError: The file exists and may not be replaced, or cannot be written.

        Examples:
            >>> spn.Signature.load("alpha.sig").save("alpha.txt", text=True)
            >>> Path("alpha.txt").read_text()[:4]
            'spn:'
        """
        data = f"{self}\n".encode() if text else bytes(self)
        write_atomically(path, data, force=force, kind=_KIND)

    def _check_kind_of(self, key: Key) -> None:
        """Refuse a key of another kind, since a forger could swap in a signature without a key."""
        if self.public_key and self.public_key != key.public:
            given = "another key was given" if key.given else "none was given"
            raise InputError(f"this signature needs the public key {self.signer}, and {given}")
        if key.public and not self.public_key:
            raise InputError("a public key was given, but no key pair made this signature")
        if self.keyed and not key.secret:
            raise InputError("this signature was made with a secret key, and none was given")
        if key.secret and not self.keyed:
            raise InputError("a key was given, but this signature was made without one")

    def _header(self) -> bytes:
        model = self.model_number | _SHARED_KEY * self.keyed | _KEY_PAIR * bool(self.public_key)
        return _HEADER.pack(_MAGIC, self.version, model, self.aspect, self.side)

    def _body(self) -> bytes:
        """Return all the bytes that come before the Ed25519 proof."""
        claim = self.public_key and self.public_key + self.time.to_bytes(8)
        return self._header() + self.tag + self.sealed + claim

    def _attested(self) -> bytes:
        return _CONTEXT + self._body()

    def _tag(self, code: bytes, key: bytes) -> bytes:
        return hmac.digest(key, self._header() + code, "sha256")[: _TAG_BYTES[self.version]]


def _seconds(time: datetime) -> int:
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise InputError("the time needs its zone, as in 2031-05-06T14:00:00+02:00")
    if not 0 <= (seconds := (time - _EPOCH) // timedelta(seconds=1)) <= _LATEST_TIME:
        raise InputError("the time must lie in the years 1970 to 9999")
    return seconds


def _checksum(body: bytes) -> bytes:
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(_CHECKSUM_BYTES)


def _cipher(data: bytes, key: bytes, tag: bytes) -> bytes:
    stream = keystream(key, b"seal" + tag, len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
