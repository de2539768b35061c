"""The first stage of clustering: linking photos of one size, which may share a pixel grid."""

import functools
import itertools
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from spn.forensics.cameras.camera import Camera
from spn.forensics.decision import Evidence, Objection, decide
from spn.forensics.grouping.entries import Entry, Group
from spn.forensics.grouping.vetting import (
    against_listed_models,
    against_marks,
    against_partners,
    against_tiling,
    first_objection,
)
from spn.forensics.policy import POLICY
from spn.media.orientation import inverse, orient
from spn.prnu.cleanup import damp_strong_areas, remove_periodic
from spn.prnu.correlation import BLOCK
from spn.prnu.fingerprint import Extractor
from spn.prnu.grey import to_grey
from spn.prnu.groups.linkage import Links, LinkThreshold, link, normalised, score_factor
from spn.prnu.groups.turned import TurnedPlanes
from spn.prnu.guards.marks import agreement_maps, ripple, shared_marks
from spn.prnu.guards.sketch import SCENE_SCALE, block_moments, look_alike, scene_detail
from spn.scratch import Scratch

SCENE_DETAIL_WIDTH = 96
# A block with a higher variance holds much scene and little PRNU, and is erased.
STRONG_EDGE = 30.0**2
BLANK = 0.1  # A row or column of blocks with a lower variance is a letterbox bar.
# Watermarks are erased only in this many rounds of linking.
MOST_ERASURES = 4
NEGLIGIBLE = 0.002  # Watermarks that cover a smaller share of the frame are ignored.
# The most controls for one group. Further ones would hold the same shared pattern.
MOST_CONTROLS = 2


