"""The steps of the search for how a probe lies on a sensor, likely and cheap ones first."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from spn.parallel import in_threads
from spn.prnu.correlation import block_score
from spn.search.geometry import TURNS, Shape, Transform
from spn.search.local import Warp
from spn.search.polish import corrections, polish, preview
from spn.search.sweep import Lead, Sweep, scan
from spn.search.tilt import TiltSearch
from spn.search.zoom import ZoomSearch

MOST_SCALE = 2.0
MOST_STRETCH = 1.4  # From 4:3 to 16:9 and back.
BAND = 1.26  # Ratio of the scales at the two ends of one sweep.
WORK_PER_PIXEL = 130  # FFT pixels that the search over all scales may spend on one sensor pixel.
SINGLE_SCALE_WORK = 1.4e8
MOST_SHIFT = 16  # In pixels.
MOST_TRIM = 0.16  # Share of the width and of the height.
TRIM_WORK_PER_PIXEL = 30  # Small, because every photo that matches nothing pays it.
SPECTRA_CELLS = 50_000_000  # Held at once, when cameras share a sweep.
LEADS = 2
# Sensor pixels. Each budget takes a few seconds, and is shared by all cameras in the question.
POLAR_BUDGET, SWEEP_BUDGET = 65e6, 26e6
ENLARGED_SHARE = 0.25  # Crops that were enlarged are the rarest edit, so they are given up first.
UPRIGHT, SIDEWAYS = TURNS[::2], TURNS[1::2]


class Alignment(NamedTuple):
    """The best of `placements` placements, and its block score over `pixels` pixels.

    With a `warp`, the score was taken after local alignment.
    """

    transform: Transform
    score: float
    pixels: int
    placements: float
    warp: Warp | None = None


Attempt = Callable[[np.ndarray, Sequence[np.ndarray]], list[Alignment | None]]


@dataclass(frozen=True)
class Step:
    """One kind of placement, tried against several fingerprints of one size.

    Attributes:
        run: From a residual and the fingerprints, to each one's best placement if it has any.
            A fingerprint may have any scale, and may be integers.
        budget: The sensor pixels, summed over all cameras, that `auto` spends on this step.
        alone: How many of the best cameras so far take the step singly, whatever the budget.
        cheaper: Gives a `run` that costs about a stated share of the work, if there is one.
        looks: How many successive shares of the false-alarm rate it spends together.
        least_share: The step is left out if each camera's share of its cost is less than this.
    """

    run: Attempt
    budget: float = math.inf
    alone: int = 0
    cheaper: Callable[[float], Attempt] | None = None
    looks: int = 1
    least_share: float = 0.0


def stored_grid_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """The probe as it is stored, if it has the sensor's shape."""
    return [Step(partial(_try_each, TURNS[:1]))] if probe == sensor else []


def whole_frames(probe: Shape, sensor: Shape) -> list[Transform]:
    """Each turn and mirror image under which the probe is the whole frame, at any size."""
    if exact := [turn for turn in TURNS if turn.turned_shape(probe) == sensor]:
        return exact
    frames = []
    for turn in UPRIGHT + SIDEWAYS:
        down, across = np.divide(turn.turned_shape(probe), sensor).tolist()
        if 1 / MOST_STRETCH < across / down < MOST_STRETCH:
            frames.append(replace(turn, scale=down, stretch=across / down))
    return frames


def whole_frame_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """The stored grid, then the other `whole_frames`."""
    others = [transform for transform in whole_frames(probe, sensor) if transform != TURNS[0]]
    return stored_grid_steps(probe, sensor) + [Step(partial(_try_each, others))] * bool(others)


def zoom_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """Centred digital zoom, which keeps the sensor's size."""
    turns = [turn for turn in TURNS if turn.turned_shape(probe) == sensor]
    return [Step(partial(_try_zoom, turns, f), POLAR_BUDGET) for f in (1, 0.5) if turns]


