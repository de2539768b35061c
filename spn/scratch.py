"""Temporary arrays on disk, so that memory does not grow with the number of photos."""

import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from spn.errors import OutputError

LEAST_READ = 4096  # `products` reads at least this many values of each array at a time.
MOST_IN_MEMORY = 32  # `stacked` maps a taller stack, which keeps a file open.


class Scratch:
    """Arrays in one nameless temporary file, which vanishes with this object or the process."""

    def __init__(self) -> None:
        with _disk():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._entries: list[tuple[int, tuple[int, ...], np.dtype]] = []
        self._lock = threading.Lock()

    def put(self, array: np.ndarray) -> int:
        """Store a copy of the array, and return its key."""
        with self._lock, _disk():
            self._entries.append((self._file.seek(0, 2), array.shape, array.dtype))
            self._file.write(np.ascontiguousarray(array).data)
            self._file.flush()
            return len(self._entries) - 1

    def __getitem__(self, key: int) -> np.ndarray:
        return self._read(key, 0, np.empty(*self._entries[key][1:]))

    def stacked(self, keys: Sequence[int]) -> np.ndarray:
        """Stack arrays of one shape. A tall stack is mapped from a temporary file of its own."""
        if len(keys) <= MOST_IN_MEMORY:
            return np.stack([self[key] for key in keys])
        _, shape, dtype = self._entries[keys[0]]
        chosen = Scratch()
        for key in keys:
            chosen.put(self[key])
        return np.memmap(chosen._file, dtype, "r", shape=(len(keys), *shape))

    def products(self, keys: Sequence[int], part: int = 0, parts: int = 1) -> np.ndarray:
        """Return the (N, N) inner products of arrays of one shape.

        With `parts`, each array is cut into that many equal pieces, and only piece `part` counts.
        """
        _, shape, dtype = self._entries[keys[0]]
        size = int(np.prod(shape)) // parts
        step = max(size // len(keys), LEAST_READ)
        total = np.zeros((len(keys), len(keys)), np.float32)
        for start in range(0, size, step):
            chunk = np.empty((len(keys), min(step, size - start)), dtype)
            for key, row in zip(keys, chunk, strict=True):
                self._read(key, part * size + start, row)
            values = chunk.astype(np.float32)
            total += values @ values.T
        return total

    def _read(self, key: int, start: int, out: np.ndarray) -> np.ndarray:
        with self._lock:
            self._file.seek(self._entries[key][0] + start * out.itemsize)
            self._file.readinto(out.data)
        return out


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries the failed write again.
        file.close()


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"temporary data could not be written: {error.strerror}; set TMPDIR to another folder"
        ) from error
