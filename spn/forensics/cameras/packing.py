"""Rounding and compressing the arrays of a camera that are large and seldom read."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from imagecodecs import ZstdError, zstd_decode, zstd_encode

from spn.errors import FormatError
from spn.forensics.cameras.planes import TOP
from spn.prnu.rounding import deviation, peak, rounded

_DATA, _SHAPE, _SCALE = ".zstd", ".shape", ".scale"


def packed(name: str, plane: np.ndarray, step: float) -> dict[str, np.ndarray]:
    """Round a plane to multiples of `step`, and compress it into arrays that `Unpacked` reads.

    Compression leaves about as many bits as the levels need: 4.6 at six steps to a deviation.
    """
    scale = np.float32(step or 1)
    levels = rounded(plane, 1 / float(scale))
    return {
        name + _DATA: np.frombuffer(zstd_encode(levels.tobytes(), level=1), np.uint8),
        name + _SHAPE: np.array(plane.shape, np.int64),
        name + _SCALE: np.array([scale]),
    }


def step_for(plane: np.ndarray, steps: float) -> float:
    """Return the step that divides the plane's deviation into `steps`, or fewer to fit its peak."""
    return max(deviation(plane) / steps, peak(plane) / TOP)


class Unpacked(Mapping[str, np.ndarray]):
    """A view of stored arrays in which the `packed` ones appear as float32, under their names."""

    def __init__(self, stored: Mapping[str, np.ndarray]) -> None:
        self._stored = stored

    def __getitem__(self, name: str) -> np.ndarray:
        if name + _DATA not in self._stored:
            return self._stored[name]
        data, shape, scale = (self._stored[name + part] for part in (_DATA, _SHAPE, _SCALE))
        try:
            # No array is larger than the sensor, whatever its header claims.
            most = math.prod(self._stored["shape"].tolist())
            levels = zstd_decode(bytes(data), out=min(math.prod(shape.tolist()), most))
            return np.frombuffer(levels, np.int8).reshape(shape) * scale[0]
        except (ZstdError, ValueError) as error:
            raise FormatError(f"a camera file is damaged: {name} cannot be unpacked") from error

    def __contains__(self, name: object) -> bool:
        return name in self._stored or f"{name}{_DATA}" in self._stored

    def __iter__(self) -> Iterator[str]:
        names = (name for name in self._stored if not name.endswith((_SHAPE, _SCALE)))
        return (name.removesuffix(_DATA) for name in names)

    def __len__(self) -> int:
        return sum(1 for _ in self)
