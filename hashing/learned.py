"""What the learned comparisons have in common: a network's weights, and a threshold."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def convolved(planes: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    """Apply (out, in, 3, 3) kernels to (in, rows, columns) planes, as `nn.Conv2d` with padding."""
    windows = sliding_window_view(np.pad(planes, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    return np.tensordot(kernels, windows, ((1, 2, 3), (0, 3, 4)))


@dataclass(frozen=True)
class LearnedComparison(ABC):
    """A small network that reads how a copy differs from a hash, and finds the edited cells."""

    weights: Mapping[str, np.ndarray]
    threshold: float
    least_side: ClassVar[int] = 360
    planes: ClassVar[int]  # The number of planes of evidence that the network reads.

    @abstractmethod
    def logits(self, evidence: np.ndarray) -> np.ndarray:
        """Return each cell's log-odds of an edit."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Build the model. Raises KeyError or ValueError if the arrays are not one."""
        weights = dict(arrays)
        model = cls(weights, weights.pop("threshold").item())
        model.logits(np.zeros((cls.planes, 1, 1), np.float32))
        return model

    def arrays(self) -> dict[str, np.ndarray]:
        return {**self.weights, "threshold": np.array(self.threshold)}
