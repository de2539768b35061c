"""From a scene to linear RGB: lens, colour filters, sensor noise and demosaicing."""

import cv2
import numpy as np

from spn.datasets.simulator.pipeline import Pipeline

MID_GREY = 0.18
GAMMA = 2.2
REFERENCE_SNR = 40.0  # Sets the scale of the evidence, near unit variance.

_BAYER = np.array([[0, 1], [1, 2]])


def expose(
    scene: np.ndarray, pattern: np.ndarray | None, pipeline: Pipeline, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return linear RGB, and the evidence that the raw noise holds about the pattern.

    For raw = x (1 + k) + noise of variance v, the derivative of the log-likelihood by k is
    x (raw - x) / v. Its expectation given the finished picture is the best detector of a weak
    pattern, and it is a far less noisy target than k itself.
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
    evidence = signal * noise / (variance * REFERENCE_SNR)

    if pipeline.mosaic is None:
        return light + noise[..., None], evidence
    raw = np.minimum((signal + noise) * gains[colours], 1)
    return cv2.transform(_demosaic(raw, colours, pipeline), colour_matrix), evidence


def _filter_colours(shape: tuple[int, ...], phase: int) -> np.ndarray:
    cell = np.roll(_BAYER, divmod(phase, 2), (0, 1))
    return np.tile(cell, (shape[0] // 2 + 1, shape[1] // 2 + 1))[: shape[0], : shape[1]]


def _demosaic(raw: np.ndarray, colours: np.ndarray, pipeline: Pipeline) -> np.ndarray:
    """Hamilton-Adams green, then colour differences; the settings shade it into bilinear."""
    estimates, roughness = [], []
    for shape in ((1, 5), (5, 1)):
        mean, slope, curve = (
            cv2.filter2D(raw, -1, np.reshape(taps, shape))
            for taps in ([0, 0.5, 0, 0.5, 0], [0, -1.0, 0, 1, 0], [-1.0, 0, 2, 0, -1])
        )
        estimates.append(mean + curve * (pipeline.detail_transfer / 4))
        change = cv2.blur(np.abs(slope) + np.abs(curve), (3, 3)) + 1e-4
        roughness.append(change ** (2 * pipeline.edge_sensing))
    along_rows = roughness[1] / (roughness[0] + roughness[1])
    green = np.where(colours == 1, raw, estimates[1] + along_rows * (estimates[0] - estimates[1]))
    tent = np.array([0.5, 1, 0.5])
    red, blue = (
        green + cv2.sepFilter2D((raw - green) * (colours == colour), -1, tent, tent)
        for colour in (0, 2)
    )
    return cv2.merge([red, green, blue])
