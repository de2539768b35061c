"""The one camera simulator, behind `camera=simulated` and planted-noise training."""

from spn.datasets.simulator.capture import Capture, capture, photograph
from spn.datasets.simulator.pipeline import Pipeline, random_phone, random_pipeline

__all__ = ["Capture", "Pipeline", "capture", "photograph", "random_phone", "random_pipeline"]
