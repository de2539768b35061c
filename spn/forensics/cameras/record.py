"""What a camera keeps of its references, beside the fingerprint."""

import math
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spn.archive import part_of
from spn.forensics.cameras.packing import Unpacked, packed, step_for
from spn.prnu.correlation import BLOCK
from spn.prnu.emphasis import without_emphasis
from spn.prnu.fingerprint import FingerprintEstimator
from spn.prnu.guards.signs import Signs
from spn.prnu.guards.sketch import STEPS, Sketch, corners, sampled

MOST_WHOLE = 32  # The signs of this many references are kept. Later ones have only a sketch.
# Rounding to n steps in one deviation adds 1 / (12 n^2) of a plane's power as noise. Coarse steps
# serve for the halves that measure quality, and for the wavelet's mean in a learned camera.
FINE_STEPS, COARSE_STEPS = 24, 6
EDGE_STEP = 1.0  # In grey levels. The faintest mark that counts is 2.4 levels strong.


@dataclass(frozen=True, eq=False)
class Record:
    """Typed access to the stored arrays, which a loaded camera reads only when they are needed."""

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        sums_and_signs: Mapping[str, np.ndarray],
        sketches: Mapping[str, np.ndarray],
        agreements: np.ndarray,
    ) -> "Record":
        """Build a record from `packed_sums`, `packed_signs` and the stacked `Sketch` fields."""
        arrays = {"shape": np.array(shape), **sums_and_signs, "references.agreement": agreements}
        return cls(arrays | {f"references.{name}": stack for name, stack in sketches.items()})

    @property
    def unpacked(self) -> Mapping[str, np.ndarray]:
        """The arrays, with the compressed ones decoded as they are asked for."""
        return Unpacked(self.arrays)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.arrays["shape"])

    @property
    def sketches(self) -> list[Sketch]:
        """The sketch of each reference, on the photo's own grid."""
        stacks = (self.arrays[f"references.{name}"] for name in Sketch._fields)
        return [Sketch(*parts) for parts in zip(*stacks, strict=True)]

    @property
    def numbers_with_signs(self) -> list[int]:
        """The references whose signs are kept. Format version 1 has none."""
        count = len(self.arrays["references.visibility"])
        return [number for number in range(count) if f"signs.{number}.bits" in self.arrays]

    @property
    def signs(self) -> dict[int, Signs]:
        """The signs of each reference that has them, as it lies on the fingerprint."""
        return {
            number: Signs(*(self.unpacked[f"signs.{number}.{name}"] for name in Signs._fields))
            for number in self.numbers_with_signs
        }

    @property
    def agreements(self) -> np.ndarray:
        """Each reference's score against the others, or 0 if it was not measured."""
        unknown = np.zeros(len(self.arrays["references.visibility"]))
        return self.arrays.get("references.agreement", unknown)

    @property
    def kept_shares(self) -> np.ndarray:
        """The share of each reference's evidence that `products` can see."""
        tops, lefts = corners(self.shape)
        sampled_share = len(tops) * len(lefts) * BLOCK**2 / math.prod(self.shape)
        shares = np.full(len(self.arrays["references.visibility"]), sampled_share)
        shares[self.numbers_with_signs] = 2 / math.pi  # Signs keep this much of normal noise.
        return shares

    def has_sums(self, extractor: str) -> bool:
        """Whether photos can be added with the extractor of this name."""
        return f"{extractor}.root" in self.arrays

    def sums(self, extractor: str, fingerprint: np.ndarray) -> Mapping[str, np.ndarray]:
        """Return what `FingerprintEstimator.restore` needs to go on from this record.

        The mean of a learned camera is not stored, because its fingerprint is that mean after a
        filter that can be undone. What the clean-up removed would be removed again anyway.
        """
        if f"{extractor}.mean" in self.unpacked:
            return self.unpacked
        mean = without_emphasis(fingerprint, self.arrays[f"{extractor}.emphasis"])
        mean[fingerprint == 0] = 0
        return ChainMap({f"{extractor}.mean": mean}, self.unpacked)  # type: ignore[arg-type]

    def stored_signs(self) -> dict[str, np.ndarray]:
        """Return the arrays that hold the signs, for the record of a camera with more photos."""
        return {name: self.arrays[name] for name in self.arrays if name.startswith("signs.")}

    def products(self, residual: np.ndarray, number: int, signs: Signs | None) -> np.ndarray:
        """Return the inner product of a residual with one reference, in each block that is kept."""
        if signs:
            return signs.products(residual)
        noise = part_of(self.arrays, "references.noise", slice(number, number + 1))[0]
        products = np.zeros([side // BLOCK for side in self.shape], np.float32)
        tops, lefts = corners(self.shape)
        sums = np.einsum("ijkl,ijkl->ij", sampled(residual), noise) / STEPS
        products[np.ix_(tops // BLOCK, lefts // BLOCK)] = sums
        return products


def packed_sums(estimator: FingerprintEstimator) -> dict[str, np.ndarray]:
    """Return the arrays from which `Record.sums` lets an estimator go on."""
    own = estimator.extractor
    arrays: dict[str, np.ndarray] = {}
    for name, array in estimator.all_sums():
        if name == f"{own.name}.mean" and own.learns_references:
            continue
        if name.endswith(".mean"):
            is_fine = name == f"{own.name}.mean"
            arrays |= packed(name, array, step_for(array, FINE_STEPS if is_fine else COARSE_STEPS))
        elif name == "blind.edges":
            arrays |= packed(name, array, EDGE_STEP)
        else:
            arrays[name] = array
    return arrays


def packed_signs(number: int, signs: Signs) -> dict[str, np.ndarray]:
    """Return the arrays that hold the signs of the reference with this number."""
    sizes = packed(f"signs.{number}.sizes", signs.sizes, step_for(signs.sizes, FINE_STEPS))
    return {f"signs.{number}.bits": signs.bits, **sizes}
