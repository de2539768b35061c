"""The fine search: correcting a placement that is right to within a few pixels.

Inside a small tile, a slight change of scale or tilt is only a shift. So each tile is correlated
once at all nearby shifts, and every correction is then a sum of values that are already known.
"""

import math
from dataclasses import replace
from itertools import product

import numba
import numpy as np

from spn.parallel import over_rows
from spn.prnu.correlation import block_score
from spn.search.geometry import Transform, shrink

TILES = 8  # The overlap is cut into this many tiles along each side.
FINENESS = 4  # This many shifts are tried within one pixel.
LOBES = 3  # The reach of the Lanczos filter that interpolates between whole shifts.
MOST_PREVIEW = 0.75  # A preview at a higher resolution than this would save no time.


def corrections(resolution: float, *, tilted: bool, stretched: bool = False) -> int:
    """How many placements `polish` can tell apart, per placement of a sweep at `resolution`."""
    changes = (4 * _leeway(resolution) + 1) ** (1 + tilted + stretched)
    return math.ceil(changes * (2 / resolution) ** 2)


def polish(
    residual: np.ndarray,
    fingerprint: np.ndarray,
    transform: Transform,
    resolution: float,
    *,
    tilted: bool,
    stretched: bool = False,
) -> Transform:
    """Correct the scale and offset that a sweep at `resolution` found.

    If `tilted`, the tilt is corrected too. If `stretched`, each axis gets a scale of its own.
    """
    leeway = _leeway(resolution)
    planes = transform.overlap(residual, fingerprint)
    probe, sensor = (np.ascontiguousarray(plane, np.float32) for plane in planes)
    reach = (2 + tilted) * leeway
    if min(probe.shape) < 2 * reach + TILES:
        return transform
    bands = TILES, probe.size // TILES
    maps = np.concatenate(over_rows(_tile_maps, bands, probe, _writeless(sensor), reach))
    gaps = np.linspace(-reach, reach, 2 * reach * FINENESS + 1)[:, None] - np.arange(
        -reach, reach + 1
    )
    interpolation = np.sinc(gaps) * np.sinc(np.minimum(np.abs(gaps) / LOBES, 1))
    maps = interpolation @ maps.reshape(TILES**2, *maps.shape[2:]) @ interpolation.T

    radius = math.hypot(*probe.shape) / 2
    middles = (np.arange(TILES) + 0.5) / TILES - 0.5
    y, x = np.array(list(product(middles, middles))).T * np.array(probe.shape)[:, None]
    changes = np.linspace(-leeway, leeway, 4 * leeway + 1) / radius
    growths = product(changes, changes) if stretched else zip(changes, changes, strict=True)
    settings = np.array(
        [(*pair, angle) for pair in growths for angle in (changes if tilted else [0])]
    )
    taller, wider, angle = settings.T[:, :, None]
    moves = np.stack([taller * y - angle * x, wider * x + angle * y], axis=2)
    corners = np.rint((moves + reach - leeway) * FINENESS).astype(np.int64).clip(0)
    sums = _summed_windows(maps, corners, 2 * leeway * FINENESS + 1)
    setting, row, column = np.unravel_index(sums.argmax(), sums.shape)

    taller, wider, angle = settings[setting].tolist()
    shift = np.array([column, row]) / FINENESS - leeway
    if transform.scale <= 1:  # Then the tiles were on the probe's grid.
        shift = transform.matrix[:2, :2] @ shift
    corrected = replace(
        transform,
        scale=transform.scale / (1 + taller),
        stretch=transform.stretch * ((1 + taller) / (1 + wider)),
        tilt=transform.tilt + math.degrees(angle),
    )
    return corrected.centred_on(transform.centre(residual.shape) + shift, residual.shape)


def preview(
    residual: np.ndarray,
    fingerprint: np.ndarray,
    transform: Transform,
    resolution: float,
    **freedom: bool,
) -> float:
    """The block score after `polish` at twice the sweep's resolution, which costs far less.

    It is infinite if that resolution is too near the full one to save anything.
    """
    if (factor := 2 * resolution) > MOST_PREVIEW:
        return math.inf
    probe, sensor = shrink(residual, factor), shrink(fingerprint, factor)
    coarse = transform.centred_on(factor * transform.centre(residual.shape), probe.shape)
    return block_score(*polish(probe, sensor, coarse, 0.5, **freedom).overlap(probe, sensor))


def _leeway(resolution: float) -> int:
    """Return how many pixels a sweep may be off at the centre. At a corner it is twice that."""
    return min(math.ceil(1 / resolution), 8)


def _writeless(plane: np.ndarray) -> np.ndarray:
    view = plane.view()
    view.flags.writeable = False  # One compiled signature serves mapped files and arrays.
    return view


@numba.njit(nogil=True, cache=True, fastmath=True)
def _tile_maps(
    start: int, stop: int, probe: np.ndarray, sensor: np.ndarray, reach: int
) -> np.ndarray:
    """Sum of probe(p) sensor(p + s) over each tile, for every shift s within `reach`."""
    height, width = probe.shape[0] - 2 * reach, probe.shape[1] - 2 * reach
    maps = np.zeros((stop - start, TILES, 2 * reach + 1, 2 * reach + 1), np.float32)
    columns = np.empty(width, np.float32)
    for band in range(start, stop):
        first, last = height * band // TILES, height * (band + 1) // TILES
        for strip in range(first, last, 16):  # So few rows stay in the cache for all shifts.
            for down in range(2 * reach + 1):
                for across in range(2 * reach + 1):
                    columns[:] = 0
                    for y in range(strip, min(strip + 16, last)):
                        a, b = probe[y + reach, reach:], sensor[y + down, across:]
                        for x in range(width):
                            columns[x] += a[x] * b[x]
                    for tile in range(TILES):
                        part, total = columns[width * tile // TILES :], np.float32(0)
                        for x in range(width * (tile + 1) // TILES - width * tile // TILES):
                            total += part[x]
                        maps[band - start, tile, down, across] += total
    return maps


def _summed_windows(maps: np.ndarray, corners: np.ndarray, side: int) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(maps, (side, side), axis=(1, 2))
    corners = np.minimum(corners, windows.shape[1] - 1)
    return np.array([windows[np.arange(len(maps)), *own.T].sum(axis=0) for own in corners])