class SameSize:
    """Collects the residuals of photos of one size, and links them into groups.

    The residuals are kept on disk. A photo is known by its index in `entries`, and a turn is an
    EXIF orientation from 1 to 8.
    """

    def __init__(self, extractor: Extractor, scratch: Scratch) -> None:
        self._extractor, self._scratch = extractor, scratch
        self._noise = TurnedPlanes(scratch, rounded=True)
        self._scene_detail = TurnedPlanes(scratch, rounded=False)
        self._textures: list[int] = []
        self._greys: list[int] = []
        self._score_factors: dict[int, float] = {}
        self._marked: dict[frozenset[int], float] = {}
        self._passed: set[object] = set()
        self.entries: list[Entry] = []
        self.pixels = 0

    def add(self, entry: Entry, window: np.ndarray) -> None:
        """Extract and store the residual and the scene of one photo's central window."""
        term, weight = self._extractor.reference(window)
        # Only the wavelet extractor returns a plane of weights, and its term is not yet weighted.
        # Its usual clean-up is avoided, since that would spread a watermark all over the frame.
        noise = remove_periodic(damp_strong_areas(term) if isinstance(weight, np.ndarray) else term)
        texture = block_moments(grey := to_grey(window))[1]
        photo, (rows, columns) = len(self.entries), texture.shape
        self._store(photo, noise, texture > STRONG_EDGE)
        # `TurnedPlanes` also transposes square planes, so this is square only if the window is.
        width = min(SCENE_DETAIL_WIDTH, columns)
        height = min(max(width * rows // columns, BLOCK), width - (len(noise) < noise.shape[1]))
        cells = cv2.resize(texture, (width, height), interpolation=cv2.INTER_AREA)
        is_bar = (cells.max(axis=0) < BLANK) | (cells.max(axis=1, keepdims=True) < BLANK)
        # Letterbox bars are masked, or all photos with the same bars would seem to show one scene.
        scene = scene_detail(cells) * ~maximum_filter(is_bar, SCENE_SCALE + 2)
        self._scene_detail[photo] = scene / np.float32(np.sqrt(scene.size))
        self._textures.append(self._scratch.put(texture))
        self._greys.append(self._scratch.put(np.rint(grey).astype(np.uint8)))
        self.entries.append(entry)
        self.pixels = noise.size

    def link(self, threshold: LinkThreshold) -> tuple[list[Group], np.ndarray]:
        """Group the photos, and record a decision on each.

        Watermarks that a group's photos share are erased from them, and a photo is taken out if an
        objection to its link stands. After either change, the linking starts again.

        Returns:
            The groups, and the (N, N) scores of all pairs.
        """
        products = self._scene_detail.products()
        self._counted = counted = ~look_alike(products.max(axis=0), products[0].diagonal())
        np.fill_diagonal(counted, False)
        del products
        for done in itertools.count():
            score_factors = np.array(list(self._score_factors.values()), np.float32)
            correlations = normalised(self._noise.products())
            links = link(correlations, score_factors, counted, threshold.score, POLICY.cross_ratio)
            pairs = correlations.max(axis=0) * counted * score_factors * score_factors[:, None]
            del correlations
            self._turns = links.turns
            ranked = np.argsort(-links.scores, kind="stable")
            groups = [ranked[links.labels[ranked] == label] for label in np.unique(links.labels)]
            groups = [group for group in groups if len(group) > 1]
            if sum(self._erase_marks(group, done < MOST_ERASURES) for group in groups):
                self._passed.clear()
                continue
            controls = [_controls(row) for row in links.across.swapaxes(0, 1)]
            barred: dict[int, Objection] = {}
            for group, others in zip(groups, controls, strict=True):
                barred |= self._vet(
                    group, [(groups[n], turn) for n, turn in others], threshold.score
                )
            pairings = [[number for number, _ in others] for others in controls]
            barred = against_partners(groups, pairings, barred, threshold.score) | barred
            for photo, objection in barred.items():
                self._decide(photo, links, threshold, "other photos", objection)
                counted[photo] = counted[:, photo] = False
            if not barred:
                break
        found = [Group([self.entries[photo] for photo in group]) for group in groups]
        for own, group, others in zip(found, groups, controls, strict=True):
            own.controls = [found[number] for number, _ in others]
            for photo in group:
                self._decide(photo, links, threshold, own.name)
        for entry, score in zip(self.entries, links.scores, strict=True):
            entry.score = entry.score if entry.is_barred else float(score)
        return found, pairs

    def _decide(
        self, photo: int, links: Links, threshold: LinkThreshold, name: str, *raised: Objection
    ) -> None:
        entry = self.entries[photo]
        entry.score, entry.is_barred = float(links.scores[photo]), bool(raised)
        # Its link met the rate when it was made, even if later photos have lowered its score.
        false_alarm = min(threshold.false_alarm(entry.score), POLICY.link_rate)
        entry.decision = decide(Evidence(name, false_alarm, objections=raised), POLICY.link_rate)

    def _turned(self, photo: int) -> np.ndarray:
        """A photo's residual, turned to line up with the rest of its group."""
        return np.ascontiguousarray(orient(self._noise[photo], self._turns[photo]))

    def _distinct(self, group: np.ndarray) -> list[int]:
        """One photo of each scene, since two views of a scene agree on its edges too."""
        distinct: list[int] = []
        for photo in group:
            if self._counted[photo, distinct].all():
                distinct.append(photo)
        return distinct

    def _sum(self, group: np.ndarray, name: str, turn: int = 1) -> Camera:
        """The sum of the residuals of a group's `_distinct` photos, as a camera to test against."""
        distinct = self._distinct(group)
        total = orient(functools.reduce(np.add, map(self._turned, distinct)), turn)
        digests = tuple(str(self.entries[photo].sha256) for photo in distinct)
        return Camera(name, np.ascontiguousarray(total), 0.0, digests, self._extractor)

    def _apart(self, photo: int, total: Camera, group: np.ndarray, turn: int = 1) -> Camera:
        """The group's `total`, less this photo and any that show the same scene."""
        alike = (p for p in self._distinct(group) if not self._counted[photo, p])
        planes = (orient(self._turned(p), turn) for p in alike)
        return replace(total, fingerprint=functools.reduce(np.subtract, planes, total.fingerprint))

    def _marks(self, group: np.ndarray) -> np.ndarray:
        return shared_marks(
            (self._turned(p), orient(self._scratch[self._textures[p]], self._turns[p]))
            for p in self._distinct(group)
        )

    def _erase_marks(self, group: np.ndarray, may_erase: bool) -> bool:
        """Erase the watermarks that a group's photos share, and return whether any were erased.

        Marks that cover too much of the frame stay, and `_vet` objects to them.
        """
        if frozenset(group) in self._marked or len(self._distinct(group)) < 2:
            return False
        marks = self._marks(group)
        if not (may_erase and NEGLIGIBLE < marks.mean() < POLICY.most_marked):
            self._marked[frozenset(group)] = float(marks.mean())
            return False
        for photo in group:
            self._store(photo, self._noise[photo], orient(marks, inverse(self._turns[photo])))
        return True

    def _vet(
        self, group: np.ndarray, controls: list[tuple[np.ndarray, int]], needed: float
    ) -> dict[int, Objection]:
        """The objection against each photo whose link may have another cause than the sensor.

        Args:
            controls: The groups that share part of this one's pattern, each with its turn.
            needed: The score that a link needs.
        """
        key = frozenset(map(frozenset, [group, *(other for other, _ in controls)]))
        if (frozenset(group), key) in self._passed:
            return {}
        if known := against_listed_models([self.entries[photo] for photo in group], needed):
            return {p: known[self.entries[p]] for p in group if self.entries[p] in known}
        if (marks := against_marks(self._marked.get(frozenset(group), 0))).stands:
            return dict.fromkeys(group, marks)
        whole, distinct = self._sum(group, "other photos"), self._distinct(group)
        others = [
            (self._sum(other, "another group", turn), other, turn) for other, turn in controls
        ]
        barred, pooled = {}, np.zeros((), np.float32)
        for photo in group:
            noise, rest = self._turned(photo), self._apart(photo, whole, group)
            maps = agreement_maps(noise, rest.fingerprint)
            pooled = pooled + maps * (photo in distinct)
            rivals = [self._apart(photo, *other) for other in others]
            grey = orient(self._scratch[self._greys[photo]], self._turns[photo]).astype("f4", "C")
            if (tiles := against_tiling(ripple(maps), POLICY.photo_ripple)).stands:
                barred[photo] = tiles
            elif objection := first_objection(noise, grey, rest, whole, rivals, needed):
                barred[photo] = objection
        if (tiles := against_tiling(ripple(pooled), POLICY.group_ripple)).stands:
            return dict.fromkeys(group, tiles) | barred
        # If any photo was barred, this group never forms again, so recording it does no harm.
        self._passed.add((frozenset(group), key))
        return barred

    def _store(self, photo: int, noise: np.ndarray, erased: np.ndarray) -> None:
        """Store a photo's residual with the `erased` blocks set to 0."""
        rows, columns = erased.shape
        blocks = noise[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
        blocks = blocks.swapaxes(1, 2)
        blocks[erased] = 0
        self._noise[photo], self._score_factors[photo] = noise, score_factor(blocks)


def _controls(scores: np.ndarray) -> list[tuple[int, int]]:
    """The groups that agree best with one group, each with its turn, from (turn, group) scores."""
    best = scores.max(axis=0)
    others = np.argsort(-best)[:MOST_CONTROLS].tolist()
    return [(n, int(scores[:, n].argmax()) + 1) for n in others if best[n] >= POLICY.telling]
