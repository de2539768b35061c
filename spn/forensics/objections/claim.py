"""The claim that a camera took a probe, with all that is needed to test it."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.record import MOST_WHOLE, Record
from spn.forensics.objections.copied import copied_reference
from spn.media.metadata import Metadata
from spn.prnu.correlation import BLOCK, block_score
from spn.prnu.maps.blocks import block_means
from spn.search.geometry import Box


@dataclass(frozen=True, eq=False)
class Claim:
    """A probe that scores above chance, laid on the camera's sensor.

    Attributes:
        residual: The probe's, on the sensor's whole grid; 0 where it does not reach.
        covered: The rows and columns that it reaches.
        side: Of the squares of that grid whose products are independent. A multiple of 8.
        needed: The score that the claim needs, after all that was searched.
        textures: Gives the `Sketch.texture` of each picture in the probe, on that grid.
        grey: For a photo, gives its grey levels on that grid.
        frames: For a clip, gives the score of each frame.
        digests: Of the probe's files.
        metadata: Of the probe's files.
        rivals: The other cameras in the question.
    """

    camera: Camera
    residual: np.ndarray
    covered: Box
    side: int
    needed: float
    textures: Callable[[], Sequence[np.ndarray]] = list
    grey: Callable[[], np.ndarray | None] = lambda: None
    frames: Callable[[], Sequence[float]] = list
    digests: Collection[str] = ()
    metadata: tuple[Metadata, ...] = ()
    rivals: Sequence[Camera] = ()

    @property
    def record(self) -> Record | None:
        return self.camera.record if self.camera.has_record else None

    @functools.cached_property
    def copied(self) -> list[int]:
        """The references that the probe is, or repeats."""
        same = [n for n, digest in enumerate(self.camera.references) if digest in self.digests]
        if same or not self.record:
            return same
        return copied_reference(self.record, self.camera.extractor, self.residual, self.covered)

    @functools.cached_property
    def fingerprint(self) -> np.ndarray:
        """The camera's, without the references that the probe repeats: those prove nothing."""
        if not self.copied:
            return self.camera.fingerprint
        total = np.zeros(self.camera.shape, np.float32)
        for number, signs in (self.record.signs if self.record else {}).items():
            if number not in self.copied:
                signs.add_to(total)
        return self._centred(total)

    @functools.cached_property
    def score(self) -> float:
        return self.score_of(self.fingerprint)

    def score_of(self, plane: np.ndarray) -> float:
        """The probe's score against any plane on the sensor's grid."""
        return block_score(self.residual, plane, self.side)

    @functools.cached_property
    def with_reference(self) -> Callable[[int], np.ndarray]:
        """Gives the probe's inner product with one reference, in each independent square."""
        record, side = self.record, self.side // BLOCK
        assert record
        signs, residual = record.signs, self._centred(self.residual)

        @functools.lru_cache(MOST_WHOLE)
        def products(number: int) -> np.ndarray:
            blocks = record.products(residual, number, signs.get(number))
            return block_means(blocks, side if min(blocks.shape) >= side else 1)

        return products

    def _centred(self, plane: np.ndarray) -> np.ndarray:
        """Without blind spots or a local mean. Signs are not balanced, so two means would agree."""
        return (plane - cv2.blur(plane, (4 * self.side + 1,) * 2)) * (self.camera.fingerprint != 0)

    def reference_name(self, number: int) -> str:
        names = [finding.file for finding in self.camera.used_findings]
        return names[number] if names else f"number {number + 1}"
