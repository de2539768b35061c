"""Testing a camera against other devices of its model, as a laboratory would."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.fft

from spn.errors import InputError
from spn.forensics.cameras.camera import SUFFIX, Camera, Control
from spn.forensics.inputs import Images, size_text
from spn.forensics.policy import POLICY
from spn.prnu.cleanup import invert_spectrum
from spn.prnu.correlation import WIDE_BLOCK, block_score
from spn.prnu.guards.amplitude import in_band
from spn.prnu.guards.repeats import envelope
from spn.prnu.guards.sketch import quantised
from spn.search.geometry import TURNS
from spn.storage import StrPath

Controls = Iterable[Camera | Images] | Camera | StrPath

# Each band is a blur, in pixels. Shared patterns and sensor patterns differ in how coarse they are.
BANDS = (0, 1.2, 2.5, 4.0)


def each_device(controls: Controls) -> Iterator[Camera | Images]:
    """Yield each control device.

    A camera, a folder or a list is one device. All single photos together are one more.
    """
    photos = []
    if isinstance(controls, Camera | np.ndarray | str | os.PathLike):
        controls = [controls]
    for each in controls:
        if isinstance(each, str | os.PathLike) and Path(each).suffix.lower() == SUFFIX:
            yield Camera.load(each)
        elif isinstance(each, np.ndarray) or (
            isinstance(each, str | os.PathLike) and not Path(each).is_dir()
        ):
            photos.append(each)
        else:
            yield each
    if photos:
        yield photos


def equalised(plane: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Give `plane` the spectrum of `model`, because each fingerprint has its own emphasis."""
    spectrum = scipy.fft.rfft2(plane)
    spectrum *= np.sqrt(
        envelope(np.abs(scipy.fft.rfft2(model)) ** 2) / envelope(np.abs(spectrum) ** 2)
    )
    return invert_spectrum(spectrum, plane.shape[1])


def turned_to_fit(other: Camera, shape: tuple[int, int]) -> list[np.ndarray]:
    """Return a view of the other camera's fingerprint for each rotation that has this shape."""
    fitting = (turn for turn in TURNS[:4] if turn.turned_shape(other.shape) == shape)
    return [turn.turn(other.fingerprint) for turn in fitting]


def with_control(camera: Camera, other: Camera) -> Camera:
    """Compare two cameras, and return the first with the outcome added to its controls.

    If they share a pattern, the other's fingerprint is kept, so that it can be subtracted.
    """
    if set(other.references) & set(camera.references):
        raise InputError(
            f"the control {other.name} holds a reference; give another device's photos"
        )
    if not (planes := turned_to_fit(other, camera.shape)):
        raise InputError(
            f"the control {other.name} is {size_text(other.shape)}, "
            f"but the references are {size_text(camera.shape)}"
        )
    scores = [agreement(camera, plane) for plane in planes]
    score, pixels = max(scores), math.prod(camera.shape)
    control = Control(other.name, len(other.references), score, "too_weak")
    if shares(camera, score, len(planes)):
        template = quantised(equalised(planes[scores.index(score)], camera.fingerprint))
        control = replace(control, outcome="shared", fingerprint=template)
    elif POLICY.retention * math.sqrt(camera.quality * other.quality * pixels) >= POLICY.telling:
        control = replace(control, outcome="distinct")
    return replace(camera, controls=(*camera.controls, control))


def agreement(camera: Camera, fingerprint: np.ndarray) -> float:
    """Score two fingerprints on one grid, in the frequency band where they agree best."""
    planes = (in_band(camera.fingerprint, blur) for blur in BANDS)
    return max(block_score(plane, fingerprint, WIDE_BLOCK) for plane in planes)


def shares(camera: Camera, score: float, tries: int = 1) -> bool:
    """Whether a score from `agreement` is higher than two unrelated cameras would reach."""
    calibration, pixels = camera.extractor.calibration, math.prod(camera.shape)
    return calibration.false_alarm(score, pixels, tries * len(BANDS)) <= POLICY.trace_rate
