"""How a probe lies on a sensor, and bringing the two onto one pixel grid.

Points are (x, y) and count from the top left corner, so the first pixel's centre is (0.5, 0.5).
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

Shape = tuple[int, ...]
Box = tuple[slice, slice]

LOBES = 3  # The reach of the Lanczos filter that prevents aliasing.


@dataclass(frozen=True)
class Transform:
    """How a probe lies on a sensor.

    To bring the probe onto the sensor's grid, mirror it, turn it, undo the scale, tilt it, and
    move it to the offset, in that order.

    Attributes:
        mirrored: Whether to flip left and right.
        rotation: The counter-clockwise turn: 0, 90, 180 or 270 degrees.
        offset: The (row, column) of the sensor on which the probe's top left corner then lies.
        scale: The probe's pixels for each pixel of the sensor. It is under 1 for a shrunk picture.
        stretch: The scale along the sensor's rows, divided by `scale`.
        tilt: A small further counter-clockwise turn about that corner, in degrees.

    Examples:
        >>> camera = spn.Camera.load("cameras/beta.spn")
        >>> transform = spn.identify("questioned/beta_turned.jpg", camera).candidates[0].transform
        >>> transform.rotation, transform.mirrored
        (270, False)
    """

    mirrored: bool = False
    rotation: int = 0
    offset: tuple[float, float] = (0, 0)
    scale: float = 1.0
    stretch: float = 1.0
    tilt: float = 0.0

    def describe(self) -> str:
        """Put the transform into words.

        Returns:
            A phrase that says what happened to the picture after it left the sensor.

        Examples:
            >>> spn.Transform(mirrored=True, scale=0.5).describe()
            'scaled by 0.5, mirrored'
        """
        row, column = map(round, self.offset)
        parts = [
            f"its corner lies {_way(column, 'right of', 'left of')} and "
            f"{_way(row, 'below', 'above')} the sensor's" * bool(row or column),
            f"scaled by {self.scale:.4g}" if self.scale != 1 else "",
            f"stretched by {self.stretch:.3g}" if abs(self.stretch - 1) > 0.005 else "",
            f"tilted by {self.tilt:.2f} degrees" if self.tilt else "",
            f"turned by {self.rotation} degrees" if self.rotation else "",
            "mirrored" if self.mirrored else "",
        ]
        return ", ".join(filter(None, parts)) or "on the sensor's grid"

    @property
    def matrix(self) -> np.ndarray:
        """The 3 x 3 matrix that takes points of the turned probe to points of the sensor."""
        cosine, sine = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        row, column = self.offset
        placed = np.array([[cosine, sine, column], [-sine, cosine, row], [0, 0, 1]])
        return placed @ np.diag([1 / self.scale / self.stretch, 1 / self.scale, 1])

    def turned_shape(self, shape: Shape) -> tuple[int, int]:
        return (shape[1], shape[0]) if self.rotation % 180 else (shape[0], shape[1])

    def turn(self, plane: np.ndarray) -> np.ndarray:
        """A view of a probe plane, mirrored and turned."""
        return np.rot90(plane[:, ::-1] if self.mirrored else plane, self.rotation // 90)

    def unturn(self, plane: np.ndarray) -> np.ndarray:
        """The inverse of `turn`."""
        unturned = np.rot90(plane, -self.rotation // 90)
        return unturned[:, ::-1] if self.mirrored else unturned

    def turn_point(self, x: float, y: float, shape: Shape) -> np.ndarray:
        """Where `turn` takes a point of a plane of `shape`."""
        height, width = shape[:2]
        x = width - x if self.mirrored else x
        for _ in range(self.rotation // 90):
            x, y, height, width = y, width - x, width, height
        return np.array([x, y])

    def centre(self, shape: Shape) -> np.ndarray:
        """The point of the sensor under the centre of a probe of `shape`."""
        height, width = self.turned_shape(shape)
        return (self.matrix @ (width / 2, height / 2, 1))[:2]

    def centred_on(self, point: np.ndarray, shape: Shape) -> Self:
        """Return this transform, moved so that `centre(shape)` is `point`."""
        x, y = (point - self.centre(shape)).tolist()
        return replace(self, offset=(round(self.offset[0] + y, 2), round(self.offset[1] + x, 2)))

    def covered(self, shape: Shape, sensor: Shape) -> Box:
        """The smallest box of the sensor that holds all that a probe of `shape` covers."""
        height, width = self.turned_shape(shape)
        x, y, _ = self.matrix @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        rows, columns = (
            slice(max(round(edges.min()), 0), min(round(edges.max()), side))
            for edges, side in zip((y, x), sensor, strict=True)
        )
        return rows, columns

    def overlap(
        self, residual: np.ndarray, fingerprint: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The turned residual and the fingerprint under it, on the coarser of their two grids.

        On the finer one, neighbouring pixels would repeat each other and inflate any score.
        """
        probe = self.probe_part(residual, fingerprint.shape)
        return probe, self.sensor_part(fingerprint, residual.shape)

    def probe_part(self, residual: np.ndarray, sensor: Shape) -> np.ndarray:
        """The first plane of `overlap`."""
        return self.onto_sensor(residual, sensor)[0] if self.scale > 1 else self.turn(residual)

    def sensor_part(self, fingerprint: np.ndarray, probe: Shape) -> np.ndarray:
        """The second plane of `overlap`."""
        if self.scale > 1:
            return fingerprint[self.covered(probe, fingerprint.shape)]
        return resample(fingerprint, self.matrix, self.turned_shape(probe))

    def onto_sensor(self, plane: np.ndarray, sensor: Shape) -> tuple[np.ndarray, Box]:
        """A probe plane on the sensor's grid, and the box of the sensor that it fills."""
        rows, columns = box = self.covered(plane.shape, sensor)
        matrix = np.linalg.inv(self.matrix) @ translation(columns.start, rows.start)
        shape = rows.stop - rows.start, columns.stop - columns.start
        return resample(self.turn(plane), matrix, shape), box

    def onto_probe(self, fingerprint: np.ndarray, shape: Shape) -> np.ndarray:
        """The part of a sensor plane under a probe of `shape`, on that probe's own grid."""
        covered = resample(fingerprint, self.matrix, self.turned_shape(shape))
        return np.ascontiguousarray(self.unturn(covered))


