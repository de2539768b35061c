"""The ten keyed regions (section 2.4), and what is measured in each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hashing.keys import uniform
from hashing.mvshps.preprocess import BAND_SIDE, Blur, low_band
from hashing.mvshps.views import all_views
from hashing.pixels import to_square
from hashing.saliency import saliency_map

Layout = Literal["cover", "random"]
REGIONS = 10
REGION_SIDE = 96
_HASHED_SIDE = 64


@dataclass(frozen=True)
class Preparation:
    """What is done to a picture before its views are taken. A model is learned for one.

    Attributes:
        blur: The low-pass. Lightness is not linear, so fine detail that is left in changes the
            local means when it is sharpened.
        pedestal: Levels that are added before the SVD view.
    """

    blur: Blur = (19, 3.0)
    pedestal: float = 64.0


@dataclass(frozen=True)
class Description:
    """Each region's (REGIONS, FEATURES) views and (REGIONS,) mean saliency."""

    features: np.ndarray
    saliency: np.ndarray


def corners(key: bytes, layout: Layout) -> np.ndarray:
    """Return the (REGIONS, 2) top and left of each region in the LL band.

    `random` is the paper's layout, and leaves about a third of the picture unseen. `cover` lets the
    key move nine regions only so far that they still cover the picture, and places the tenth
    freely.
    """
    last = BAND_SIDE - REGION_SIDE
    lowest, highest = np.zeros((REGIONS, 2)), np.full((REGIONS, 2), last)
    if layout == "cover":
        slots = np.indices((3, 3)).reshape(2, -1).T
        lowest[:9] = np.array([0, last - REGION_SIDE, last])[slots]
        highest[:9] = np.array([0, REGION_SIDE, last])[slots]
    return (lowest + uniform(key, "regions", REGIONS, 2) * (highest - lowest + 1)).astype(int)


def region_features(pixels: np.ndarray, places: np.ndarray, preparation: Preparation) -> np.ndarray:
    regions = _cut(low_band(pixels, preparation.blur), places)
    resized = np.stack([to_square(region, _HASHED_SIDE) for region in regions])
    return all_views(resized, preparation.pedestal)


def region_means(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Average a map of any size, laid over the whole photo, within each region."""
    return np.mean(_cut(to_square(values.astype(np.float32), BAND_SIDE), places), axis=(1, 2))


def describe(pixels: np.ndarray, places: np.ndarray, preparation: Preparation) -> Description:
    features = region_features(pixels, places, preparation)
    return Description(features, region_means(saliency_map(pixels), places))


def _cut(band: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    return [band[top : top + REGION_SIDE, left : left + REGION_SIDE] for top, left in places]
