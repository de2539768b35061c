"""MV-SHPS (Du, Chen and Ke 2018, doi:10.1155/2018/4235268): codes, distance and decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from hashing.contract import ChangedBox, HashComparison
from hashing.mvshps import digits
from hashing.mvshps.preprocess import BAND_SIDE, STANDARD_SIDE
from hashing.mvshps.regions import (
    REGION_SIDE,
    REGIONS,
    Description,
    Layout,
    Preparation,
    corners,
    describe,
)
from hashing.mvshps.views import FEATURES

PAPER_THRESHOLD = 0.16
# Beside the paper's projection, a model keeps these for comparison.
ABLATIONS = ("wavelet", "svd", "ring", "pca", "random", "discriminant")
# The first models stored none of these settings.
_FIRST_SETTINGS = {
    "subject_weight": np.array(0.0),
    "real": np.array(False),
    "blur": np.array([3, 1.0]),
    "pedestal": np.array(1.0),
}


@dataclass(frozen=True)
class MvShps:
    """A trained MV-SHPS model.

    Attributes:
        mean, scale: (FEATURES,) standardisation of the views.
        projection: (FEATURES, digits) learned directions, the whitening of the views included.
        saliency_weight: Lambda in a region's weight, `1 + lambda |s - s'| + mu (s + s') / 2`.
        threshold: A larger region distance means tampering.
        layout: How the key places the regions.
        mode: Keep each projection's sign (`binary`) or its value (`real`).
        subject_weight: Mu in that weight, by which salient regions count for more.
        preparation: What is done to a picture before its views are taken.
    """

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray
    saliency_weight: float
    threshold: float
    layout: Layout = "cover"
    mode: digits.Mode = "real"
    subject_weight: float = 0.0
    preparation: Preparation = field(default_factory=Preparation)
    least_side: ClassVar[int] = STANDARD_SIDE

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Build the model. Raises KeyError or ValueError if the arrays are not one."""
        mean, scale, projection = arrays["mean"], arrays["scale"], arrays["projection"]
        if {mean.shape, scale.shape, projection.shape[:-1]} != {(FEATURES,)} or scale.min() <= 0:
            raise ValueError("its arrays do not fit the three views")
        settings = {**_FIRST_SETTINGS, **arrays}
        size, sigma = settings["blur"].tolist()
        if size not in range(1, STANDARD_SIDE, 2) or not settings["pedestal"].item() > 0:
            raise ValueError("its preparation cannot be carried out")
        return cls(
            mean,
            scale,
            projection,
            settings["saliency_weight"].item(),
            settings["threshold"].item(),
            "cover" if settings["cover"].item() else "random",
            "real" if settings["real"].item() else "binary",
            settings["subject_weight"].item(),
            Preparation((int(size), sigma), settings["pedestal"].item()),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "mean": self.mean,
            "scale": self.scale,
            "projection": self.projection,
            "saliency_weight": np.array(self.saliency_weight, float),
            "threshold": np.array(self.threshold),
            "cover": np.array(self.layout == "cover"),
            "real": np.array(self.mode == "real"),
            "subject_weight": np.array(self.subject_weight, float),
            "blur": np.array(self.preparation.blur, float),
            "pedestal": np.array(self.preparation.pedestal, float),
        }

    def encode(self, description: Description) -> bytes:
        """Return a byte of saliency for each region, then all the regions' codes."""
        projected = (description.features - self.mean) / self.scale @ self.projection
        saliency = np.rint(255 * description.saliency).astype(np.uint8)
        return saliency.tobytes() + digits.pack(projected, self.mode)

    def region_distances(self, first: bytes, second: bytes) -> np.ndarray:
        """Return the (REGIONS,) saliency-weighted distances between two hashes."""
        if len(first) != len(second):
            raise ValueError("its length does not fit the model")
        (saliency, codes), (other_saliency, other_codes) = self._decode(first), self._decode(second)
        weight = 1 + self.saliency_weight * np.abs(saliency - other_saliency)
        weight += self.subject_weight * (saliency + other_saliency) / 2
        return weight * digits.distance(codes, other_codes, self.mode)

    def hash(self, pixels: np.ndarray, key: bytes) -> bytes:
        return self.encode(describe(pixels, corners(key, self.layout), self.preparation))

    def compare(self, pixels: np.ndarray, code: bytes, key: bytes) -> HashComparison:
        distances = self.region_distances(code, self.hash(pixels, key))
        places = corners(key, self.layout)[:, ::-1]
        boxes = np.hstack([places, places + REGION_SIDE]) / BAND_SIDE
        regions = tuple(
            ChangedBox(*np.append(boxes[index], distances[index]).tolist())
            for index in np.argsort(-distances)
            if distances[index] > self.threshold
        )
        return HashComparison(float(distances.max()), regions, anchored=len(regions) < REGIONS)

    def _decode(self, code: bytes) -> tuple[np.ndarray, np.ndarray]:
        stored = np.frombuffer(code, np.uint8)
        shape = REGIONS, self.projection.shape[1]
        return stored[:REGIONS] / 255, digits.unpack(stored[REGIONS:], shape, self.mode)
