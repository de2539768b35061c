"""Writing results without ever leaving half a file, and the versioned container for arrays."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from spn.errors import FormatError, InputError, OutputError

StrPath = str | os.PathLike[str]


def check_writable(path: StrPath, *, force: bool) -> None:
    """Refuse a bad destination before any work is spent on its contents."""
    path = Path(path)
    if path.is_dir():
        raise OutputError(f"{path} is a folder, not a file")
    if path.exists() and not force:
        raise OutputError(f"{path} already exists; pass --force (force=True) to replace it")


def write_atomically(
    path: StrPath, data: bytes | Iterable[bytes | memoryview], *, force: bool
) -> None:
    """Write `data`, or its pieces, so that `path` holds either all of it or what it held before."""
    path = Path(path)
    check_writable(path, force=force)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            check_writable(path, force=force)  # It may have appeared during a long write.
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror}") from error


def file_digest(path: StrPath) -> str:
    """SHA-256 of a file."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error


def digest_of(arrays: Mapping[str, np.ndarray], fields: Mapping[str, Any]) -> str:
    """SHA-256 over the fields as sorted JSON, then each array's name and bytes in name order."""
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def label(
    kind: str, version: int, arrays: Mapping[str, np.ndarray], fields: Mapping[str, Any]
) -> dict[str, str]:
    """The safetensors metadata that says what a file is, with a checksum over `arrays` too."""
    header = {"format": kind, "version": version, "sha256": digest_of(arrays, fields), **fields}
    return {"spn": json.dumps(header)}


def read_label(
    path: StrPath, metadata: Mapping[str, str], kind: str, version: int
) -> tuple[dict[str, Any], str]:
    """The fields and checksum of a `label`, once its kind and version are found right."""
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
