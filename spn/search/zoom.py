"""Finding centred digital zoom. In log-polar coordinates it is a shift, so one FFT tries all."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spn.parallel import in_threads
from spn.search.geometry import Transform, shrink
from spn.search.sweep import Lead

MOST_ZOOM = 3.0
SIDE = 1400  # The longer side is shrunk to at most this many pixels.
# Cameras round the position of their crop, so the zoom's centre may be a little off the middle.
CENTRES = tuple(product((-1.1, 0, 1.1), repeat=2))
DENSITY = 0.6  # The outermost ring has this many samples for each pixel.


class ZoomSearch:
    """One probe's residual, ready to be tried against fingerprints of its own size.

    At half the `fineness` it costs a quarter, and allows the centre to be twice as far off.

    Attributes:
        resolution: The factor by which both planes are shrunk for the search.
        placements: The number of combinations of turn, centre and zoom that are tried.
    """

    def __init__(self, residual: np.ndarray, turns: Sequence[Transform], fineness: float) -> None:
        self._shape, self._turns = residual.shape, turns
        self.resolution = fineness * min(0.7, SIDE / max(residual.shape))
        outer = 0.42 * math.hypot(*residual.shape) * self.resolution
        self._step = 1 / (DENSITY * outer)
        self._zooms = math.ceil(math.log(MOST_ZOOM) / self._step)
        self.placements = len(turns) * len(CENTRES) * self._zooms
        # The rings run inwards. The probe fills only the outer half, so no shift wraps round.
        self._rings = scipy.fft.next_fast_len(2 * self._zooms, real=True)
        radii = (outer * np.exp(-self._step * np.arange(self._rings))).astype(np.float32)
        angles = np.linspace(0, 2 * np.pi, 4 * round(np.pi / 2 / self._step), endpoint=False)
        self._x, self._y = (np.outer(f(angles), radii).astype(np.float32) for f in (np.cos, np.sin))

        coarse, area = shrink(residual, self.resolution), radii[: self._zooms] ** 2
        self._probe = np.empty((self._rings // 2 + 1, len(CENTRES), len(angles)), np.complex64)

        def transform_about(centre: int) -> None:
            rings = self._polar(coarse, self._shape, CENTRES[centre], self._zooms) * area
            np.conjugate(scipy.fft.rfft(rings, self._rings).T, out=self._probe[:, centre])

        in_threads(transform_about, range(len(CENTRES)), self._x.size)

    def leads(self, fingerprint: np.ndarray) -> list[Lead]:
        """The best centre and zoom of each turn, highest first."""
        coarse = shrink(fingerprint, self.resolution)
        rings = self._polar(coarse, fingerprint.shape, (0, 0), self._rings)
        spectrum = np.ascontiguousarray(scipy.fft.rfft(rings).T)
        targets = np.stack([_unturn_angles(spectrum, turn) for turn in self._turns], axis=1)
        scores = scipy.fft.irfft(self._probe @ targets.swapaxes(1, 2), self._rings, axis=0)
        scores = scores[: self._zooms]  # (zoom, centre, turn)
        # The noise grows with the zoom, as fewer of the fingerprint's pixels are spread wider.
        each = np.pad(np.mean(scores**2, axis=(1, 2)), 32, "reflect")
        power = np.median(sliding_window_view(each, 65), axis=1)
        scores /= np.sqrt(power)[:, None, None] + 1e-30

        leads = []
        for turn, heights in zip(self._turns, scores.transpose(2, 0, 1), strict=True):
            zoom, centre = divmod(int(heights.argmax()), len(CENTRES))
            scale = math.exp(zoom * self._step)
            moved = np.divide(CENTRES[centre], self.resolution * scale)
            x, y = np.divide(self._shape[::-1], 2) - moved
            placed = replace(turn, scale=scale).centred_on(
                turn.turn_point(x, y, self._shape), self._shape
            )
            leads.append(Lead(float(heights[zoom, centre]), placed))
        return sorted(leads, key=lambda lead: -lead.height)

    def _polar(
        self, coarse: np.ndarray, shape: tuple[int, ...], centre: tuple[float, ...], rings: int
    ) -> np.ndarray:
        x, y = (np.multiply(shape[::-1], self.resolution / 2) - 0.5 + centre).tolist()
        return cv2.remap(coarse, self._x[:, :rings] + x, self._y[:, :rings] + y, cv2.INTER_LINEAR)


def _unturn_angles(spectrum: np.ndarray, turn: Transform) -> np.ndarray:
    """`Transform.unturn` for a plane whose columns are clockwise angles from the right."""
    count = spectrum.shape[1]
    unturned = np.roll(spectrum, count * turn.rotation // 360, axis=1)
    return np.roll(unturned[:, ::-1], count // 2 + 1, axis=1) if turn.mirrored else unturned
