"""How a camera's pattern fades towards the corners of its frame, and into the shadows.

A phone brightens both, and then denoises them harder. How much harder differs by model and mode,
so it is measured on the photo's own agreement.
"""

import numpy as np

from spn.prnu.maps.blocks import Plane, block_means
from spn.search.geometry import Shape, Transform

RATES = np.linspace(0, 6, 25, dtype=np.float32)  # The pattern falls as exp(-rate x depth).


def squared_radii(transform: Transform, photo: Shape, sensor: Shape) -> np.ndarray:
    """For each block of the photo: from 0 at the sensor's centre to 1 in its corners."""
    down, across = (np.linspace(-side, side, side, dtype=np.float32) ** 2 for side in sensor)
    plane = np.add.outer(down, across) / (down[0] + across[0])
    return block_means(transform.onto_probe(plane, photo))


def darkness(blocks: np.ndarray) -> np.ndarray:
    """For each block: from 0 at mid grey and above to 1 at black."""
    return (1 - blocks[Plane.RED : Plane.BLUE + 1].mean(axis=0) / 128).clip(0)


def fading(score: np.ndarray, expected: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """The share of the `expected` score that each block keeps, given its depth from 0 to 1.

    The rate is fitted four times, each without one quarter of the photo, and the lowest counts. So
    an edit in one corner cannot pass for fading.
    """
    gains = np.exp(-np.multiply.outer(RATES, depths))
    found, due = (
        _without_each_quarter(terms)
        for terms in (gains * (expected * score), np.square(gains * expected))
    )
    return gains[(found / np.sqrt(due + 1e-12)).argmax(axis=1).min()]


def _without_each_quarter(terms: np.ndarray) -> np.ndarray:
    """(4, rates) sums of (rates, rows, columns) terms."""
    halves = np.array_split(terms, 2, axis=1)
    quarters = [part for half in halves for part in np.array_split(half, 2, axis=2)]
    sums = np.array([part.sum(axis=(1, 2), dtype=float) for part in quarters])
    return sums.sum(axis=0) - sums
