"""Clips whose frames each lie differently on the sensor: registering them one by one."""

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
from spn.prnu.fingerprint import Extractor
from spn.search.geometry import Shape, Transform, warp
from spn.search.steps import (
    SIDEWAYS,
    UPRIGHT,
    Alignment,
    least_scale,
    measure,
    scale_bands,
    try_sweep,
)
from spn.search.sweep import Sweep

ANCHOR_TILT, MOST_TILT = 1.1, 2.2  # Degrees.
MOST_SHIFT, LEAST_REACH = 0.04, 48  # Between frames: a share of the longer side, and in pixels.
MOST_GROWTH = 1.01
MOST_CROP = 2.0  # Of the frame's side, relative to the whole sensor's.
SWEEP_WORK = 1.5e8
ANCHOR_FRAMES = 4
PATIENCE = 3  # Frames in a row that add nothing, before an anchor is given up.
LEAST_ANCHOR_RATIO = 1.15  # An anchor's score, over the highest that chance gives in its sweep.

Kept = tuple[Frame, dict[str, np.ndarray]]  # With its weighted residuals so far, by extractor.
# The number and placement of each frame in a sum, which is on the grid of the first.
Registration = list[tuple[int, Transform]]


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
        """The count and the sum, as each frame is added."""
        return enumerate(accumulate(self.moved(extractor, registration)), 1)

    def moved(self, extractor: Extractor, registration: Registration) -> Iterator[np.ndarray]:
        """Each frame's residual, on the grid of the first."""
        (first, anchor), *others = registration
        yield self.residual(extractor, first)
        for number, transform in others:
            yield _moved(self.residual(extractor, number), transform, anchor)


def registrations(
    frames: FrameSet, camera: Camera, inquiry: Inquiry
) -> Iterator[tuple[Alignment | None, Registration]]:
    """Each try to find one frame on the sensor and add the others near it, until one succeeds."""
    for number, sweep in _anchor_sweeps(frames.frames[0].pixels.shape[:2], camera.shape):
        if camera not in inquiry.unplaced:
            return
        if number >= len(frames.frames):
            continue
        residual = frames.residual(camera.extractor, number)
        (found,) = try_sweep(sweep, residual, [camera.fingerprint])
        if found and found.score > LEAST_ANCHOR_RATIO * math.sqrt(2 * math.log(sweep.placements)):
            yield _grow(frames, number, found, camera, inquiry)
        else:
            yield None, []


def _anchor_sweeps(frame: Shape, sensor: Shape) -> list[tuple[int, Sweep]]:
    """(frame number, sweep), likely first. A stabilizer neither mirrors nor turns the picture."""
    turns = min(UPRIGHT[:2], SIDEWAYS[:2], key=lambda own: least_scale(frame, sensor, own[0]))
    least = least_scale(frame, sensor, turns[0])
    round_scales = [scale for scale in (least, 1, 0.5) if scale >= least]
    base = Sweep(frame, sensor, turns, (1, 1), ANCHOR_TILT, overhang=LEAST_REACH / 2)
    singles = [replace(base, scale_range=(s, s)) for s in dict.fromkeys(round_scales)]
    bands = [replace(base, scale_range=band) for band in scale_bands(least, MOST_CROP * least)]
    singles = [sweep.within(SWEEP_WORK / 3, 0.2, 0.8) for sweep in singles]
    *likely, tightest = (sweep.within(2 * SWEEP_WORK, 0.2, 0.8) for sweep in bands)
    # Frames differ severalfold in what they show, so several get a coarse look.
    return [*product(range(ANCHOR_FRAMES), singles + likely), (0, tightest), (1, tightest)]


def _grow(
    frames: FrameSet, first: int, found: Alignment, camera: Camera, inquiry: Inquiry
) -> tuple[Alignment, Registration]:
    """Keep each frame that adds more to the score than its search adds to chance."""
    anchor, total = found.transform, frames.residual(camera.extractor, first)
    registration, misses = [(first, anchor)], 0
    for number in range(len(frames.frames)):
        is_clear = inquiry.weigh(camera, found).false_alarm <= inquiry.rate
        if misses == PATIENCE or (is_clear and number >= ANCHOR_FRAMES and len(registration) > 1):
            break
        if number == first:
            continue
        residual, misses = frames.residual(camera.extractor, number), misses + 1
        if near := _near(anchor, residual, camera.fingerprint):
            summed = total + _moved(residual, near.transform, anchor)
            # Twice, for the choice of keeping it or not.
            placements = found.placements * near.placements * 2 * PATIENCE
            grown = measure(summed, camera.fingerprint, anchor, placements)
            if _surprise(grown, camera) > _surprise(found, camera):
                found, total, misses = grown, summed, 0
                registration.append((number, near.transform))
    return found, registration


def _surprise(found: Alignment, camera: Camera) -> float:
    """About minus the logarithm of the false-alarm probability, which itself stops at 1."""
    deviations = max(found.score, 0) / camera.extractor.calibration.spread
    return deviations**2 / 2 - math.log(found.placements)


def _near(anchor: Transform, residual: np.ndarray, fingerprint: np.ndarray) -> Alignment | None:
    """Search shift, tilt and a little scale, on just the part of the sensor round the anchor."""
    reach = max(LEAST_REACH, MOST_SHIFT * max(residual.shape))
    rows, columns = (
        slice(max(span.start - margin, 0), span.stop + margin)
        for margin in [round(reach / anchor.scale)]
        for span in anchor.covered(residual.shape, fingerprint.shape)
    )
    part = fingerprint[rows, columns]
    turn, scale = Transform(anchor.mirrored, anchor.rotation), anchor.scale
    band = scale / MOST_GROWTH, scale * MOST_GROWTH
    sweep = Sweep(residual.shape, part.shape, (turn,), band, MOST_TILT, overhang=reach / 2)
    (found,) = try_sweep(sweep.within(2 * SWEEP_WORK, 0.2, 0.8), residual, [part])
    if found is None:
        return None
    row, column = found.transform.offset
    placed = replace(found.transform, offset=(row + rows.start, column + columns.start))
    return found._replace(transform=placed)


def _moved(residual: np.ndarray, transform: Transform, anchor: Transform) -> np.ndarray:
    """One frame's residual on the grid of the anchor frame."""
    turned = transform.turn(residual)
    matrix = np.linalg.inv(transform.matrix) @ anchor.matrix
    return anchor.unturn(warp(turned, matrix, turned.shape, cv2.INTER_CUBIC))
