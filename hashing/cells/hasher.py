"""Hashing a photo into about 500 cells, and comparing a copy with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import cv2
import numpy as np

from hashing.cells.evidence import PLANES, survey, thumbnail, weigh
from hashing.cells.grid import CODE_BYTES, MODULUS, Grid, rows_for
from hashing.cells.network import edit_logits
from hashing.contract import Comparison, Region
from hashing.pixels import RGB_TO_YCC, as_rgb8

# Cells hold only contrast, so the mean colour is stored too. It may move this far in Y, Cb, Cr.
_COLOUR_TOLERANCE = np.array([28, 16, 16])
_PREFIX_BYTES = 4
_WIDESPREAD_SHARE = 0.4


@dataclass(frozen=True)
class CellHash:
    """A learned model. Its hash is the number of rows, the mean R, G and B, then the cells."""

    weights: Mapping[str, np.ndarray]
    threshold: float
    least_side: ClassVar[int] = 360

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Raise KeyError or ValueError if the arrays are not a model."""
        weights = dict(arrays)
        edit_logits(weights, np.zeros((PLANES, 1, 1), np.float32))
        return cls(weights, weights.pop("threshold").item())

    def arrays(self) -> dict[str, np.ndarray]:
        return {**self.weights, "threshold": np.array(self.threshold)}

    def hash(self, pixels: np.ndarray, key: bytes) -> bytes:
        planes = thumbnail(as_rgb8(pixels))
        grid = Grid(rows_for(pixels.shape), key)
        number = 0
        for symbol in grid.symbols(planes).ravel()[::-1].tolist():
            number = number * MODULUS + symbol
        colour = np.rint(planes.mean(axis=(1, 2))).astype(int)
        return bytes([grid.shape[0], *colour]) + number.to_bytes(CODE_BYTES)

    def compare(self, pixels: np.ndarray, code: bytes, key: bytes) -> Comparison:
        grid, colour, symbols = _decode(code, key)
        copy = survey(as_rgb8(pixels))
        evidence = weigh(copy, grid, symbols)
        distances = np.logaddexp(0, edit_logits(self.weights, evidence.planes).astype(float))
        # Cells that are more likely edited than not count as part of a region.
        suspect = distances > min(np.log(2), self.threshold)
        regions = _regions(distances, suspect, self.threshold)
        distance = float(distances.max())

        drift = np.abs(RGB_TO_YCC @ (copy.colour.mean(axis=(1, 2)) - colour)) / _COLOUR_TOLERANCE
        recoloured = bool(drift.max() > 1)
        if recoloured and not regions:
            distance = float(self.threshold * drift.max())
            regions = (Region(0.0, 0.0, 1.0, 1.0, distance),)
        widespread = bool(suspect.mean() > _WIDESPREAD_SHARE)
        return Comparison(distance, regions, widespread, recoloured, evidence.frame_offset)


def _decode(code: bytes, key: bytes) -> tuple[Grid, np.ndarray, np.ndarray]:
    if len(code) != _PREFIX_BYTES + CODE_BYTES or not code[0]:
        raise ValueError("its length or grid does not fit the model")
    grid = Grid(code[0], key)
    number = int.from_bytes(code[_PREFIX_BYTES:])
    symbols = np.empty(grid.shape, int)
    for index in range(symbols.size):
        number, symbols.flat[index] = divmod(number, MODULUS)
    return grid, np.array(list(code[1:_PREFIX_BYTES])), symbols


def _regions(distances: np.ndarray, suspect: np.ndarray, threshold: float) -> tuple[Region, ...]:
    """Box each connected patch of suspect cells that passes the threshold somewhere."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(suspect.astype(np.uint8))
    rows, columns = distances.shape
    regions = []
    for label in range(1, count):
        left, top, width, height, _ = boxes[label].tolist()
        if (worst := float(distances[labels == label].max())) > threshold:
            right, bottom = (left + width) / columns, (top + height) / rows
            regions.append(Region(left / columns, top / rows, right, bottom, worst))
    return tuple(sorted(regions, key=lambda region: -region.distance))
