"""From a scene to linear RGB: lens, colour filters, sensor noise and demosaicing."""

import functools
from collections.abc import Callable

import cv2
import numpy as np
import scipy.fft

from spn.datasets.simulator.pipeline import Pipeline
from spn.prnu.grey import LUMA

MID_GREY = 0.18
GAMMA = 2.2
REFERENCE_SNR = 40.0  # Sets the scale of the evidence, near unit variance.

_BAYER = np.array([[0, 1], [1, 2]])
_MEAN, _SLOPE, _CURVE = np.array([[0, 0.5, 0, 0.5, 0], [0, -1, 0, 1, 0], [-1, 0, 2, 0, -1]])


def expose(
    scene: np.ndarray, pattern: np.ndarray | None, pipeline: Pipeline, rng: np.random.Generator
) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """Return linear RGB, and a function for the raw noise's evidence about the pattern.

    For raw = x (1 + k) + noise of variance v, the derivative of the log-likelihood by k is
    x (raw - x) / v. Its expectation given the finished picture is the best detector of a weak
    pattern, and it is a far less noisy target than k itself. With a mosaic the noise is taken as
    it reaches the luma, whitened, since a network cannot know which site had which colour.
    """
    light = cv2.GaussianBlur(cv2.pow(scene, GAMMA), (0, 0), pipeline.blur)
    colour_matrix = np.eye(3) * pipeline.saturation + (1 - pipeline.saturation) / 3
    if pipeline.mosaic is None:
        signal = cv2.transform(light, np.full((1, 3), 1 / 3))
    else:
        colours = _filter_colours(scene.shape[:2], pipeline.mosaic)
        gains = np.array([pipeline.white_balance[0], 1, pipeline.white_balance[1]], np.float32)
        filtered = cv2.transform(light, np.linalg.inv(colour_matrix) / gains[:, None])
        signal = np.take_along_axis(filtered, colours[..., None], 2)[..., 0]

    variance = (signal + MID_GREY * pipeline.read_noise**2) * (MID_GREY / pipeline.snr**2)
    noise = np.sqrt(variance) * rng.standard_normal(signal.shape, np.float32)
    if pattern is not None:
        noise += signal * pattern
    # Only the root of the ISO's effect is kept, or low-ISO patches would dominate the loss.
    weight = signal / np.sqrt(variance * (REFERENCE_SNR * pipeline.snr))
    unit_noise = noise / np.sqrt(variance)

    if pipeline.mosaic is None:
        return light + noise[..., None], lambda: weight * unit_noise
    raw = np.minimum((signal + noise) * gains[colours], 1)
    demosaic = functools.partial(
        _demosaic, colours=colours, along_rows=_row_share(raw, pipeline), pipeline=pipeline
    )

    def evidence() -> np.ndarray:
        developed = demosaic(unit_noise * np.sqrt(gains)[colours])
        in_luma = cv2.transform(developed, [LUMA] @ colour_matrix)
        return cv2.GaussianBlur(weight, (0, 0), 0.8) * _whiten(in_luma)

    return cv2.transform(demosaic(raw), colour_matrix), evidence


def _whiten(plane: np.ndarray) -> np.ndarray:
    spectrum = scipy.fft.dctn(plane, norm="ortho")
    power = cv2.blur(spectrum**2, (15, 15))
    return scipy.fft.idctn(spectrum / np.sqrt(power + 0.03 * power.mean()), norm="ortho")


def _filter_colours(shape: tuple[int, ...], phase: int) -> np.ndarray:
    cell = np.roll(_BAYER, divmod(phase, 2), (0, 1))
    return np.tile(cell, (shape[0] // 2 + 1, shape[1] // 2 + 1))[: shape[0], : shape[1]]


def _along_both_axes(raw: np.ndarray, taps: np.ndarray) -> list[np.ndarray]:
    return [cv2.filter2D(raw, -1, kernel) for kernel in (taps[None], taps[:, None])]


def _row_share(raw: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """How far each pixel is interpolated along its row and not its column."""
    in_rows, in_columns = (
        (cv2.blur(np.abs(slope) + np.abs(curve), (3, 3)) + 1e-4) ** (2 * pipeline.edge_sensing)
        for slope, curve in zip(
            _along_both_axes(raw, _SLOPE), _along_both_axes(raw, _CURVE), strict=True
        )
    )
    return in_columns / (in_rows + in_columns)


def _demosaic(
    raw: np.ndarray, colours: np.ndarray, along_rows: np.ndarray, pipeline: Pipeline
) -> np.ndarray:
    """Hamilton-Adams green, then colour differences; the settings shade it into bilinear."""
    by_row, by_column = _along_both_axes(raw, _MEAN + _CURVE * pipeline.detail_transfer / 4)
    green = np.where(colours == 1, raw, by_column + along_rows * (by_row - by_column))
    tent = np.array([0.5, 1, 0.5])
    red, blue = (
        green + cv2.sepFilter2D((raw - green) * (colours == colour), -1, tent, tent)
        for colour in (0, 2)
    )
    return cv2.merge([red, green, blue])
