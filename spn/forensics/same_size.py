"""The photos of a clustering that have one size, and so could share a pixel grid."""

import cv2
import numpy as np

from spn.media.orientation import inverse, orient
from spn.prnu.cleanup import remove_periodic, temper
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.grey import to_grey
from spn.prnu.linkage import Links, link, normalised, worth
from spn.prnu.marks import shared_marks
from spn.prnu.sketch import block_moments, look_alike, scenery
from spn.prnu.turned import TurnedPlanes
from spn.scratch import Scratch

SCENERY_WIDTH = 96
STRONG_EDGE = 30.0**2  # Variance of a block that holds much scene and little pattern.
MOST_ROUNDS = 5
NEGLIGIBLE, HOPELESS = 0.002, 0.15  # Shares of the frame that marks cover.


class SameSize:
    """Their noise waits on disk. `numbers` are their places among all the inputs."""

    def __init__(self, extractor: Extractor, scratch: Scratch) -> None:
        self._extractor, self._scratch = extractor, scratch
        self._noise = TurnedPlanes(scratch, rounded=True)
        self._scenery = TurnedPlanes(scratch, rounded=False)
        self._textures: list[int] = []
        self._worths: dict[int, float] = {}
        self.numbers: list[int] = []
        self.pixels = 0

    def add(self, number: int, window: np.ndarray) -> None:
        term, weight = self._extractor.reference(window)
        # The wavelet's term is yet to be weighted. Its own clean-up would smear a mark all over.
        noise = remove_periodic(temper(term) if isinstance(weight, np.ndarray) else term)
        texture = block_moments(to_grey(window))[1]
        photo, (rows, columns) = len(self.numbers), texture.shape
        self._store(photo, noise, texture > STRONG_EDGE)
        # Its shape tells whether transposing is tried, so it is square only if the window is.
        width = min(SCENERY_WIDTH, columns)
        height = min(max(width * rows // columns, BLOCK), width - (len(noise) < noise.shape[1]))
        scene = scenery(cv2.resize(texture, (width, height), interpolation=cv2.INTER_AREA))
        self._scenery[photo] = scene / np.float32(np.sqrt(scene.size))
        self._textures.append(self._scratch.put(texture))
        self.numbers.append(number)
        self.pixels = noise.size

    def link(self, least: float) -> tuple[Links, np.ndarray, np.ndarray]:
        """The groups, the (N, N) scores of pairs, and which pairs counted as evidence.

        Marks that a group's photos share are erased from them, and the grouping starts again.
        """
        products = self._scenery.products()
        counted = ~look_alike(products.max(axis=0), products[0].diagonal())
        np.fill_diagonal(counted, False)
        del products
        for remaining in reversed(range(MOST_ROUNDS)):
            worths = np.array(list(self._worths.values()), np.float32)
            correlations = normalised(self._noise.products())
            links = link(correlations, worths, counted, least)
            pairs = correlations.max(axis=0) * counted * worths * worths[:, None]
            del correlations
            groups = (np.flatnonzero(links.labels == label) for label in set(links.labels))
            if not (remaining and sum(self._erase_marks(g, links.turns, counted) for g in groups)):
                break
        return links, pairs, counted

    def _erase_marks(self, group: np.ndarray, turns: np.ndarray, counted: np.ndarray) -> bool:
        """True if there were any. If they are all over, the group's pairs no longer count."""
        distinct: list[int] = []  # Two views of one scene agree on its edges too.
        for photo in group:
            if counted[photo, distinct].all():
                distinct.append(photo)
        if len(distinct) < 2:
            return False
        marks = shared_marks(
            (orient(self._noise[p], turns[p]), orient(self._scratch[self._textures[p]], turns[p]))
            for p in distinct
        )
        if marks.mean() < NEGLIGIBLE:
            return False
        if marks.mean() > HOPELESS:  # Its fainter parts would remain.
            counted[np.ix_(group, group)] = False
        for photo in group:
            self._store(photo, self._noise[photo], orient(marks, inverse(turns[photo])))
        return True

    def _store(self, photo: int, noise: np.ndarray, erased: np.ndarray) -> None:
        rows, columns = erased.shape
        blocks = noise[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
        blocks = blocks.swapaxes(1, 2)
        blocks[erased] = 0
        self._noise[photo], self._worths[photo] = noise, worth(blocks)
