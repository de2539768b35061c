"""The public names that your own network, loss or dataset builds on."""

from spn.datasets.devices import Device, Study
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.firmware import fixed_pattern, repeating_pattern
from spn.networks.base import Network, luma
from spn.networks.weights import register
from spn.training.data import ExtractorData

__all__ = [
    "Device",
    "ExtractorData",
    "Network",
    "Study",
    "fixed_pattern",
    "luma",
    "register",
    "repeating_pattern",
    "simulated_device",
]