TURNS = tuple(
    Transform(mirrored, rotation) for mirrored in (False, True) for rotation in (0, 90, 180, 270)
)


def _way(pixels: int, onwards: str, back: str) -> str:
    return f"{abs(pixels)} pixels {onwards if pixels >= 0 else back}"


def translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def resample(plane: np.ndarray, matrix: np.ndarray, shape: Shape) -> np.ndarray:
    """Return a plane of `shape` whose value at each point p is that of `plane` at `matrix @ p`.

    Points outside `plane` give 0. The type is kept, except that resampled int8 becomes float32.
    """
    left, top = round(matrix[0, 2]), round(matrix[1, 2])
    if min(left, top) >= 0 and np.array_equal(matrix, translation(left, top)):
        part = plane[top : top + shape[0], left : left + shape[1]]
        if part.shape[:2] == shape[:2]:
            return part
    plane = _filterable(plane)
    across, down = np.linalg.norm(matrix[:2, :2], axis=1)
    if max(across, down) > 1.02:
        plane = cv2.sepFilter2D(plane, -1, _low_pass(across), _low_pass(down))
    return warp(plane, matrix, shape, cv2.INTER_CUBIC)


def shrink(plane: np.ndarray, factor: float) -> np.ndarray:
    """`resample` to `factor` times the size, with the top left corner in place."""
    plane = _filterable(plane)
    if factor < 0.3:  # Halving first is as good, and spares a long filter on every pixel.
        even = plane[: len(plane) // 2 * 2, : plane.shape[1] // 2 * 2]
        halved = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return shrink(halved, 2 * factor)
    shape = tuple(max(1, round(side * factor)) for side in plane.shape)
    return resample(plane, np.diag([1 / factor, 1 / factor, 1]), shape)


def warp(plane: np.ndarray, matrix: np.ndarray, shape: Shape, interpolation: int) -> np.ndarray:
    """`resample` without the filter against aliasing."""
    across, down = np.diag(matrix)[:2].tolist()
    is_whole = tuple(shape[:2]) == (round(len(plane) / down), round(plane.shape[1] / across))
    if is_whole and np.array_equal(matrix, np.diag([across, down, 1])):  # Five times as fast.
        return cv2.resize(plane, None, fx=1 / across, fy=1 / down, interpolation=interpolation)
    by_centres = translation(-0.5, -0.5) @ matrix @ translation(0.5, 0.5)
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, by_centres[:2], (shape[1], shape[0]), flags=flags)


def _low_pass(step: float) -> np.ndarray:
    step = max(step, 1)
    places = np.arange(-int(LOBES * step), int(LOBES * step) + 1) / step
    taps = np.sinc(places) * np.sinc(places / LOBES)
    return (taps / taps.sum()).astype(np.float32)


def _filterable(plane: np.ndarray) -> np.ndarray:
    """Turn a stored fingerprint's int8 levels, which OpenCV cannot filter, into float32."""
    return plane.astype(np.float32) if plane.dtype == np.int8 else plane