def edit_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """A straightened photo; then, at the sensor's size, one shifted, or trimmed and enlarged."""
    scale = min(least_scale(probe, sensor, turn) for turn in TURNS)
    turns = tuple(turn for turn in TURNS if least_scale(probe, sensor, turn) == scale)
    rare = ENLARGED_SHARE * (scale > 1)
    steps = [Step(partial(_try_tilt, turns, scale), POLAR_BUDGET, least_share=rare)]
    if sorted(probe) != sorted(sensor):
        return steps
    shifted = Sweep(probe, sensor, turns, (1, 1), overhang=MOST_SHIFT)
    trimmed = Sweep(probe, sensor, turns, (1, 1 / (1 - MOST_TRIM)), overhang=2, stretched=True)
    return [
        *steps,
        _sweep_step(shifted, SINGLE_SCALE_WORK, 0.2, 1),
        _sweep_step(trimmed, TRIM_WORK_PER_PIXEL * math.prod(sensor), 0.1, 0.6),
    ]


def crop_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """A plain crop; then a resized frame with another aspect ratio."""
    crops, fits = [], []
    for turns in (UPRIGHT, SIDEWAYS):
        down, across = np.divide(turns[0].turned_shape(probe), sensor).tolist()
        if down == across == 1:
            continue
        if max(down, across) <= 1 or min(down, across) >= 1:
            crops.append(Sweep(probe, sensor, turns, (1, 1)))
        if abs(across / down - 1) * min(probe) > 1:
            scales = sorted({down, across} - {1}, reverse=True)
            fits += [Sweep(probe, sensor, turns, (scale, scale)) for scale in scales]
    return [_sweep_step(sweep, SINGLE_SCALE_WORK, 0.2, 1) for sweep in crops + fits]


def any_scale_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """Every crop at every scale, from the least cropped on."""
    sweeps = [
        Sweep(probe, sensor, turns, band, overhang=2)
        for turns in (UPRIGHT, SIDEWAYS)
        for band in scale_bands(least_scale(probe, sensor, turns[0]), MOST_SCALE)
    ]
    sweeps.sort(key=lambda sweep: sweep.scale_range)
    work = WORK_PER_PIXEL * max(math.prod(sensor), 10**6) / max(len(sweeps), 1)
    return [_sweep_step(sweep, work, 0.2, 0.8) for sweep in sweeps]


def _sweep_step(sweep: Sweep, work: float, least: float, most: float) -> Step:
    """The sweep at the finest resolution, from `least` to `most`, that `work` pays for."""

    def cheaper(share: float) -> Attempt:
        # The work falls with up to the cube of the resolution.
        return partial(try_sweep, sweep.within(share * work, least * share ** (1 / 3), most))

    is_enlarged = math.prod(sweep.scale_range) > 1
    is_rare = is_enlarged and not sweep.stretched  # A trim is enlarged too, but is a common edit.
    return Step(cheaper(1), SWEEP_BUDGET, cheaper=cheaper, least_share=ENLARGED_SHARE * is_rare)


def least_scale(probe: Shape, sensor: Shape, turn: Transform) -> float:
    """At which the turned probe just fits on the sensor."""
    return float(np.divide(turn.turned_shape(probe), sensor).max())


def scale_bands(least: float, most: float) -> list[tuple[float, float]]:
    count = math.ceil(math.log(most / least, BAND))
    return list(pairwise(np.geomspace(least, most, count + 1).tolist())) if count > 0 else []


def measure(
    residual: np.ndarray, fingerprint: np.ndarray, transform: Transform, placements: float
) -> Alignment:
    pixels = overlap_pixels(residual.shape, fingerprint.shape, transform)
    score = block_score(*transform.overlap(residual, fingerprint))
    return Alignment(transform, score, pixels, placements)


def overlap_pixels(probe: Shape, sensor: Shape, transform: Transform) -> int:
    """How many pixels the two share, on the coarser of their grids."""
    sides = (max(span.stop - span.start, 0) for span in transform.covered(probe, sensor))
    return round(math.prod(sides) * min(transform.scale, 1) ** 2)


