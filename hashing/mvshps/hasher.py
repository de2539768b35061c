"""MV-SHPS (Du, Chen and Ke 2018, doi:10.1155/2018/4235268): codes, distance and decision."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from hashing.contract import Comparison, Region
from hashing.mvshps.preprocess import BAND_SIDE, STANDARD_SIDE
from hashing.mvshps.regions import REGION_SIDE, REGIONS, Description, Layout, corners, describe
from hashing.mvshps.views import FEATURES

PAPER_THRESHOLD = 0.16
# Beside the paper's projection, a model keeps these for comparison.
ABLATIONS = ("wavelet", "svd", "ring", "pca", "random", "discriminant")


@dataclass(frozen=True)
class MvShps:
    """A learned model.

    Attributes:
        mean, scale: (FEATURES,) standardisation of the views.
        projection: (FEATURES, bits) learned directions.
        saliency_weight: Lambda in `d = b (1 + lambda |s - s'|)`; 0 turns saliency off.
        threshold: A larger region distance means tampering.
        layout: How the key places the regions.
        mode: Keep each projection's sign (`binary`) or its value (`real`).
    """

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray
    saliency_weight: float
    threshold: float
    layout: Layout = "cover"
    mode: Literal["binary", "real"] = "binary"
    least_side: ClassVar[int] = STANDARD_SIDE

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Raise KeyError or ValueError if the arrays are not a model."""
        mean, scale, projection = arrays["mean"], arrays["scale"], arrays["projection"]
        if {mean.shape, scale.shape, projection.shape[:-1]} != {(FEATURES,)} or scale.min() <= 0:
            raise ValueError("its arrays do not fit the three views")
        layout: Layout = "cover" if arrays["cover"].item() else "random"
        weight, threshold = arrays["saliency_weight"].item(), arrays["threshold"].item()
        return cls(mean, scale, projection, weight, threshold, layout)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "mean": self.mean,
            "scale": self.scale,
            "projection": self.projection,
            "saliency_weight": np.array(self.saliency_weight, float),
            "threshold": np.array(self.threshold),
            "cover": np.array(self.layout == "cover"),
        }

    def encode(self, description: Description) -> bytes:
        """Return a byte of saliency for each region, then all the regions' codes."""
        digits = (description.features - self.mean) / self.scale @ self.projection
        codes = np.packbits(digits > 0) if self.mode == "binary" else digits.astype("<f2")
        return np.rint(255 * description.saliency).astype(np.uint8).tobytes() + codes.tobytes()

    def region_distances(self, first: bytes, second: bytes) -> np.ndarray:
        """Return the (REGIONS,) saliency-weighted distances between two hashes."""
        if len(first) != len(second):
            raise ValueError("its length does not fit the model")
        (saliency, codes), (other_saliency, other_codes) = self._decode(first), self._decode(second)
        if self.mode == "binary":
            plain = (codes != other_codes).mean(axis=1)
        else:
            gap, *lengths = np.linalg.norm([codes - other_codes, codes, other_codes], axis=2)
            plain = gap / (2 * np.sqrt(lengths[0] * lengths[1]) + 1e-9)
        return plain * (1 + self.saliency_weight * np.abs(saliency - other_saliency))

    def hash(self, pixels: np.ndarray, key: bytes) -> bytes:
        return self.encode(describe(pixels, corners(key, self.layout)))

    def compare(self, pixels: np.ndarray, code: bytes, key: bytes) -> Comparison:
        distances = self.region_distances(code, self.hash(pixels, key))
        places = corners(key, self.layout)[:, ::-1]
        boxes = np.hstack([places, places + REGION_SIDE]) / BAND_SIDE
        regions = tuple(
            Region(*np.append(boxes[index], distances[index]).tolist())
            for index in np.argsort(-distances)
            if distances[index] > self.threshold
        )
        return Comparison(float(distances.max()), regions, widespread=len(regions) > REGIONS / 2)

    def _decode(self, code: bytes) -> tuple[np.ndarray, np.ndarray]:
        stored = np.frombuffer(code, np.uint8)
        if self.mode == "binary":
            codes = np.unpackbits(stored[REGIONS:], count=REGIONS * self.projection.shape[1])
        else:
            codes = stored[REGIONS:].view("<f2").astype(float)
        return stored[:REGIONS] / 255, codes.reshape(REGIONS, -1)
