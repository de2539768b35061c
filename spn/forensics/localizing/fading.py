"""How a camera's PRNU fades towards the corners of its frame, and into the shadows.

A phone brightens both, and then denoises them harder. How much harder differs by model and mode, so
it is fitted to each photo's own block scores.
"""

import numpy as np

from spn.prnu.maps.blocks import Plane, block_means
from spn.search.geometry import Shape, Transform

RATES = np.linspace(0, 6, 25, dtype=np.float32)  # The pattern falls as exp(-rate x depth).


def squared_radii(transform: Transform, photo: Shape, sensor: Shape) -> np.ndarray:
    """Each block's squared distance from the sensor's centre, scaled to be 1 in the corners."""
    down, across = (np.linspace(-side, side, side, dtype=np.float32) ** 2 for side in sensor)
    plane = np.add.outer(down, across) / (down[0] + across[0])
    return block_means(transform.onto_probe(plane, photo))


def darkness(blocks: np.ndarray) -> np.ndarray:
    """Each block's darkness, from 0 at mid grey and above to 1 at black."""
    return (1 - blocks[Plane.RED : Plane.BLUE + 1].mean(axis=0) / 128).clip(0)


def fading(score: np.ndarray, expected: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The share of its `expected` score that each block keeps.

    `depths` are `squared_radii` or `darkness`. The rate of fading is fitted four times, each time
    without one quarter of the photo, and the lowest is used. An edit in one corner can therefore
    not be mistaken for fading.
    """
    gains = np.exp(-np.multiply.outer(RATES, depths))
    found, power = (
        _without_each_quarter(terms)
        for terms in (gains * (expected * score), np.square(gains * expected))
    )
    return gains[(found / np.sqrt(power + 1e-12)).argmax(axis=1).min()]


def _without_each_quarter(terms: np.ndarray) -> np.ndarray:
    """Sum (rates, rows, columns) terms four times, omitting one quarter each time: (4, rates)."""
    halves = np.array_split(terms, 2, axis=1)
    quarters = [part for half in halves for part in np.array_split(half, 2, axis=2)]
    sums = np.array([part.sum(axis=(1, 2), dtype=float) for part in quarters])
    return sums.sum(axis=0) - sums
