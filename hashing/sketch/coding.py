"""The bytes of a sketch. `docs/hashing-format.md` lays them out, and stored ones depend on them."""

import struct

import cv2
import imagecodecs
import numpy as np

from hashing.sketch.layers import BASE_CELLS, Layer, grid_for, luma_and_chroma
from hashing.sketch.placement import Shape
from hashing.sketch.surface import measure, to_grey

MOST_BYTES = 7_900  # With its header and a public-key seal, a signature stays under 8,192.
ICON_SIDE = 16
ICON_BYTES = ICON_SIDE**2 // 2
_LUMA_STEP, _CHROMA_STEP, _DETAIL_STEP = 6, 4, 32  # Grey levels.
_CHROMA_ZERO, _DETAIL_ZERO = 32, 8
_DETAIL_CELLS, _LEAST_DETAIL_CELL = 64_000, 4.0
# Detail is kept only in tiles where a cell departs this far from the base, as writing does.
_TILE, _STRONG_DETAIL = 8, 48
_PLANE = struct.Struct(">HHH")
_MOST_CELLS = 2 * _DETAIL_CELLS


def encode(rgb: np.ndarray, budget: int = MOST_BYTES, shape: Shape | None = None) -> bytes:
    """Return an icon, the base layer, and the finest layer of detail that fits into `budget`.

    Args:
        rgb: The picture.
        budget: The most bytes to spend, which must be 1,000 or more.
        shape: The picture's full size, if `rgb` was decoded at a reduced one.
    """
    shape = shape or rgb.shape
    # Only a very noisy picture exceeds the budget, and needs coarser cells.
    for halvings in range(5):
        luma, chroma = luma_and_chroma(rgb, grid_for(shape, BASE_CELLS >> halvings))
        base = np.rint(luma.clip(0, 255) / _LUMA_STEP)
        colour = np.vstack(cv2.split(np.rint(chroma.clip(-128, 128) / _CHROMA_STEP)))
        code = _icon(luma) + _pack(base) + _pack(colour + _CHROMA_ZERO)
        if len(code) < budget:
            break

    grey, room = to_grey(rgb), budget - len(code)
    grid = grid_for(shape, min(_DETAIL_CELLS, grey.size / 4), _LEAST_DETAIL_CELL)
    while (cells := grid[0] * grid[1]) >= 2 * base.size:
        detail = _pack(_detail(measure(grey, grid), base))
        if len(detail) <= room:
            return code + detail
        # The bytes fall faster than the cells, because larger cells average strokes away.
        grid = grid_for(shape, 0.95 * cells * (room / len(detail)) ** 0.7)
    return code


def decode(code: bytes) -> list[Layer]:
    """Return the layers, coarsest first. Raise ValueError if `encode` cannot have made `code`."""
    base, rest = _unpack(code[ICON_BYTES:])
    colour, rest = _unpack(rest)
    if base.shape != (len(colour), 2 * colour.shape[1]) or len(base) % 2:
        raise ValueError("its layers do not fit together")
    chroma = np.dstack(np.vsplit((colour - _CHROMA_ZERO) * _CHROMA_STEP, 2))
    layers = [Layer(base * _LUMA_STEP, np.full_like(base, _LUMA_STEP / 2), chroma)]
    if rest:
        steps = _unpack(rest)[0] - _DETAIL_ZERO
        tolerance = np.where(_tile_peaks(steps) > 0, _DETAIL_STEP / 2, _STRONG_DETAIL)
        luma = _expected(base, steps.shape) + _DETAIL_STEP * steps
        layers.append(Layer(luma, tolerance.astype(np.float32)))
    return layers


def icons(stored: bytes) -> np.ndarray:
    """Return (n, ICON_SIDE, ICON_SIDE) uint8 from the first `ICON_BYTES` of n sketches, joined."""
    pairs = np.frombuffer(stored, np.uint8)
    return np.stack([pairs >> 4, pairs & 15], axis=1).reshape(-1, ICON_SIDE, ICON_SIDE)


def _icon(luma: np.ndarray) -> bytes:
    """A 16 x 16 picture of 4 bits a cell, uncompressed so that an index can read thousands fast."""
    icon = measure(luma, (ICON_SIDE, ICON_SIDE))
    levels = np.rint(15 * (icon - icon.min()) / max(np.ptp(icon), 1)).astype(np.uint8).ravel()
    return (levels[::2] << 4 | levels[1::2]).tobytes()


def _expected(base: np.ndarray, grid: Shape) -> np.ndarray:
    """The base layer enlarged to a finer grid. Detail is stored as the difference from it."""
    return cv2.resize(base * _LUMA_STEP, grid[1::-1], interpolation=cv2.INTER_LINEAR)


def _detail(luma: np.ndarray, base: np.ndarray) -> np.ndarray:
    departure = luma - _expected(base, luma.shape)
    steps = np.rint(departure / _DETAIL_STEP).clip(-_DETAIL_ZERO, _DETAIL_ZERO)
    return steps * (_tile_peaks(departure) > _STRONG_DETAIL) + _DETAIL_ZERO


def _tile_peaks(cells: np.ndarray) -> np.ndarray:
    """Return for each cell the largest magnitude in its tile."""
    peaks = np.abs(cells)
    for axis, length in enumerate(cells.shape):
        peaks = np.maximum.reduceat(peaks, np.arange(0, length, _TILE), axis)
    return peaks.repeat(_TILE, 0).repeat(_TILE, 1)[: len(cells), : cells.shape[1]]


def _pack(plane: np.ndarray) -> bytes:
    data = imagecodecs.jpegxl_encode(
        plane.astype(np.uint8), lossless=True, effort=7, usecontainer=False, numthreads=1
    )
    return _PLANE.pack(*plane.shape, len(data)) + data


def _unpack(code: bytes) -> tuple[np.ndarray, bytes]:
    """Return the first plane as float32, and the bytes after it."""
    try:
        rows, columns, length = _PLANE.unpack_from(code)
        if not 0 < rows * columns <= _MOST_CELLS:
            raise ValueError("a layer has an impossible size")
        # With `out`, a stream that claims another size is refused before it is decoded.
        plane, end = np.empty((rows, columns), np.uint8), _PLANE.size + length
        imagecodecs.jpegxl_decode(code[_PLANE.size : end], index=0, numthreads=1, out=plane)
    except (struct.error, RuntimeError, IndexError) as error:
        raise ValueError("a layer cannot be decoded") from error
    return plane.astype(np.float32), code[end:]
