"""Registering the frames of a stabilized clip, each of which lies differently on the sensor."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product

import cv2
import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.clip_reference import weighted_residual
from spn.forensics.identifying.inquiry import Inquiry
from spn.media.video import Frame
from spn.prnu.cleanup import remove_periodic
from spn.prnu.correlation import WIDE_BLOCK, block_score
from spn.prnu.fingerprint import Extractor
from spn.search.geometry import Box, Shape, Transform, warp
from spn.search.local import REACH, SHIFTS, TILE, LocalSearch, Warp, has_room
from spn.search.placing import LIKELIEST, measure_locally
from spn.search.steps import (
    LEADS,
    SIDEWAYS,
    SWEEP_BUDGET,
    UPRIGHT,
    Alignment,
    Step,
    best_of,
    least_scale,
    measure,
    scale_bands,
    try_sweep,
)
from spn.search.sweep import Sweep, scan

ANCHOR_TILT, MOST_TILT = 1.1, 2.2  # The largest tilts of the anchor and of others, in degrees.
# Frames may lie apart by this share of their longer side, or by this many pixels if that is more.
MOST_SHIFT, LEAST_REACH = 0.04, 48
MOST_GROWTH = 1.01  # The largest ratio between the scales of a frame and the anchor.
MOST_CROP = 2.0  # A frame shows at least half of the sensor's side.
SWEEP_WORK = 1.5e8  # The unit of a sweep's budget, in pixels that go through an FFT.
ANCHOR_FRAMES = 4  # This many of the best frames are tried as the anchor.
PATIENCE = 3  # An anchor is given up after this many frames in a row add nothing.
LEAST_ANCHOR_RATIO = 1.15  # An anchor must score this many times what chance gives in its sweep.
LEAST_POLISHED_RATIO = 0.8  # A peak is polished if its warped score is this share of chance's.
FINEST_BENT = 0.4  # At a finer resolution, a bend of a few pixels would flatten a sweep's peak.
PEAKS_PER_CELL = 4  # A sweep also places peaks halfway between its cells.

Kept = tuple[Frame, dict[str, np.ndarray]]  # A frame, and its weighted residual by extractor.
# Each frame's number and how it lies on the sensor. The first is the anchor, and the sum and all
# local warps are on the anchor's grid.
Registration = list[tuple[int, Alignment]]


class FrameSet:
    """A few frames, best first, and their residuals."""

    def __init__(self, frames: Sequence[Kept]) -> None:
        self.frames = [frame for frame, _ in frames]
        self._residuals = {
            (key, number): remove_periodic(residual)
            for number, (_, known) in enumerate(frames)
            for key, residual in known.items()
        }

    def residual(self, extractor: Extractor, number: int) -> np.ndarray:
        if (key := (extractor.identity, number)) not in self._residuals:
            _, residual = weighted_residual(extractor, self.frames[number])
            self._residuals[key] = remove_periodic(residual)
        return self._residuals[key]

    def sums(
        self, extractor: Extractor, registration: Registration
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the count and the sum as each frame is added."""
        return enumerate(accumulate(self.moved(extractor, registration)), 1)

    def moved(self, extractor: Extractor, registration: Registration) -> Iterator[np.ndarray]:
        """Yield each frame's residual on the anchor's grid, under its local warp if it has one."""
        anchor = registration[0][1].transform
        for number, placed in registration:
            moved = _moved(self.residual(extractor, number), placed.transform, anchor)
            yield placed.warp.apply(moved) if placed.warp else moved


def registrations(
    frames: FrameSet, camera: Camera, inquiry: Inquiry
) -> Iterator[tuple[Alignment | None, Registration]]:
    """Yield each try to find one frame on the sensor and add the others, until one succeeds."""
    shape = frames.frames[0].pixels.shape[:2]
    for number, sweep in _anchor_sweeps(shape, camera.shape):
        if camera not in inquiry.unplaced:
            return
        if number >= len(frames.frames):
            continue
        residual = frames.residual(camera.extractor, number)
        chance = math.sqrt(2 * math.log(sweep.placements))
        least, bent = LEAST_ANCHOR_RATIO * chance, None
        if has_room(shape):
            (bent,) = _try_bent(sweep, residual, [camera.fingerprint])
            # A warp finds a rigid frame too, so where it shows nothing, polishing is in vain.
            if bent is None or bent.score < LEAST_POLISHED_RATIO * chance:
                yield None, []
                continue
        (rigid,) = try_sweep(sweep, residual, [camera.fingerprint])
        for found in (rigid, bent):
            if found and found.score > least and camera in inquiry.unplaced:
                yield _Anchor(frames, number, found, camera, inquiry).grow()
            else:
                yield None, []


