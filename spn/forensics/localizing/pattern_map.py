"""Running the shipped localizer network, which maps where a photo lacks the PRNU."""

import functools
import math
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from spn.forensics.extractors import MODELS
from spn.forensics.localizing.fading import darkness, fading
from spn.prnu.maps.blocks import merge_blocks
from spn.storage import unpack

if TYPE_CHECKING:
    from spn.networks.localizer import Localizer

LOCALIZER_VERSION = 1
LEAST_SIDE = 60  # In blocks. The network was not trained on maps with a shorter side.


class PatternMap(NamedTuple):
    """The localizer's outputs. Each plane has one value for each 8 x 8 block.

    Attributes:
        logit: Log-odds that the block was altered.
        score: The block's agreement with the fingerprint, scaled so that its noise has unit
            variance.
        expected: The score it should have if its pattern is intact.
        side: How many blocks along each side were judged as one: 2 in an enlarged photo, else 1.
    """

    logit: np.ndarray
    score: np.ndarray
    expected: np.ndarray
    side: int = 1


def kept_shares(blocks: np.ndarray, radii: np.ndarray, *, learned: bool) -> np.ndarray:
    """The share of its predicted score that each block keeps after `fading`.

    Args:
        blocks: The planes of `summarise`.
        radii: Each block's `squared_radii`.
        learned: Whether the residual came from a network, and not from the wavelet filter.
    """
    import torch

    with torch.inference_mode():
        planes, kind = torch.from_numpy(blocks)[None], torch.tensor([float(learned)])
        _, score, expected = (plane[0, 0].numpy() for plane in _network().predict(planes, kind))
    kept = fading(score, expected, radii)
    return kept * fading(score, kept * expected, darkness(blocks))


def map_pattern(
    blocks: np.ndarray, kept: np.ndarray, *, learned: bool, scale: float = 1
) -> PatternMap:
    """Run the localizer on the planes of `summarise`, given their `kept_shares`.

    A large photo is also mapped with blocks of twice the side, so that large regions fit the
    network's field of view. A photo that was enlarged by `scale` is mapped with the blocks that
    come nearest to 8 x 8 pixels of the sensor.
    """
    height, width = blocks.shape[1:]
    if scale > math.sqrt(2):
        merged = _map_merged(blocks, kept, learned)
        # Scores add in quadrature, so each of four blocks gets half of the merged block's.
        score, expected = (
            cv2.resize(plane / 2, (width, height), interpolation=cv2.INTER_NEAREST)
            for plane in (merged.score, merged.expected)
        )
        return PatternMap(cv2.resize(merged.logit, (width, height)), score, expected, side=2)
    found = _map_once(blocks, kept, learned)
    if min(height, width) >= 2 * LEAST_SIDE:
        coarse = _map_merged(blocks, kept, learned).logit
        np.maximum(found.logit, cv2.resize(coarse, (width, height)), out=found.logit)
    return found


def _map_merged(blocks: np.ndarray, kept: np.ndarray, learned: bool) -> PatternMap:
    merged = merge_blocks(blocks)
    kept = cv2.resize(kept, merged.shape[:0:-1], interpolation=cv2.INTER_AREA)
    return map_pattern(merged, kept, learned=learned)


def _map_once(blocks: np.ndarray, kept: np.ndarray, learned: bool) -> PatternMap:
    """Average the network's outputs over four quarter turns of the photo, to reduce their noise."""
    import torch

    planes, kind = torch.from_numpy(blocks)[None], torch.tensor([float(learned)])
    shares = torch.from_numpy(kept)[None, None]
    total = torch.zeros(1, 3, *blocks.shape[1:])
    with torch.inference_mode():
        for turn in range(4):
            evidence = _network()(planes.rot90(turn, (2, 3)), kind, shares.rot90(turn, (2, 3)))
            total += torch.cat(evidence, 1).rot90(-turn, (2, 3))
    return PatternMap(*(total[0] / 4).numpy())


@functools.cache
def _network() -> "Localizer":
    import torch

    from spn.networks.localizer import Localizer

    parameters, _ = unpack(MODELS / "localizer.safetensors", "localizer", LOCALIZER_VERSION)
    with torch.random.fork_rng(devices=[]):
        network = Localizer()
    network.load_state_dict({key: torch.tensor(value) for key, value in parameters.items()})
    return network.eval()
