"""Hashing a photo into about 500 cells, and comparing a copy with them."""

import numpy as np

from hashing.cells.anchoring import is_anchored
from hashing.cells.evidence import PLANES, thumbnail, thumbnails, weigh
from hashing.cells.grid import CODE_BYTES, MODULUS, Grid, rows_for
from hashing.cells.network import edit_logits
from hashing.contract import ChangedBox, HashComparison
from hashing.learned import LearnedComparison
from hashing.pixels import RGB_TO_YCC, as_rgb8
from hashing.regions import changed_regions

# Cells hold only contrast, so the mean colour is stored too. It may move this far in Y, Cb, Cr.
_COLOUR_TOLERANCE = np.array([28, 16, 16])
_PREFIX_BYTES = 4


class CellHash(LearnedComparison):
    """The compact hash. A code holds the number of rows, the mean R, G and B, then the cells."""

    planes = PLANES

    def logits(self, evidence: np.ndarray) -> np.ndarray:
        return edit_logits(self.weights, evidence).astype(float)

    def hash(self, pixels: np.ndarray, key: bytes) -> bytes:
        planes = thumbnail(as_rgb8(pixels))
        grid = Grid(rows_for(pixels.shape), key)
        number = 0
        for symbol in grid.symbols(planes).ravel()[::-1].tolist():
            number = number * MODULUS + symbol
        colour = np.rint(planes.mean(axis=(1, 2))).astype(int)
        return bytes([grid.shape[0], *colour]) + number.to_bytes(CODE_BYTES)

    def compare(self, pixels: np.ndarray, code: bytes, key: bytes) -> HashComparison:
        grid, colour, symbols = _decode(code, key)
        copy = thumbnails(as_rgb8(pixels))
        evidence = weigh(copy, grid, symbols)
        distances = np.logaddexp(0, self.logits(evidence.planes))
        regions = changed_regions(distances, self.threshold)
        distance = float(distances.max())

        drift = np.abs(RGB_TO_YCC @ (copy.colour.mean(axis=(1, 2)) - colour)) / _COLOUR_TOLERANCE
        only_overall = bool(drift.max() > 1) and not regions
        if only_overall:
            distance = float(self.threshold * drift.max())
            regions = (ChangedBox(0.0, 0.0, 1.0, 1.0, distance),)
        # The mean colour is stored in whole levels, so only a clear tint proves a colour original.
        greyed = bool(np.ptp(copy.colour, axis=0).max() <= 1 and np.ptp(colour) > 1)
        anchored = not regions or is_anchored(copy.colour, grid, symbols, evidence)
        return HashComparison(
            distance, regions, anchored, only_overall, greyed, evidence.frame_offset
        )


def _decode(code: bytes, key: bytes) -> tuple[Grid, np.ndarray, np.ndarray]:
    if len(code) != _PREFIX_BYTES + CODE_BYTES or not code[0]:
        raise ValueError("its length or grid does not fit the model")
    grid = Grid(code[0], key)
    number = int.from_bytes(code[_PREFIX_BYTES:])
    symbols = np.empty(grid.shape, int)
    for index in range(symbols.size):
        number, symbols.flat[index] = divmod(number, MODULUS)
    return grid, np.array(list(code[1:_PREFIX_BYTES])), symbols
