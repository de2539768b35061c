"""Finding a photo that was straightened: turned a little about its centre, and perhaps resized.

In log-polar coordinates the turn is a shift along one axis and the scale a shift along the other,
so one correlation tries every pair.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import scipy.fft

from spn.search.geometry import Shape, Transform, shrink
from spn.search.sweep import Lead, highest_peak

MOST_TILT = 5.25  # Degrees either way, so that a peak at 5 lies whole inside.
ZOOMS = (1 / 1.2, 1.5)  # From a canvas that holds the tilted frame, to well inside that frame.
SIDE = 1600  # The sensor's longer side is shrunk to at most this many pixels.
RADII = (0.12, 0.45)  # As shares of the diagonal. Nine tenths of a frame lie between these radii.
DENSITY = 0.8  # The outermost ring has this many samples for each pixel.


class TiltSearch:
    """One probe's residual, ready to be tried against fingerprints of the shape `sensor`.

    Args:
        residual: The probe's residual. Its centre is taken to lie on the sensor's centre.
        sensor: The shape of the sensor.
        turns: The turns and mirror images to try.
        scale: The scale at which the probe would be the whole frame. `ZOOMS` multiply it.

    Attributes:
        resolution: The factor by which the coarser of the two grids is shrunk for the search.
        placements: The number of combinations of turn, tilt and scale that are tried.
    """

    def __init__(
        self, residual: np.ndarray, sensor: Shape, turns: Sequence[Transform], scale: float
    ) -> None:
        self._shape, self._turns, self._scale = residual.shape, turns, scale
        self.resolution = min(0.7, SIDE / (max(sensor) * min(scale, 1)))
        self._factor = self.resolution * min(scale, 1)
        inner, outer = np.multiply(RADII, math.hypot(*sensor) * self._factor).tolist()
        quarter = scipy.fft.next_fast_len(math.ceil(DENSITY * outer * math.pi / 2), real=True)
        self._step = math.pi / 2 / quarter
        rings = scipy.fft.next_fast_len(math.ceil(math.log(outer / inner) / self._step), real=True)
        self._radii = (outer * np.exp(-self._step * np.arange(rings))).astype(np.float32)
        angles = self._step * np.arange(4 * quarter)  # Clockwise from the right.
        self._x, self._y = (
            np.outer(f(angles).astype(np.float32), self._radii) for f in (np.cos, np.sin)
        )
        self._tilts = self._cells(*np.radians([-MOST_TILT, MOST_TILT]))
        self._zooms = self._cells(*np.log(ZOOMS))
        self.placements = len(turns) * len(self._tilts) * len(self._zooms)

        plain = self._spectrum(residual, self._factor / scale).conj()
        # A mirror takes the angle a to 180 degrees less a.
        frequencies = np.arange(len(angles))
        signs = np.where(frequencies % 2, np.float32(-1), np.float32(1))
        self._probes = {False: plain, True: plain[-frequencies] * signs[:, None]}

    def leads(self, fingerprint: np.ndarray) -> list[Lead]:
        """The best tilt and scale of each turn, highest first."""
        target, leads = self._spectrum(fingerprint, self._factor), []
        centre = np.divide(fingerprint.shape[::-1], 2)
        for mirrored, probe in self._probes.items():
            by_angle = scipy.fft.ifft(probe * target, axis=0, overwrite_x=True)
            for turn in (turn for turn in self._turns if turn.mirrored == mirrored):
                angles = -(len(by_angle) * turn.rotation // 360 + self._tilts) % len(by_angle)
                surface = scipy.fft.irfft(by_angle[angles], len(self._radii))[:, self._zooms]
                height, zoom, tilt = highest_peak(np, surface, *surface.shape, between=True)
                placed = replace(
                    turn,
                    scale=self._scale * math.exp((self._zooms[0] + zoom) * self._step),
                    tilt=math.degrees((self._tilts[0] + tilt) * self._step),
                )
                leads.append(Lead(height, placed.centred_on(centre, self._shape)))
        return sorted(leads, key=lambda lead: -lead.height)

    def _cells(self, low: float, high: float) -> np.ndarray:
        return np.arange(math.floor(low / self._step), math.ceil(high / self._step) + 1)

    def _spectrum(self, plane: np.ndarray, factor: float) -> np.ndarray:
        """Take the FFT over angles and rings. Weighting by radius makes products count by area."""
        x, y = (np.multiply(plane.shape[::-1], factor / 2) - 0.5).tolist()
        polar = cv2.remap(shrink(plane, factor), self._x + x, self._y + y, cv2.INTER_LINEAR)
        return scipy.fft.rfft2(polar * (self._radii / self._radii[0]))