def bent_steps(frame: Shape, sensor: Shape) -> list[Step]:
    """Plan the search for a crop whose frames are all bent alike, as by lens correction."""
    if not (has_room(frame) and has_room(sensor)):
        return []
    singles, bands = _sweeps(frame, sensor, 0)
    sweeps = (sweep.within(SWEEP_WORK, 0.2, FINEST_BENT) for sweep in singles + bands)
    return [Step(functools.partial(_try_bent, s), SWEEP_BUDGET, alone=LIKELIEST) for s in sweeps]


def _try_bent(
    sweep: Sweep, residual: np.ndarray, fingerprints: Sequence[np.ndarray]
) -> list[Alignment | None]:
    """Align locally at a sweep's highest peaks.

    A bend of a few pixels leaves the coarse peak standing, but polishing would find no sharp one.
    """

    def best(fingerprint: np.ndarray) -> Alignment | None:
        planes, placements = (residual, fingerprint), PEAKS_PER_CELL * sweep.placements
        return best_of(measure_locally(*planes, t, placements) for t in _peaks(sweep, *planes))

    return [best(fingerprint) for fingerprint in fingerprints]


def _peaks(sweep: Sweep, residual: np.ndarray, fingerprint: np.ndarray) -> list[Transform]:
    """Return the best placements of a sweep that stand as high as chance would put one."""
    (leads,) = scan(sweep, residual, [fingerprint])
    chance = math.sqrt(2 * math.log(2 * sweep.placements))
    return [lead.transform for lead in leads[:LEADS] if lead.height > chance]


def _sweeps(frame: Shape, sensor: Shape, tilt: float) -> tuple[list[Sweep], list[Sweep]]:
    """Return the sweeps at the usual scales of video, and those over bands of all its scales.

    A camera does not mirror its clips, so mirror images are left out.
    """
    turns = min(UPRIGHT[:2], SIDEWAYS[:2], key=lambda own: least_scale(frame, sensor, own[0]))
    least = least_scale(frame, sensor, turns[0])
    round_scales = [scale for scale in (least, 1, 0.5) if scale >= least]
    base = Sweep(frame, sensor, turns, (1, 1), tilt, overhang=LEAST_REACH / 2)
    singles = [replace(base, scale_range=(s, s)) for s in dict.fromkeys(round_scales)]
    bands = [replace(base, scale_range=band) for band in scale_bands(least, MOST_CROP * least)]
    return singles, bands


def _anchor_sweeps(frame: Shape, sensor: Shape) -> list[tuple[int, Sweep]]:
    """List each frame number with a sweep to try on it, the likeliest first."""
    singles, bands = _sweeps(frame, sensor, ANCHOR_TILT)
    singles = [sweep.within(SWEEP_WORK / 3, 0.2, 0.8) for sweep in singles]
    *likely, tightest = (sweep.within(2 * SWEEP_WORK, 0.2, 0.8) for sweep in bands)
    # Some frames show the pattern far better than others, so several get a coarse look.
    return [*product(range(ANCHOR_FRAMES), singles + likely), (0, tightest), (1, tightest)]