def try_sweep(
    sweep: Sweep, residual: np.ndarray, fingerprints: Sequence[np.ndarray]
) -> list[Alignment | None]:
    """Scan, then look closely at the peaks that stand as high as chance alone would put one."""
    found: list[Alignment | None] = []
    at_once = max(1, int(SPECTRA_CELLS / (math.prod(sweep.grid) * len(sweep.turns))))
    for start in range(0, len(fingerprints), at_once):
        group = fingerprints[start : start + at_once]
        for fingerprint, leads in zip(group, scan(sweep, residual, group), strict=True):
            if sweep.is_exact:
                found.append(measure(residual, fingerprint, leads[0].transform, sweep.placements))
            else:
                freedom = {"tilted": bool(sweep.most_tilt), "stretched": sweep.stretched}
                found.append(_follow(leads, sweep, residual, fingerprint, **freedom))
    return found


def _try_each(
    transforms: Sequence[Transform], residual: np.ndarray, fingerprints: Sequence[np.ndarray]
) -> list[Alignment | None]:
    sensor, found = fingerprints[0].shape, []
    # Each side is resampled once: the probe for all cameras, and a fingerprint for all turns.
    for _, group in groupby(transforms, lambda transform: (transform.scale, transform.stretch)):
        parts = {t: np.ascontiguousarray(t.probe_part(residual, sensor)) for t in group}
        first = next(iter(parts))
        pixels = overlap_pixels(residual.shape, sensor, first)
        found.append(
            [
                best_of(
                    Alignment(transform, block_score(part, under), pixels, len(transforms))
                    for transform, part in parts.items()
                )
                for under in (first.sensor_part(each, residual.shape) for each in fingerprints)
            ]
        )
    return [best_of(own) for own in zip(*found, strict=True)]


def _try_zoom(
    turns: Sequence[Transform],
    fineness: float,
    residual: np.ndarray,
    fingerprints: Sequence[np.ndarray],
) -> list[Alignment | None]:
    search = ZoomSearch(residual, turns, fineness)
    return _try_log_polar(search, residual, fingerprints, tilted=False)


def _try_tilt(
    turns: Sequence[Transform],
    scale: float,
    residual: np.ndarray,
    fingerprints: Sequence[np.ndarray],
) -> list[Alignment | None]:
    search = TiltSearch(residual, fingerprints[0].shape, turns, scale)
    return _try_log_polar(search, residual, fingerprints, tilted=True)


def _try_log_polar(
    search: ZoomSearch | TiltSearch,
    residual: np.ndarray,
    fingerprints: Sequence[np.ndarray],
    *,
    tilted: bool,
) -> list[Alignment | None]:
    leads = in_threads(search.leads, fingerprints, residual.size)
    return [
        _follow(own, search, residual, fingerprint, tilted=tilted)
        for own, fingerprint in zip(leads, fingerprints, strict=True)
    ]


def _follow(
    leads: Sequence[Lead],
    search: Sweep | ZoomSearch | TiltSearch,
    residual: np.ndarray,
    fingerprint: np.ndarray,
    *,
    tilted: bool,
    stretched: bool = False,
) -> Alignment | None:
    freedom = {"tilted": tilted, "stretched": stretched}
    placements = search.placements * corrections(search.resolution, **freedom)
    chance = math.sqrt(2 * math.log(2 * search.placements))
    found = []
    for lead in _distinct([lead for lead in leads if lead.height > chance], residual.shape):
        # A true peak grows with the resolution, and one of chance fades. Most end here, cheaply.
        if preview(residual, fingerprint, lead.transform, search.resolution, **freedom) < chance:
            continue
        placed = polish(residual, fingerprint, lead.transform, search.resolution, **freedom)
        found.append(measure(residual, fingerprint, placed, placements))
        if found[-1].score > 2 * chance:  # No other peak could be better.
            break
    return best_of(found)


def _distinct(leads: Sequence[Lead], shape: Shape) -> Iterator[Lead]:
    """The first `LEADS`, without those that are one peak seen from neighbouring scales."""
    seen: list[np.ndarray] = []
    for lead in leads:
        place = np.append(lead.transform.centre(shape), lead.transform.rotation)
        if all(np.abs(place - other).max() > 8 for other in seen):
            seen.append(place)
            yield lead
        if len(seen) == LEADS:
            return


def best_of(alignments: Iterable[Alignment | None]) -> Alignment | None:
    return max(filter(None, alignments), key=lambda alignment: alignment.score, default=None)
