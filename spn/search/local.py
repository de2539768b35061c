"""Local alignment: frame merging and lens correction move each part of a photo by a few pixels.

The residual is cut into tiles, and each is correlated with the fingerprint at every nearby shift.
A tile never chooses its own shift. It takes the shifts that its neighbours favour, each weighted by
its probability, so the search costs a wrong camera nothing and needs no count of hypotheses.
"""

import functools
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spn.parallel import in_threads
from spn.prnu.correlation import normalised_sum

WINDOW, REACH = 128, 12  # The side of a tile's FFT, and the largest shift, in pixels.
TILE, SHIFTS = WINDOW - 2 * REACH, 2 * REACH + 1
FEWEST_TILES = 12  # A smaller picture has too few neighbours to ask.
SCALES = (1.3, 2.6, 5.0, 15.0)  # Tiles across which a shift may stay the same.
BLUR = 0.8  # Pixels. A shift varies a little inside a tile, which wipes out the finest grain.
TEMPERATURE = 0.8  # Of the likelihood ratio, since the pattern's strength is only estimated.
STRAYING = 0.1  # The prior chance that a part does not move with its wider surroundings.
# The turn of each tile in a 3 x 3 cell. Each turn's tiles lie far from those just before.
TURNS = np.array([[0, 7, 3], [6, 5, 2], [4, 1, 8]])

_STEPS = np.arange(-REACH, REACH + 1)
_PRIOR = (1 + np.add.outer(_STEPS**2, _STEPS**2)).ravel().astype(np.float32) ** -1.5
_PRIOR /= _PRIOR.sum()