class _Anchor:
    """A frame that may have been found on the sensor, and to which the others are added.

    If it was found under a local warp, each frame gets a warp of its own.
    """

    def __init__(
        self, frames: FrameSet, first: int, found: Alignment, camera: Camera, inquiry: Inquiry
    ) -> None:
        self._residual = functools.partial(frames.residual, camera.extractor)
        self._count, self._first, self._found = len(frames.frames), first, found
        self._camera, self._inquiry = camera, inquiry

    def grow(self) -> tuple[Alignment, Registration]:
        """Add each frame that raises the score by more than its search raises that of chance."""
        placed, total = self._laid(self._first, self._found)
        found = self._measured(total, placed.placements)
        registration, misses = [(self._first, placed)], 0
        for number in range(self._count):
            is_clear = self._inquiry.weigh(self._camera, found).false_alarm <= self._inquiry.rate
            is_enough = is_clear and number >= ANCHOR_FRAMES and len(registration) > 1
            if misses == PATIENCE or is_enough:
                break
            if number == self._first:
                continue
            misses += 1
            if near := self._near(number):
                placed, moved = self._laid(number, near)
                # The choice of which frames to keep is a search too.
                placements = found.placements * near.placements * 2 * PATIENCE
                grown = self._measured(total + moved, placements)
                if _surprise(grown, self._camera) > _surprise(found, self._camera):
                    found, total, misses = grown, total + moved, 0
                    registration.append((number, placed))
        return found, registration

    def _near(self, number: int) -> Alignment | None:
        """Search a frame's shift, tilt and scale on the part of the sensor around the anchor."""
        anchor, residual = self._found.transform, self._residual(number)
        sweep, (rows, columns) = _near_sweep(anchor, residual.shape, self._camera.shape)
        part = self._camera.fingerprint[rows, columns]
        if self._found.warp:
            (found,) = _try_bent(sweep, residual, [part])
            if found is None:
                # The frame may still lie within a warp's reach of the anchor. That is a second
                # way to place it, so each of the two ways pays double.
                return self._found._replace(placements=2)
            found = found._replace(placements=2 * found.placements)
        else:
            (found,) = try_sweep(sweep, residual, [part])
            if found is None:
                return None
        row, column = found.transform.offset
        placed = replace(found.transform, offset=(row + rows.start, column + columns.start))
        return found._replace(transform=placed)

    def _laid(self, number: int, placed: Alignment) -> tuple[Alignment, np.ndarray]:
        """Bring a frame onto the anchor's grid, under a local warp if the anchor has one.

        The warp is found from this frame alone, so a wrong camera's products have zero mean even
        if other frames repeat its noise. Repeated products land in one block of the sum, where
        the block score allows for them.
        """
        moved = _moved(self._residual(number), placed.transform, self._found.transform)
        if not self._found.warp:
            return placed, moved
        local = LocalSearch(moved, self._under).for_scoring()
        return placed._replace(warp=local), local.apply(moved)

    @functools.cached_property
    def _under(self) -> np.ndarray:
        shape = self._residual(self._first).shape
        return self._found.transform.onto_probe(self._camera.fingerprint, shape)

    def _measured(self, total: np.ndarray, placements: float) -> Alignment:
        anchor, fingerprint = self._found.transform, self._camera.fingerprint
        if not self._found.warp:
            return measure(total, fingerprint, anchor, placements)
        # The frames are warped already, and a second warp would hear what the first ones chose.
        # One that moves nothing marks the sum as aligned locally, so it is judged in wide blocks.
        probe, sensor = anchor.overlap(total, fingerprint)
        score = block_score(probe, sensor, WIDE_BLOCK)
        return self._found._replace(score=score, placements=placements, warp=_still(probe.shape))


def _still(shape: Shape) -> Warp:
    """Return the warp that leaves each tile of a plane in its place."""
    weights = np.zeros((*(math.ceil(side / TILE) for side in shape), SHIFTS, SHIFTS), np.float32)
    weights[..., REACH, REACH] = 1
    return Warp(weights)


def _surprise(found: Alignment, camera: Camera) -> float:
    """Approximate minus the log of the false-alarm probability, without its cap at 1."""
    deviations = max(found.score, 0) / camera.extractor.calibration.spread
    return deviations**2 / 2 - math.log(found.placements)


def _near_sweep(anchor: Transform, frame: Shape, sensor: Shape) -> tuple[Sweep, Box]:
    """Return the sweep for a frame near the anchor, and the box of the sensor that it covers."""
    reach = max(LEAST_REACH, MOST_SHIFT * max(frame))
    margin = round(reach / anchor.scale)
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, side))
        for span, side in zip(anchor.covered(frame, sensor), sensor, strict=True)
    )
    part = rows.stop - rows.start, columns.stop - columns.start
    turn, scale = Transform(anchor.mirrored, anchor.rotation), anchor.scale
    band = scale / MOST_GROWTH, scale * MOST_GROWTH
    sweep = Sweep(frame, part, (turn,), band, MOST_TILT, overhang=reach / 2)
    return sweep.within(2 * SWEEP_WORK, 0.2, 0.8), (rows, columns)


def _moved(residual: np.ndarray, transform: Transform, anchor: Transform) -> np.ndarray:
    """Move one frame's residual rigidly onto the anchor's grid."""
    if transform == anchor:
        return residual
    turned = transform.turn(residual)
    matrix = np.linalg.inv(transform.matrix) @ anchor.matrix
    return anchor.unturn(warp(turned, matrix, turned.shape, cv2.INTER_CUBIC))
