"""Shared secrets and Ed25519 key pairs: making, finding and telling them apart."""

import codecs
import hashlib
import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from spn.errors import InputError, OutputError
from spn.storage import StrPath, check_writable

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KeyLike = str | bytes | os.PathLike[str] | None

KEY_VARIABLE = "SPN_KEY"
MAX_FILE_BYTES = 65_536
_LEAST_LENGTH, _LEAST_VARIETY = 12, 6


@dataclass(frozen=True)
class Key:
    """A shared secret, a public key, a private key with its public half, or none of these."""

    secret: bytes = field(default=b"", repr=False)
    public: bytes = b""
    private: "Ed25519PrivateKey | None" = field(default=None, repr=False)

    @property
    def given(self) -> bool:
        return bool(self.secret or self.public)

    def check_for_signing(self, time: datetime | None) -> None:
        """Refuse a key that may not sign. A weak secret still verifies what it once signed."""
        if self.public and not self.private:
            raise InputError("a public key only verifies; sign with the private .key file")
        if time and not self.private:
            raise InputError("only a signature made with a private key states a time")
        weak = len(self.secret) < _LEAST_LENGTH or len(set(self.secret)) < _LEAST_VARIETY
        if self.secret and weak:
            raise InputError(
                f"the shared key is too weak: it needs {_LEAST_LENGTH} bytes or more, of "
                f"{_LEAST_VARIETY} or more kinds; `spn keygen` makes a key pair instead"
            )

    def accepts(self, proof: bytes, message: bytes) -> bool:
        """Whether the private half of this public key signed the message."""
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(proof, message)
        except InvalidSignature:
            return False
        return True


def keygen(name: StrPath) -> tuple[Path, Path]:
    """Write a new Ed25519 key pair as two PEM files.

    Args:
        name: The path of both files, without their suffixes.

    Returns:
        The paths of `NAME.key`, which signs and which only its owner may read, and of `NAME.pub`,
            which verifies.

    Raises:
        OutputError: A file cannot be written, or exists. A key is never replaced, since a lost
            one cannot be made again.

    Examples:
        >>> private, public = spn.keygen("newsroom")
        >>> signature = spn.sign("questioned/alpha.jpg", key=private)
        >>> spn.verify("edited/only_shrunk.jpg", signature, key=public).verdict
        'authentic'
    """
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    stem = os.fspath(name).removesuffix(".key")
    private, public, key = Path(f"{stem}.key"), Path(f"{stem}.pub"), Ed25519PrivateKey.generate()
    for path in private, public:
        if os.path.lexists(path):
            raise OutputError(f"{path} already exists, and a key is never replaced")
        check_writable(path, force=False)
    pem = forms.Encoding.PEM
    _create(private, key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption()), 0o600)
    info = forms.PublicFormat.SubjectPublicKeyInfo
    _create(public, key.public_key().public_bytes(pem, info), 0o644)
    return private, public


def fingerprint(public: bytes) -> str:
    """Return the name of a public key, which is the SHA-256 of its 32 bytes."""
    return hashlib.sha256(public).hexdigest()


def as_key(key: KeyLike | Key) -> Key:
    """Text and bytes are the key itself, and a `Path` names a file that holds it."""
    if key is None or isinstance(key, Key):
        return key or Key()
    if isinstance(key, os.PathLike):
        key = read_key(key)
    if not isinstance(key, str | bytes) or not key:
        raise InputError("a key must be text, bytes or a Path, and not empty")
    if isinstance(key, str) and key.endswith((".key", ".pub")):
        # A file's name would be accepted as a shared secret, and anyone could guess it.
        raise InputError("that key looks like a file name; pass it as a pathlib.Path")
    data = key.encode(errors="surrogateescape") if isinstance(key, str) else key
    # Were a public key ever taken as a shared secret, everyone who holds it could sign.
    return _from_pem(data) if b"-----BEGIN" in data or data.startswith(b"ssh-") else Key(data)


def read_key(path: StrPath) -> bytes:
    """Read a key, without the byte-order mark and surrounding white space that editors add."""
    if key := read_small(path, "key").removeprefix(codecs.BOM_UTF8).strip():
        return key
    raise InputError(f"the key file {path} is empty")


def find_key(key_file: StrPath | None) -> Key:
    """The key in `key_file`, or else in the environment, if there is one."""
    if key_file:
        return as_key(read_key(key_file))
    if KEY_VARIABLE not in os.environ:
        return Key()
    if key := os.fsencode(os.environ[KEY_VARIABLE]).strip():
        return as_key(key)
    raise InputError(f"{KEY_VARIABLE} is set but empty; unset it to work without a key")


def read_small(path: StrPath, what: str) -> bytes:
    """Read a key or signature file."""
    try:
        # Opening a named pipe that nobody writes to would wait for ever.
        descriptor = os.open(path, os.O_RDONLY | _flag("O_NONBLOCK") | _flag("O_BINARY"))
        try:
            if _flag("O_NONBLOCK"):
                os.set_blocking(descriptor, True)
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                data = file.read(MAX_FILE_BYTES + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"the {what} file {path} could not be read: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 1024} KiB, so it is not a {what} file")
    return data


def _flag(name: str) -> int:
    return getattr(os, name, 0)


def _from_pem(data: bytes) -> Key:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import ed25519

    wrong = InputError("the key is not an Ed25519 key in PEM form without a passphrase")
    try:
        is_private = b"PRIVATE KEY" in data
        key = (
            forms.load_pem_private_key(data, None)
            if is_private
            else forms.load_pem_public_key(data)
        )
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        raise wrong from error
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return Key(public=key.public_key().public_bytes_raw(), private=key)
    if isinstance(key, ed25519.Ed25519PublicKey):
        return Key(public=key.public_bytes_raw())
    raise wrong


def _create(path: Path, data: bytes, mode: int) -> None:
    """The mode is set as the file is made, so a private key is never readable by others."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror}") from error
