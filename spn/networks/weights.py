"""The weights file: a network's parameters, what it is for, and its calibration."""

import functools
import importlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from spn.errors import FormatError
from spn.prnu.calibration import Calibration
from spn.storage import StrPath, digest_of, pack, unpack, write_atomically

if TYPE_CHECKING:
    from spn.networks.base import Network

FORMAT_VERSION = 1
FILE_NAME = "weights.safetensors"
# A file can name only these. Stored cameras rely on them: a changed design needs a new entry.
ARCHITECTURES = {"DnCNN": "spn.networks.dncnn", "BlockUNet": "spn.networks.block_unet"}
_REGISTERED: dict[str, type["Network"]] = {}


def register(network: type["Network"]) -> str:
    """Allow weights files to use a network class of your own.

    A file never causes an import, so the class must be registered before its weights are loaded.

    Args:
        network: A subclass of `Network`.

    Returns:
        The name under which weights files store the class.

    Examples:
        >>> class Mine(Network): ...
        >>> register(Mine)
        '__main__.Mine'
    """
    if ARCHITECTURES.get(network.__name__) == network.__module__:
        return network.__name__
    name = f"{network.__module__}.{network.__qualname__}"
    _REGISTERED[name] = network
    return name


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained network.

    Attributes:
        architecture: A key of `ARCHITECTURES`, or what `register` returned.
        options: Its constructor's arguments.
        parameters: Its state, by name.
        camera: The camera it was trained for, or None if it serves any camera.
        reduced_precision: Whether its output in bfloat16 agrees with float32.
        calibration: How wrong cameras score through it.
        training: Steps, validation figures, and the digests of the photos it has seen.
    """

    architecture: str
    options: dict[str, Any]
    parameters: dict[str, np.ndarray] = field(repr=False)
    camera: str | None
    reduced_precision: bool
    calibration: Calibration
    training: dict[str, Any] = field(repr=False)

    @functools.cached_property
    def digest(self) -> str:
        """A hash of all that decides the residuals. It leaves out calibration and training."""
        fields = self.fields()
        return digest_of(
            self.parameters,
            {key: fields[key] for key in fields if key not in ("calibration", "training")},
        )

    def fields(self) -> dict[str, Any]:
        """Everything but the parameters, as JSON values."""
        return {
            "architecture": self.architecture,
            "options": self.options,
            "camera": self.camera,
            "reduced_precision": self.reduced_precision,
            "calibration": asdict(self.calibration),
            "training": self.training,
        }

    @classmethod
    def from_fields(cls, fields: dict[str, Any], parameters: dict[str, np.ndarray]) -> Self:
        """The inverse of `fields`."""
        if (name := fields["architecture"]) not in ARCHITECTURES | _REGISTERED:
            raise FormatError(
                f"the network {name!r} is unknown here: upgrade spn-forensics or, for a plug-in "
                "that you trust, name its class in networks=[...] of train.py or evaluate.py"
            )
        values: dict[str, Any] = fields | {"calibration": Calibration(**fields["calibration"])}
        return cls(**values, parameters=parameters)

    def save(self, path: StrPath, *, force: bool = False) -> None:
        write_atomically(
            path, pack("weights", FORMAT_VERSION, self.parameters, self.fields()), force=force
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a weights file, or the one in a run folder."""
        path = Path(path, FILE_NAME) if Path(path).is_dir() else path
        parameters, fields = unpack(path, "weights", FORMAT_VERSION)
        return cls.from_fields(fields, parameters)

    def build(self) -> "Network":
        """The network with these parameters. This is where PyTorch is first imported."""
        import torch

        name = self.architecture
        kind = _REGISTERED.get(name) or getattr(importlib.import_module(ARCHITECTURES[name]), name)
        with torch.random.fork_rng(devices=[]):  # Initialising must not move the caller's seed.
            network: Network = kind(**self.options)
        network.load_state_dict(
            {key: torch.tensor(value) for key, value in self.parameters.items()}
        )
        return network
