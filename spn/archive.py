"""Safetensors files whose arrays are read one at a time, and only when they are asked for."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from imagecodecs import deflate_crc32

from spn.errors import FormatError
from spn.storage import StrPath, check_sum, digest_of, label, read_label, reading, write_atomically

Index = slice | tuple[slice, ...]


def write_archive(
    path: StrPath,
    kind: str,
    version: int,
    arrays: Mapping[str, np.ndarray],
    fields: Mapping[str, Any],
    *,
    force: bool,
) -> None:
    """Write the arrays and JSON fields atomically, with a checksum for each array."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    checksums = {name: _checksum(array) for name, array in contiguous.items()}
    metadata = label(kind, version, {}, {**fields, "checksums": checksums})
    write_atomically(path, safetensors.numpy.save(contiguous, metadata), force=force)


class Archive(Mapping[str, np.ndarray]):
    """The `fields` and arrays of a file. Each array is checked when it is first asked for.

    The file is mapped and then closed, so a process can hold more archives than open files.
    Every request copies the array out of the mapping, and the archive keeps no copy.
    """

    def __init__(self, path: StrPath, kind: str, version: int) -> None:
        self.path = path
        with reading(path, kind):
            self._place = Path(path).resolve()
            self._opened = self._place.stat()
            self._mapped = safetensors.safe_open(path, "numpy")
            self.fields, stored = read_label(path, self._file.metadata(), kind, version)
            check_sum(path, stored, digest_of({}, self.fields))
            self._unchecked = self.fields.pop("checksums")
            self._names = dict.fromkeys(self._file.keys())
            check_sum(path, set(self._unchecked), set(self._names))

    @property
    def _file(self) -> Any:
        """The mapping, unless the file was overwritten in place and now shows other bytes."""
        with contextlib.suppress(OSError):  # A file that was moved or deleted stays mapped.
            now, then = self._place.stat(), self._opened
            is_changed = (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns)
            if is_changed and os.path.samestat(now, then):
                raise FormatError(f"{self.path} was overwritten while in use; load it again")
        return self._mapped

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise KeyError(name)
        array = self._file.get_tensor(name)
        if (stored := self._unchecked.get(name)) is not None:
            check_sum(self.path, stored, _checksum(array))
            self._unchecked.pop(name, None)
        return array

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        """Another process gets the arrays themselves, since it may not see the file."""
        return dict, (dict(self),)


def part_of(arrays: Mapping[str, np.ndarray], name: str, index: Index) -> np.ndarray:
    """Return `arrays[name][index]`. An archive reads only that part, once it has checked all."""
    if isinstance(arrays, Archive) and name not in arrays._unchecked:
        return arrays._file.get_slice(name)[index]
    return arrays[name][index]


def _checksum(array: np.ndarray) -> int:
    """Compute the CRC-32 of an array. SHA-256 would take longer than comparing a photo."""
    kind = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
    layout = json.dumps([kind, array.shape]).encode()
    data = array.reshape(-1).view(np.uint8).data
    return deflate_crc32(data, deflate_crc32(layout))  # type: ignore[arg-type]
