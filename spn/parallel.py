"""Threads for kernels that release the GIL.

Numba's own `parallel=True` is avoided: its threading layers either clash with PyTorch's OpenMP
or abort when two threads call in at once.
"""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ContextDecorator, ExitStack
from itertools import islice, pairwise, repeat
from typing import Any, TypeVar

from numba.core import config
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_CELLS_PER_THREAD = 1 << 17


def thread_count(cells: int) -> int:
    """Threads worth starting for an array of this size, capped by `NUMBA_NUM_THREADS`."""
    available: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return max(1, min(available, cells // MIN_CELLS_PER_THREAD))


def over_rows(kernel: Callable[..., Result], shape: tuple[int, ...], *args: Any) -> list[Result]:
    """Call `kernel(start, stop, *args)` on bands that cover the rows of `shape`."""
    threads = thread_count(shape[0] * shape[1])
    if threads == 1:
        return [kernel(0, shape[0], *args)]
    first, *others = pairwise(shape[0] * band // threads for band in range(threads + 1))
    with ThreadPoolExecutor(threads - 1) as pool:
        pending = [pool.submit(kernel, *band, *args) for band in others]
        return [kernel(*first, *args), *(future.result() for future in pending)]


def read_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 1
) -> Iterator[Result]:
    """Like `map`, with the next `ahead` results computed on threads while this one is used."""
    with ThreadPoolExecutor(ahead) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, with the next one produced on a thread while this one is used."""
    for taken in read_ahead(lambda source: list(islice(source, 1)), repeat(items)):
        if not taken:
            return
        yield taken[0]


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], cells: int
) -> list[Result]:
    """Like `map`, for calls that each work on about `cells` array cells."""
    threads = min(len(items), thread_count(cells * len(items)))
    if threads <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


class Shared(ContextDecorator):
    """Holds a setting of the whole process while any thread is inside. The last one restores it."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting, self._held = setting, ExitStack()
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._held.enter_context(self._setting())
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._held.close()


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


# After each small matrix product, BLAS's threads spin on the cores that our own threads need.
serial_blas = Shared(lambda: _blas().limit(limits=1))
