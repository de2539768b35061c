"""The photos of a clustering that have one size, and so could share a pixel grid."""

import itertools

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from spn.media.orientation import inverse, orient
from spn.prnu.cleanup import remove_periodic, temper
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.grey import to_grey
from spn.prnu.linkage import Links, link, normalised, worth
from spn.prnu.marks import shared_marks, unevenly_linked
from spn.prnu.sketch import SCENE_SCALE, block_moments, look_alike, scenery
from spn.prnu.turned import TurnedPlanes
from spn.scratch import Scratch

SCENERY_WIDTH = 96
STRONG_EDGE = 30.0**2  # Variance of a block that holds much scene and little pattern.
BLANK = 0.1  # Variance of a block in a letterbox bar.
MOST_ERASURES = 4
KINSHIP = 0.4  # A mark that lifts two cameras this far is strong enough to be found.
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
        cells = cv2.resize(texture, (width, height), interpolation=cv2.INTER_AREA)
        is_bar = (cells.max(axis=0) < BLANK) | (cells.max(axis=1, keepdims=True) < BLANK)
        scene = scenery(cells) * ~maximum_filter(is_bar, SCENE_SCALE + 2)  # A frame is no scene.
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
        for done in itertools.count():
            worths = np.array(list(self._worths.values()), np.float32)
            correlations = normalised(self._noise.products())
            links = link(correlations, worths, counted, least, KINSHIP)
            pairs = correlations.max(axis=0) * counted * worths * worths[:, None]
            del correlations
            groups = (np.flatnonzero(links.labels == label) for label in set(links.labels))
            may_erase = done < MOST_ERASURES
            if not sum(self._discount_marks(g, links.turns, counted, may_erase) for g in groups):
                break
        return links, pairs, counted

    def _discount_marks(
        self, group: np.ndarray, turns: np.ndarray, counted: np.ndarray, may_erase: bool
    ) -> bool:
        """True if there were any. Photos that erasing cannot clear of them no longer count."""
        distinct: list[int] = []  # Two views of one scene agree on its edges too.
        for photo in group:
            if counted[photo, distinct].all():
                distinct.append(photo)
        if len(distinct) < 2:
            return False

        def noise_of(photo: int) -> np.ndarray:
            return orient(self._noise[photo], turns[photo])

        marks = shared_marks(
            (noise_of(p), orient(self._scratch[self._textures[p]], turns[p])) for p in distinct
        )
        if may_erase and NEGLIGIBLE < marks.mean() < HOPELESS:
            for photo in group:
                self._store(photo, self._noise[photo], orient(marks, inverse(turns[photo])))
            return True
        suspects = distinct if marks.mean() >= HOPELESS else unevenly_linked(distinct, noise_of)
        barred = group if suspects == distinct else suspects
        counted[barred] = counted[:, barred] = False
        return bool(suspects)

    def _store(self, photo: int, noise: np.ndarray, erased: np.ndarray) -> None:
        rows, columns = erased.shape
        blocks = noise[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
        blocks = blocks.swapaxes(1, 2)
        blocks[erased] = 0
        self._noise[photo], self._worths[photo] = noise, worth(blocks)
