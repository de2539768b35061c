"""Fingerprints that are kept in 8 bits, and become float32 only while they are in use."""

import math
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Self, TypeVar

import numpy as np

from spn.archive import Index, part_of
from spn.prnu.rounding import deviation, peak, rounded

TOP = 127  # The highest level of int8.
# A peak above the first of these many deviations is clipped to the second, so that a few hot
# pixels cannot make the steps coarse. The gap means that a clipped plane is never clipped again.
OUTLYING, CLIPPED = 24, 16
MOST_DECODED = 2  # Planes that stay decoded after their use. A comparison of two cameras needs two.

Owner = TypeVar("Owner", bound=type)

_decoded: "weakref.WeakKeyDictionary[StoredPlane, np.ndarray]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()


class StoredPlane:
    """The array `name` of a file or a dictionary: float32, or int8 steps of `name.scale`."""

    def __init__(self, arrays: Mapping[str, np.ndarray], name: str) -> None:
        self._arrays, self._name = arrays, name
        self.shape = arrays[name].shape  # Reading the array also checks it.
        self.scale = arrays.get(f"{name}.scale", np.ones(1, np.float32))

    @classmethod
    def of(cls, plane: np.ndarray) -> Self:
        """Round a plane to 8 bits. Rounding the decoded result again changes nothing.

        A zero marks a blind spot, so no other value is rounded to zero.
        """
        scale = _scale(plane)
        levels = rounded(plane, 1 / float(scale), keep_signs=True)
        return cls({"plane": levels, "plane.scale": np.array([scale])}, "plane")

    def levels(self, index: Index | None = None) -> np.ndarray:
        """Return the stored values, or a part of them, without their scale."""
        if index is None:
            return self._arrays[self._name]
        return part_of(self._arrays, self._name, index)

    def decoded(self) -> np.ndarray:
        """Return the plane as read-only float32. Only the planes used last are kept that way."""
        with _lock:
            plane = _decoded.pop(self, None)
            for older in list(_decoded)[: 1 - MOST_DECODED]:
                del _decoded[older]
        if plane is None:
            plane = self.levels()
            if plane.dtype != np.float32:
                plane = np.multiply(plane, self.scale[0], dtype=np.float32)
            plane.flags.writeable = False
        with _lock:
            _decoded[self] = plane
        return plane


def decoded_on_use(name: str) -> Callable[[Owner], Owner]:
    """Let a field of a dataclass be given a `StoredPlane`, and still be read as an array."""

    def read(owner: object) -> np.ndarray | None:
        value = vars(owner)[name]
        return value.decoded() if isinstance(value, StoredPlane) else value

    def write(owner: object, value: np.ndarray | StoredPlane | None) -> None:
        vars(owner)[name] = value

    def decorate(dataclass: Owner) -> Owner:
        setattr(dataclass, name, property(read, write))
        return dataclass

    return decorate


def _scale(plane: np.ndarray) -> np.float32:
    """The value of one level. It has only 11 significant bits, so that decoding is exact."""
    if not (highest := peak(plane)):
        return np.float32(1)
    spread = deviation(plane) * math.sqrt(plane.size / np.count_nonzero(plane))
    if highest > OUTLYING * spread:
        highest = CLIPPED * spread
    mantissa, exponent = math.frexp(highest / TOP)
    return np.float32(math.ldexp(np.float16(mantissa), exponent))