def has_room(shape: tuple[int, ...]) -> bool:
    """Whether a plane of this shape is large enough to be aligned locally."""
    return (shape[0] // TILE) * (shape[1] // TILE) >= FEWEST_TILES


@dataclass(frozen=True, eq=False)
class Warp:
    """How each tile of a residual lies on a fingerprint of the same shape.

    Attributes:
        weights: (tile rows, tile columns, SHIFTS, SHIFTS), the weight of each shift.
    """

    weights: np.ndarray

    def apply(self, residual: np.ndarray) -> np.ndarray:
        """The residual on the fingerprint's grid: each tile, spread over its shifts."""
        tiles = _tiles(residual)
        rows, columns = tiles.shape[:2]
        moved = np.zeros((rows * TILE + 2 * REACH, columns * TILE + 2 * REACH), np.float32)

        def add_row(row: int) -> None:
            spectra = _spectra(tiles[row])
            spectra *= _spectra(self.weights[row])
            band = moved[row * TILE :][:WINDOW]
            for column, window in enumerate(scipy.fft.irfft2(spectra, overwrite_x=True)):
                band[:, column * TILE : column * TILE + WINDOW] += window

        for parity in range(2):  # Neighbouring rows overlap, so they take turns.
            in_threads(add_row, range(parity, rows, 2), columns * WINDOW**2)
        return np.ascontiguousarray(moved[REACH:, REACH:][: len(residual), : residual.shape[1]])


class LocalSearch:
    """The correlation of each tile of a residual with a fingerprint, at every nearby shift."""

    def __init__(self, residual: np.ndarray, fingerprint: np.ndarray) -> None:
        surfaces = _blurred(_surfaces(residual, fingerprint))
        self._surfaces = surfaces.reshape(*surfaces.shape[:2], -1)
        self._variances = np.mean(self._surfaces**2, axis=2)

    @property
    def rigid_score(self) -> float:
        """The score with no shift, in the band that the search sees."""
        total, variance = self._surfaces[..., SHIFTS**2 // 2].sum(), self._variances.sum()
        return float(total / np.sqrt(variance)) if variance else 0.0

    @property
    def tile_score(self) -> float:
        """A cheap preview of the block score under `for_scoring`, with whole tiles as blocks."""
        return normalised_sum(np.einsum("ijk,ijk->ij", self._in_turns, self._surfaces))

    def for_scoring(self) -> Warp:
        """The warp under which a wrong camera's score still has unit variance.

        Tiles take turns, and each hears only from those of earlier turns. Their products then form
        a martingale. A tile counts less where its neighbours show no pattern at any shift.
        """
        return Warp(_blurred(self._in_turns.reshape(*self._variances.shape, SHIFTS, SHIFTS)))

    @functools.cached_property
    def _in_turns(self) -> np.ndarray:
        rows, columns = np.indices(self._variances.shape) % len(TURNS)
        turns, weights = TURNS[rows, columns], np.empty_like(self._surfaces)
        for turn in np.unique(turns):
            weights[turns == turn] = self._posterior(turns < turn, turns == turn, absent=1)
        return weights

    def for_placing(self) -> Warp:
        """The best guess, for a photo known to be from this camera. Each tile hears all others."""
        every = np.ones(self._variances.shape, bool)
        weights = self._posterior(every, every, absent=0)
        return Warp(weights.reshape(*every.shape, SHIFTS, SHIFTS))

    def for_mapping(self) -> Warp:
        """`for_placing`, where each part matters and not only their sum.

        What the wider surroundings favour is only the prior for the nearer ones, or the shift of
        the photo's bulk would drown that of every other part.
        """
        every, weights = np.ones(self._variances.shape, bool), _PRIOR
        for logs in reversed(self._likelihoods(every, every)):
            prior = (1 - STRAYING) * weights + STRAYING * _PRIOR
            weights = prior * np.exp(logs - logs.max(axis=1, keepdims=True))
            weights /= weights.sum(axis=1, keepdims=True)
        return Warp(weights.reshape(*every.shape, SHIFTS, SHIFTS))

    def _posterior(self, heard: np.ndarray, asked: np.ndarray, absent: float) -> np.ndarray:
        """For each tile `asked`, the probability of each shift, from the other tiles `heard`.

        `absent` is the prior odds that the pattern shows at no shift.
        """
        logs = self._likelihoods(heard, asked)
        top = np.max(logs, axis=(0, 2))[:, None]
        odds = _PRIOR * np.mean(np.exp(logs - top), axis=0)
        return odds / (odds.sum(axis=1, keepdims=True) + absent * np.exp(-top))

    def _likelihoods(self, heard: np.ndarray, asked: np.ndarray) -> list[np.ndarray]:
        """For each of `SCALES`, the log-likelihood ratio of each shift of each tile `asked`."""
        surfaces, variances = self._surfaces * heard[..., None], self._variances * heard
        logs = []
        for scale in SCALES:
            sums = _around(surfaces, scale, asked).clip(0)
            noise = _around(variances, scale / np.sqrt(2), asked)
            floor = np.float32(1e-4 * self._variances.mean() + 1e-30)
            logs.append(sums**2 * (TEMPERATURE / 2 / np.maximum(noise, floor))[:, None])
        return logs


def _surfaces(residual: np.ndarray, fingerprint: np.ndarray) -> np.ndarray:
    """The sum of residual(p) fingerprint(p + s) over each tile, for each shift s."""
    tiles, windows = _tiles(residual), _tiles(fingerprint, REACH)

    def correlate(row: int) -> np.ndarray:
        spectra = _spectra(tiles[row]).conj()
        spectra *= scipy.fft.rfft2(windows[row].astype(np.float32, copy=False))
        near_rows = scipy.fft.ifft(spectra, axis=1, overwrite_x=True)[:, :SHIFTS]
        return scipy.fft.irfft(near_rows, WINDOW)[..., :SHIFTS].copy()

    return np.array(in_threads(correlate, range(len(tiles)), windows[0].size))


def _tiles(plane: np.ndarray, margin: int = 0) -> np.ndarray:
    """A (tile rows, tile columns, side, side) view, with zeros beyond the plane's edges."""
    padded = np.pad(plane, [(margin, margin + -side % TILE) for side in plane.shape])
    return sliding_window_view(padded, (TILE + 2 * margin,) * 2)[::TILE, ::TILE]


def _spectra(squares: np.ndarray) -> np.ndarray:
    """`rfft2` after padding to a window, without transforming the rows of zeros."""
    return scipy.fft.fft(scipy.fft.rfft(squares, WINDOW), WINDOW, axis=1, overwrite_x=True)


def _gaussian(count: int, deviation: float) -> np.ndarray:
    """The matrix of a Gaussian blur whose centre tap is 1."""
    taps = np.exp(-0.5 * (np.subtract.outer(*[np.arange(count)] * 2) / deviation) ** 2)
    return np.where(taps > 1e-6, taps, 0).astype(np.float32)  # Denormal numbers are very slow.


def _blurred(surfaces: np.ndarray) -> np.ndarray:
    blur = _gaussian(SHIFTS, BLUR)
    return blur @ surfaces @ blur


def _around(values: np.ndarray, scale: float, asked: np.ndarray) -> np.ndarray:
    """For each tile `asked`, the Gaussian-weighted sum of the values of all other tiles.

    The tiles that are asked must be the crossings of some rows with some columns.
    """
    rows, columns = asked.shape
    down = _gaussian(rows, scale)[asked.any(axis=1)] @ values.reshape(rows, -1)
    sums = _gaussian(columns, scale)[asked.any(axis=0)] @ down.reshape(len(down), columns, -1)
    return sums.reshape(-1, *values.shape[2:]) - values[asked]
