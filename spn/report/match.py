"""Collecting the data for the charts of one match, while the probe is still in memory."""

from dataclasses import dataclass, field

import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.probe import Probe
from spn.forensics.identifying.verdicts import Candidate
from spn.prnu.calibration import Calibration
from spn.prnu.correlation import pce, surface

REACH = 16  # Shifts drawn on each side of the peak.


@dataclass(frozen=True, eq=False)
class MatchEvidence:
    """What the charts show of a probe against one camera.

    Attributes:
        rate: The accepted chance of a false match.
        peak: The cross-correlation round the tested alignment, in standard deviations.
        pces: The PCE by extractor: the camera's own, and also the wavelet's if that can be
            computed.
    """

    candidate: Candidate
    calibration: Calibration
    rate: float
    peak: np.ndarray = field(repr=False)
    pces: dict[str, float]


def match_evidence(
    probe: Probe, camera: Camera, candidate: Candidate, rate: float
) -> MatchEvidence | None:
    """Collect the data, or return None if the probe could not be aligned with the sensor."""
    if candidate.transform is None:
        return None
    peak = _around_origin(surface(*probe.pair(camera, candidate.transform)))
    pces = {camera.extractor.name: candidate.pce}
    if "wavelet" not in pces and (classical := camera.classical()):
        pces["wavelet"] = pce(*probe.pair(classical, candidate.transform))
    return MatchEvidence(candidate, camera.extractor.calibration, rate, peak, pces)


def _around_origin(plane: np.ndarray) -> np.ndarray:
    shifts = np.arange(-REACH, REACH + 1)
    return plane[np.ix_(shifts % plane.shape[0], shifts % plane.shape[1])] / (plane.std() or 1)
