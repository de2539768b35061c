"""What a camera keeps of its references, beside the fingerprint."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spn.prnu.correlation import BLOCK
from spn.prnu.guards.signs import Signs
from spn.prnu.guards.sketch import STEPS, Sketch, corners, sampled

MOST_WHOLE = 32  # References whose signs are kept. Of later ones, only the sketch is.


@dataclass(frozen=True, eq=False)
class Record:
    """Typed access to the arrays, which a loaded camera reads only when they are asked for."""

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        sums: Mapping[str, np.ndarray],
        sketches: Mapping[str, np.ndarray],
        signs: Mapping[int, Signs],
        agreements: np.ndarray,
    ) -> "Record":
        """From the estimator's state, the stacked fields of each `Sketch`, and the rest."""
        arrays = {"shape": np.array(shape), **sums, "references.agreement": agreements}
        arrays |= {f"references.{name}": stack for name, stack in sketches.items()}
        for number, (bits, sizes) in signs.items():
            arrays |= {f"signs.{number}.bits": bits, f"signs.{number}.sizes": sizes}
        return cls(arrays)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.arrays["shape"])

    @property
    def sketches(self) -> list[Sketch]:
        """One for each reference, on the photo's own grid."""
        stacks = (self.arrays[f"references.{name}"] for name in Sketch._fields)
        return [Sketch(*parts) for parts in zip(*stacks, strict=True)]

    @property
    def signs(self) -> dict[int, Signs]:
        """By reference, as it lies on the fingerprint. Format version 1 has none."""
        return {
            number: Signs(*(self.arrays[f"signs.{number}.{name}"] for name in Signs._fields))
            for number in range(len(self.arrays["references.visibility"]))
            if f"signs.{number}.bits" in self.arrays
        }

    @property
    def agreements(self) -> np.ndarray:
        """Each reference's score against the others; 0 if it was not measured."""
        unknown = np.zeros(len(self.arrays["references.visibility"]))
        return self.arrays.get("references.agreement", unknown)

    @property
    def kept_shares(self) -> np.ndarray:
        """The share of each reference's evidence that `products` can see."""
        noise = self.arrays["references.noise"]
        shares = np.full(len(noise), noise[0].size / math.prod(self.shape))
        shares[list(self.signs)] = 2 / math.pi  # What the signs of normal values keep.
        return shares

    def has_sums(self, extractor: str) -> bool:
        return f"{extractor}.mean" in self.arrays

    def products(self, residual: np.ndarray, number: int, signs: Signs | None) -> np.ndarray:
        """The inner product of a residual with one reference, in each block that is kept of it."""
        if signs:
            return signs.products(residual)
        noise = self.arrays["references.noise"][number]
        products = np.zeros([side // BLOCK for side in self.shape], np.float32)
        tops, lefts = corners(self.shape)
        sums = np.einsum("ijkl,ijkl->ij", sampled(residual), noise) / STEPS
        products[np.ix_(tops // BLOCK, lefts // BLOCK)] = sums
        return products
