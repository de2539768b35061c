"""Writing results without ever leaving half a file, and the versioned container for arrays."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from spn.errors import FormatError, InputError, OutputError

StrPath = str | os.PathLike[str]

MAGIC = 4  # Most formats can be told apart by this many first bytes.
HEAD = 1024  # A `beginning` may look at this many bytes.
LONGEST_HEADER = 100_000_000  # As in the safetensors specification.


class Kind(NamedTuple):
    """A kind of output. Even with `force`, it replaces only a file that `recognise` accepts."""

    name: str
    recognise: Callable[[Path], bool]


def beginning(name: str, pattern: bytes) -> Kind:
    """Define the kind of file whose first bytes match a regular expression."""
    return Kind(name, lambda path: bool(re.match(pattern, _head(path), re.DOTALL)))


def labelled(kind: str) -> Kind:
    """Define the kind of file that carries a `label` of this kind."""
    return Kind(f"a {kind} file", lambda path: _labelled_as(path) == kind)


def check_writable(path: StrPath, *, force: bool, kind: Kind | None = None) -> None:
    """Refuse a bad destination before any work is spent on its contents."""
    path = Path(path)
    with _writing(path):
        _check_replaceable(path, force, kind)
        # A trial file is the only sure test: permissions miss read-only disks and Windows' rules.
        trial = _draft_in(next(parent for parent in path.absolute().parents if parent.exists()))
        trial.touch(exist_ok=False)
        trial.unlink()


def write_atomically(
    path: StrPath,
    data: bytes | Iterable[bytes | memoryview],
    *,
    force: bool,
    kind: Kind | None = None,
) -> None:
    """Write `data`, or its pieces, so that `path` holds either all of it or what it held before.

    Without a `kind`, a file is replaced only if it has the label or the first bytes of `data`.
    """
    path = Path(path)
    draft = _draft_in(path.parent)
    with _writing(path):
        _check_replaceable(path, force, kind)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            # Check again, since a file may have appeared during a long write.
            _check_replaceable(path, force, kind or _kind_of(draft))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep other processes from changing a file between its reading and its writing."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=0)
    with _writing(path):
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(f"{path} is being written by another run; try again") from None
    try:
        yield
    finally:
        # The lock file is removed before it is released, or the next writer's lock could be the one
        # that goes. Windows refuses this, but removes the file itself on release.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def _check_replaceable(path: Path, force: bool, kind: Kind | None) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise OutputError(f"{path} is a {'folder' if path.is_dir() else 'device'}, not a file")
    if kind and path.stat().st_size and not kind.recognise(path):
        raise OutputError(f"{path} exists and is not {kind.name}, so it will never be replaced")
    if not force:
        raise OutputError(f"{path} already exists; pass --force (force=True) to replace it")


def _kind_of(path: Path) -> Kind:
    if kind := _labelled_as(path):
        return labelled(kind)
    return beginning("a file of the same kind", re.escape(_head(path)[:MAGIC]))


def _labelled_as(path: Path) -> str | None:
    """Read a file's kind from its header alone, so that a truncated file can be replaced."""
    with path.open("rb") as file, suppress(ValueError, LookupError, TypeError):
        if (length := int.from_bytes(file.read(8), "little")) <= LONGEST_HEADER:
            return json.loads(json.loads(file.read(length))["__metadata__"]["spn"])["format"]
    return None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD)


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.part"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror}") from error


def file_digest(path: StrPath) -> str:
    """Return the SHA-256 of a file."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error


def digest_of(arrays: Mapping[str, np.ndarray], fields: Mapping[str, Any]) -> str:
    """Hash the fields as sorted JSON, then each array's name and bytes in name order."""
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def label(
    kind: str, version: int, arrays: Mapping[str, np.ndarray], fields: Mapping[str, Any]
) -> dict[str, str]:
    """Make the safetensors metadata that says what a file is. Its checksum covers `arrays`."""
    header = {"format": kind, "version": version, "sha256": digest_of(arrays, fields), **fields}
    return {"spn": json.dumps(header)}


def read_label(
    path: StrPath, metadata: Mapping[str, str], kind: str, version: int
) -> tuple[dict[str, Any], str]:
    """Check the kind and version of a `label`, and return its fields and checksum."""
    fields = json.loads(metadata["spn"])
    found, written, checksum = (fields.pop(key) for key in ("format", "version", "sha256"))
    if found != kind:
        raise FormatError(f"{path} is a {found} file, not a {kind} file")
    if written > version:
        raise FormatError(f"{path} has format version {written}; upgrade spn-forensics")
    return fields, checksum


@contextmanager
def reading(path: StrPath, kind: str) -> Iterator[None]:
    """Turn any failure to make sense of a stored file into a `FormatError`."""
    if not Path(path).is_file():
        raise FormatError(f"{path}: no such {kind} file")
    try:
        yield
    except OSError as error:
        raise FormatError(f"{path} could not be read: {error}") from error
    except (safetensors.SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise FormatError(f"{path} is not a {kind} file, or is damaged") from error


def check_sum(path: StrPath, stored: object, found: object) -> None:
    """Raise a `FormatError` unless the stored checksum equals the one that was found."""
    if stored != found:
        raise FormatError(f"{path} is damaged: its checksum does not match")


def pack(
    kind: str, version: int, arrays: Mapping[str, np.ndarray], fields: Mapping[str, Any]
) -> bytes:
    """Serialise arrays and JSON fields as a checksummed safetensors file."""
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous, label(kind, version, arrays, fields))


def unpack(path: StrPath, kind: str, version: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read what `pack` wrote, checking its kind, version and checksum."""
    with reading(path, kind), safetensors.safe_open(path, "numpy") as file:
        fields, checksum = read_label(path, file.metadata() or {}, kind, version)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    check_sum(path, checksum, digest_of(arrays, fields))
    return arrays, fields
