import cv2
import pytest

from spn.datasets.simulator.scenes import bundled_scenes


@pytest.fixture(scope="session")
def photos():
    """Real photos at CASIA's size. No shipped hash model was trained on them."""
    return [cv2.resize(p, (384, 256), interpolation=cv2.INTER_AREA) for p in bundled_scenes()]


@pytest.fixture(scope="session")
def photo(photos):
    return photos[2]


@pytest.fixture(scope="session")
def spliced(photos):
    """`photo` with a piece of another in rows 150 to 200 and columns 40 to 100."""
    edited = photos[2].copy()
    edited[150:200, 40:100] = photos[0][40:90, 140:200]
    return edited
