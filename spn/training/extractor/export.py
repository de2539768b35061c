"""Checking and calibrating a trained network, so that its weights can be used on casework."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from spn.errors import UnsafeNetworkError
from spn.evaluation.survey import Survey, survey
from spn.forensics.extractors import NetworkExtractor, wavelet_calibration
from spn.networks.base import Network
from spn.networks.inference import TiledNetwork
from spn.networks.weights import Weights, register
from spn.prnu.correlation import block_score, correlation
from spn.prnu.fingerprint import Extractor
from spn.training.data import ExtractorData

# bfloat16 is allowed if its output correlates this well with that of float32.
LEAST_AGREEMENT = 0.99
# A network is refused if an input without the PRNU scores rarer than this.
ALARMING_RATE = 1e-4
CALIBRATION_TILE = 256


def snapshot(network: Network, camera: str | None) -> Weights:
    """The network's current weights, with the wavelet's calibration in place of their own."""
    architecture = register(type(network))
    state = {
        key: value.cpu().contiguous().numpy().copy() for key, value in network.state_dict().items()
    }
    return Weights(architecture, network.options, state, camera, True, wavelet_calibration(), {})


def export(
    network: Network, data: ExtractorData, training: dict[str, Any], *, side: int, photos: int
) -> Weights:
    """Check precision and memorisation, and calibrate on other cameras' photos.

    Raises:
        UnsafeNetworkError: Its output matches a fingerprint on inputs that cannot carry it.
    """
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise UnsafeNetworkError("training diverged; lower the learning rate")
    sample = data.validation_sets[0].right[0]
    outputs = (
        TiledNetwork(network, reduced_precision=reduced)(sample) for reduced in (True, False)
    )
    weights = replace(
        snapshot(network, data.camera), reduced_precision=correlation(*outputs) >= LEAST_AGREEMENT
    )

    extractor = NetworkExtractor(weights)
    measured = survey(
        extractor,
        [split for split in data.enrolled if any(split is each for each in data.surveyed)],
        data.surveyed,
        side=side,
        tile=CALIBRATION_TILE,
        photos=photos,
        use_test_photos=data.camera is None,
    )
    check_not_memorised(extractor, measured)
    # So few photos can show that a network needs stricter thresholds, but never looser ones.
    calibration = measured.fit().no_looser_than(data.least_caution)
    return replace(weights, calibration=calibration, training=training)


def check_not_memorised(extractor: Extractor, measured: Survey) -> None:
    """Refuse a network whose output matches a camera on blanks, noise or other cameras' photos."""
    shape = measured.cameras[0].shape
    scores = {pair: max(found) for pair, found in measured.windows.items() if pair[0] != pair[1]}
    for name, pixels in _controls(shape):
        residual = extractor.probe(pixels)
        scores |= {(c.name, name): block_score(residual, c.fingerprint) for c in measured.cameras}
    (camera, source), score = max(scores.items(), key=lambda entry: entry[1])
    if wavelet_calibration().false_alarm(score, shape[0] * shape[1]) < ALARMING_RATE:
        raise UnsafeNetworkError(
            f"the network finds the pattern of {camera} in {source} (score {score:.1f}), so it was "
            "not exported. It has memorised the fingerprint or learned a shared pattern: "
            "train on more, larger and more varied photos"
        )


def _controls(shape: tuple[int, int]) -> Iterator[tuple[str, np.ndarray]]:
    for level in (64, 192):
        yield f"a constant image of level {level}", np.full(shape, level, np.uint8)
    noise = np.random.default_rng(0).normal(128, 3, shape)
    yield "pure noise", np.rint(noise).astype(np.uint8)
