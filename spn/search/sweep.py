"""The coarse search: every offset at once by FFT, for each scale, tilt and turn.

Both planes are shrunk first. At a third of the size a sweep is 27 times as cheap, since it also
needs a third of the scales, and about 40% of the evidence remains.
"""

import functools
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import scipy.fft

from spn.parallel import in_threads
from spn.search.geometry import Shape, Transform, shrink, warp

STEP = 3.6  # The probe's diagonal changes by this many pixels from one scale or tilt to the next.
OVERSAMPLING = 1.3  # The probe is kept this much finer, so that linear interpolation is enough.
NOISE_SHAPE = (24, 256)  # The least part of a correlation surface that its noise is measured on.


class Lead(NamedTuple):
    """A placement worth a closer look, and its correlation in standard deviations."""

    height: float
    transform: Transform


@dataclass(frozen=True)
class Sweep:
    """A set of placements of one probe on one size of sensor.

    Attributes:
        probe: The shape of the probe.
        sensor: The shape of the sensor.
        turns: The turns and mirror images to try. All must give the probe the same shape.
        scale_range: The lowest and highest scale, at most about 30% apart.
        most_tilt: The largest tilt to try, in degrees either way.
        overhang: How many of its pixels the probe may stick out, beyond what the sizes require.
        resolution: The factor by which the coarser of the two grids is shrunk for the sweep.
        stretched: Whether the scales of the two axes may differ by what polishing can correct.
    """

    probe: Shape
    sensor: Shape
    turns: tuple[Transform, ...]
    scale_range: tuple[float, float]
    most_tilt: float = 0.0
    overhang: float = 0.0
    resolution: float = 1.0
    stretched: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether it tries whole pixels of a plain crop, which leaves nothing to correct."""
        return self.scale_range == (1, 1) and self.resolution == 1 and not self.most_tilt

    @property
    def factor(self) -> float:
        """The factor by which the fingerprint is shrunk."""
        return self.resolution * min(1, self._middle_scale)

    @property
    def scales(self) -> np.ndarray:
        least, most = self.scale_range
        return least * np.exp(self._steps(0, math.log(most / least)))

    @property
    def tilts(self) -> np.ndarray:
        return np.degrees(self._steps(*np.radians([-self.most_tilt, self.most_tilt])))

    @functools.cached_property
    def placements(self) -> int:
        """The number of combinations of turn, scale, tilt and offset that are tried."""
        offsets = sum(math.prod(self.offsets(scale)[1]) for scale in self.scales)
        return int(offsets) * len(self.tilts) * len(self.turns)

    @property
    def work(self) -> float:
        """The cost of the sweep, as the number of pixels that go through an FFT."""
        transforms = len(self.scales) * len(self.tilts) * (len(self.turns) + 1.5)
        return transforms * math.prod(self.grid)

    @property
    def grid(self) -> tuple[int, ...]:
        """The shape of each FFT."""
        sensor = self.turns[0].turned_shape(self.sensor)
        extent = np.maximum(sensor, np.divide(self.probe, self.scale_range[0])) * self.factor
        return tuple(scipy.fft.next_fast_len(math.ceil(side), real=True) for side in extent)

    def within(self, work: float, least: float, most: float) -> "Sweep":
        """Return the finest sweep, from resolution `least` to `most`, that `work` pays for."""
        for resolution in np.geomspace(most, least, 24).tolist():
            if (sweep := replace(self, resolution=resolution)).work <= work:
                break
        return sweep

    def offsets(self, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """The first (row, column) of the probe's corner in coarse pixels, and how many follow.

        They are those at which, along each axis, one of the two planes lies inside the other.
        """
        sensor = np.array(self.turns[0].turned_shape(self.sensor))
        most, least = (sensor - np.divide(self.probe, s) for s in (scale, self.scale_range[0]))
        margin = self.overhang / self._middle_scale
        first = np.round((np.minimum(least, 0) - margin) * self.factor).astype(int)
        last = np.round((np.maximum(most, 0) + margin) * self.factor).astype(int)
        return first, last - first + 1

    @property
    def _middle_scale(self) -> float:
        return math.sqrt(math.prod(self.scale_range))

    def _steps(self, low: float, high: float) -> np.ndarray:
        diagonal = math.hypot(*self.probe) / self._middle_scale * self.factor
        count = max(1, math.ceil((high - low) * diagonal / STEP))
        return low + (np.arange(count) + 0.5) * (high - low) / count


def scan(
    sweep: Sweep, residual: np.ndarray, fingerprints: Sequence[np.ndarray]
) -> list[list[Lead]]:
    """For each fingerprint, the best offset of each turn, scale and tilt, highest first."""
    arrays, fft, to_device = _backend()
    factor, grid, (first, _) = sweep.factor, sweep.grid, sweep.offsets(sweep.scale_range[0])

    # Turning the fingerprints back, once, lets all turns and cameras share each probe's FFT.
    def spectra(fingerprint: np.ndarray) -> list[Any]:
        coarse = shrink(fingerprint, factor)
        padded = (_placed(turn.unturn(coarse), -first, grid) for turn in sweep.turns)
        return [fft.rfft2(to_device(plane)) for plane in padded] + [coarse.shape]

    targets = in_threads(spectra, fingerprints, math.prod(sweep.sensor))
    is_single = sweep.scale_range[0] == sweep.scale_range[1] and not sweep.most_tilt
    probe_factor = min(1, factor / sweep.scale_range[0] * (1 if is_single else OVERSAMPLING))
    probe = shrink(residual - residual.mean(), probe_factor)

    def try_all_offsets(setting: tuple[float, float]) -> list[list[Lead]]:
        scale, tilt = setting
        half = np.divide(sweep.probe[::-1], 2 * scale / factor)
        onto_grid = Transform(scale=scale / factor, tilt=tilt).centred_on(half, sweep.probe)
        matrix = np.diag([probe_factor, probe_factor, 1]) @ np.linalg.inv(onto_grid.matrix)
        spectrum = fft.rfft2(to_device(warp(probe, matrix, grid, cv2.INTER_LINEAR))).conj()
        rows, columns = sweep.offsets(scale)[1].tolist()

        def lead(turn: Transform, target: Any, coarse: Shape) -> Lead:
            kept_rows = fft.ifft(spectrum * target, None, 0)[: max(rows, NOISE_SHAPE[0])]
            surface = fft.irfft(kept_rows, grid[1])[:, : max(columns, NOISE_SHAPE[1])]
            height, *place = highest_peak(
                arrays, surface, rows, columns, between=not sweep.is_exact
            )
            x, y = half + first[::-1] + place
            centre = turn.turn_point(x, y, turn.turned_shape(coarse)) / factor
            placed = replace(turn, scale=scale, tilt=-tilt if turn.mirrored else tilt)
            return Lead(height, placed.centred_on(centre, sweep.probe))

        return [
            [lead(*pair, coarse) for pair in zip(sweep.turns, turned, strict=True)]
            for *turned, coarse in targets
        ]

    settings = list(product(sweep.scales.tolist(), sweep.tilts.tolist()))
    found = in_threads(try_all_offsets, settings, math.prod(grid))
    return [
        sorted((lead for leads in own for lead in leads), key=lambda lead: -lead.height)
        for own in zip(*found, strict=True)
    ]


def highest_peak(
    arrays: Any, surface: Any, rows: int, columns: int, *, between: bool
) -> tuple[float, float, float]:
    """Find the highest peak in the first `rows` and `columns`, and return its height, x and y.

    The height is in standard deviations. With `between`, sums of neighbouring cells are tried too,
    because a peak that lies between four cells shows under half its height in each.
    """
    planes = {(0.0, 0.0): surface}
    if between:
        across = surface[:, :-1] + surface[:, 1:]
        planes[0.5, 0] = across
        planes[0, 0.5] = surface[:-1] + surface[1:]
        planes[0.5, 0.5] = across[:-1] + across[1:]
    peaks = []
    for (x, y), plane in planes.items():
        row = int(arrays.amax(plane[:rows, :columns], 1).argmax())
        column = int(plane[row, :columns].argmax())
        noise = math.sqrt((plane[:: len(plane) // NOISE_SHAPE[0] or 1] ** 2).mean())
        peaks.append((float(plane[row, column]) / noise if noise else 0.0, column + x, row + y))
    return max(peaks)


def _placed(plane: np.ndarray, corner: np.ndarray, grid: Shape) -> np.ndarray:
    """Put `plane` at `corner` on a grid of zeros. It wraps round the edges, as the FFT does."""
    padded = np.zeros(grid, np.float32)
    padded[: plane.shape[0], : plane.shape[1]] = plane[: grid[0], : grid[1]]
    return np.roll(padded, corner.tolist(), (0, 1)) if corner.any() else padded


def _backend() -> tuple[Any, Any, Callable[[np.ndarray], Any]]:
    """Choose the array library, its FFTs and a transfer function: the GPU's if PyTorch has one."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        return torch, torch.fft, lambda plane: torch.from_numpy(plane).cuda()
    return np, scipy.fft, np.asarray
