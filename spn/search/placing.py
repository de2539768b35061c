"""Local alignment as a step of the search, and laying a probe on the sensor once it is placed."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from spn.parallel import in_threads
from spn.prnu.correlation import BLOCK, WIDE_BLOCK, block_score
from spn.search.geometry import Shape, Transform
from spn.search.local import LocalSearch, Warp, has_room
from spn.search.steps import Alignment, Step, best_of, overlap_pixels, whole_frames

LOCAL_BUDGET = 300e6  # Sensor pixels. Phones depend on this step, so 20 of them take it singly.
SMALL_SENSOR = 8e6  # Pixels.
LIKELIEST = 4  # Parts of a photo usually lie in place, so its camera ranks high before this step.
LOOKS = 4  # As the second step it then has a third of the rate, for phones so often need it.
HINT = 2.0  # With a lower score over whole tiles, the score over blocks cannot be a trace.


def unmirrored_frames(probe: Shape, sensor: Shape) -> list[Transform]:
    """The ways in which a camera or a messenger lays the whole frame on the sensor."""
    if probe == sensor:
        return [Transform()]
    return [transform for transform in whole_frames(probe, sensor) if not transform.mirrored]


def local_steps(probe: Shape, sensor: Shape) -> list[Step]:
    """The whole frame, with each part of it free to move by a few pixels."""
    transforms = unmirrored_frames(probe, sensor)
    is_large = has_room(probe) and has_room(sensor)
    # A smaller sensor has half the budget, which still covers about as many cameras.
    budget = LOCAL_BUDGET / (1 if math.prod(sensor) > SMALL_SENSOR else 2)
    step = Step(partial(_try_locally, transforms), budget, alone=LIKELIEST, looks=LOOKS)
    return [step] if transforms and is_large else []


def measure_locally(
    residual: np.ndarray,
    fingerprint: np.ndarray,
    transform: Transform,
    placements: float,
) -> Alignment | None:
    """`measure`, under the best local warp. None if the overlap is too small for one."""
    pixels = overlap_pixels(residual.shape, fingerprint.shape, transform)
    unscored = Alignment(transform, 0, pixels, placements)
    return _warped(unscored, *transform.overlap(residual, fingerprint))


def _warped(
    found: Alignment, probe: np.ndarray, sensor: np.ndarray, least: float = -math.inf
) -> Alignment | None:
    """Score the two planes of an overlap under their warp, unless `tile_score` is under `least`."""
    if not has_room(probe.shape) or (search := LocalSearch(probe, sensor)).tile_score < least:
        return None
    warp = search.for_scoring()
    return found._replace(score=block_score(warp.apply(probe), sensor, WIDE_BLOCK), warp=warp)


def paired(
    residual: np.ndarray, fingerprint: np.ndarray, alignment: Alignment
) -> tuple[np.ndarray, np.ndarray]:
    """The residual and the fingerprint on the grid on which they were scored."""
    probe, sensor = alignment.transform.overlap(residual, fingerprint)
    return alignment.warp.apply(probe) if alignment.warp else probe, sensor


def on_sensor(plane: np.ndarray, alignment: Alignment, sensor: Shape) -> np.ndarray:
    """A float32 plane of the probe on the sensor's whole grid; 0 where it does not reach."""
    transform, warp = alignment.transform, alignment.warp
    if warp and transform.scale <= 1:  # The warp was found on the coarser grid.
        plane = transform.unturn(warp.apply(transform.turn(plane)))
    part, covered = transform.onto_sensor(plane, sensor)
    if warp and transform.scale > 1:
        part = warp.apply(part)
    if part.shape == sensor:
        return np.ascontiguousarray(part)
    whole = np.zeros(sensor, np.float32)
    whole[covered] = part
    return whole


def evenly_weighted(alignment: Alignment) -> Alignment:
    """A warp plays down the tiles that show no pattern, which would hide that they show none."""
    if not alignment.warp:
        return alignment
    weights = alignment.warp.weights
    norms = np.linalg.norm(weights, axis=(2, 3), keepdims=True)
    return alignment._replace(warp=Warp(weights / np.maximum(norms, 1e-30)))


def rigid(alignment: Alignment) -> Alignment:
    return alignment._replace(warp=None)


def independent_side(alignment: Alignment) -> int:
    """The side of the squares of the sensor in which a placed probe's products are independent."""
    side = (WIDE_BLOCK if alignment.warp else BLOCK) / min(alignment.transform.scale, 1)
    return BLOCK * math.ceil(round(side) / BLOCK)


def _try_locally(
    transforms: Sequence[Transform], residual: np.ndarray, fingerprints: Sequence[np.ndarray]
) -> list[Alignment | None]:
    sensor = fingerprints[0].shape
    probes = {transform: transform.probe_part(residual, sensor) for transform in transforms}

    def each_turn(fingerprint: np.ndarray) -> Iterator[Alignment | None]:
        for _, alike in groupby(transforms, lambda transform: (transform.scale, transform.stretch)):
            first = (turns := list(alike))[0]
            under = first.sensor_part(fingerprint, residual.shape)  # Once for both ways up.
            pixels = overlap_pixels(residual.shape, sensor, first)
            for turn in turns:
                unscored = Alignment(turn, 0, pixels, len(transforms))
                yield _warped(unscored, probes[turn], under, HINT)

    return in_threads(lambda each: best_of(each_turn(each)), fingerprints, residual.size)
