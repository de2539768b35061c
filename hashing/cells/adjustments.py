"""Fitting the harmless adjustments, such as tone and sharpness, that explain a copy's cells."""

import cv2
import numpy as np

from hashing.cells.grid import STEP, THUMBNAIL_SIDE, Grid
from hashing.pixels import RGB_TO_YCC

_ROUNDS = 5
# The last four effects move the frame.
_FRAME = slice(-4, None)
_WIDEST_FRAME_SEARCH = 3.0  # In pixels of the thumbnail.
# The frame has moved if freeing it leaves less than this share of the squared error.
_CLEARLY_BETTER = 0.8


class Adjustments:
    """A linear model of how tone, sharpness, clipping and framing move a copy's cells."""

    def __init__(
        self,
        colour: np.ndarray,
        clipping: list[np.ndarray],
        noise: np.ndarray,
        grid: Grid,
        symbols: np.ndarray,
    ) -> None:
        """Take the copy's float32 thumbnails, and the noise expected in each cell."""
        self.luma, chroma = grid.split(grid.contrast(colour))
        self._values, self._grid, self._symbols = self.luma + chroma, grid, symbols
        self._variance = STEP**2 / 12 + noise.ravel() ** 2

        grey = np.tensordot(RGB_TO_YCC[0], colour, 1)
        down, across = np.gradient(grey)
        ramp = np.linspace(-1, 1, THUMBNAIL_SIDE, dtype=np.float32)
        level = colour / 255
        # Each effect has a limit. Without one, a new object on a plain ground could be explained as
        # extra contrast.
        effects_and_limits = [
            (self._values, 0.2),  # contrast
            (chroma, 0.25),  # saturation
            (grid.measure(colour * np.log(level + 0.01)), 0.3),  # gamma
            (grid.measure(colour * (1 - level) * (1 - 2 * level)), 0.15),  # S-curve
            (grid.contrast(cv2.Laplacian(grey, cv2.CV_32F)), 0.6),  # blur or sharpening
            *((grid.measure(planes), 2.0) for planes in clipping),
            # Resizers disagree by a fraction of a pixel on where the frame lies.
            (grid.contrast(down), 0.25),
            (grid.contrast(down * ramp[:, None]), 0.25),
            (grid.contrast(across), 0.25),
            (grid.contrast(across * ramp), 0.25),
        ]
        self._effects = np.stack([effect.ravel() for effect, _ in effects_and_limits])
        self._limits = np.array([limit for _, limit in effects_and_limits])

    def residual(self, correction: np.ndarray) -> np.ndarray:
        return self._grid.residual(self._values - correction, self._symbols)

    def harmless_correction(self) -> np.ndarray:
        """Return the part of each cell, in grey levels, that adjustments within limits explain."""
        return self._fit(self._limits, np.zeros(self._grid.shape))[1]

    def frame_offset(self, harmless_correction: np.ndarray) -> float:
        """Return the largest move of an edge, if freeing the frame fits clearly better, else 0."""
        limits = self._limits.copy()
        limits[_FRAME] = _WIDEST_FRAME_SEARCH
        amounts, correction = self._fit(limits, harmless_correction)
        before, after = (
            np.square(self.residual(x)).mean() for x in (harmless_correction, correction)
        )
        if after >= _CLEARLY_BETTER * before:
            return 0.0
        return float(np.abs(amounts[_FRAME]).reshape(2, 2).sum(axis=1).max() / THUMBNAIL_SIDE)

    def _fit(self, limits: np.ndarray, correction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit by reweighted ridge regression, in which edited cells get almost no weight."""
        for _ in range(_ROUNDS):
            residual = STEP * self.residual(correction).ravel()
            trust = 1 / (self._variance * (1 + (residual**2 / (6 * self._variance)) ** 2))
            weighted = self._effects * trust
            normal = weighted @ self._effects.T + np.diag((3 / limits) ** 2)
            amounts = np.linalg.solve(normal, weighted @ (residual + correction.ravel()))
            amounts = np.clip(amounts, -limits, limits)
            correction = (amounts @ self._effects).reshape(self._grid.shape)
        return amounts, correction
