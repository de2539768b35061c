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
    """A probe that scores above chance against a camera, aligned with that camera's sensor.

    The fields that are functions are costly, and are only called by the tests that need them.

    Attributes:
        residual: The probe's residual on the sensor's whole pixel grid; 0 where it does not reach.
        covered: The rows and columns of that grid which the probe covers.
        side: The block side for `block_score`, a multiple of 8. It is larger for a probe that was
            enlarged to fit, since its neighbouring pixels depend on each other.
        needed: The score that the claim needs, allowing for all the placements that were tried.
        textures: Returns the `Sketch.texture` of each picture in the probe, on that grid.
        grey: Returns a photo's grey levels on that grid, or None if the probe has none.
        frames: Returns the score of each frame of a clip.
        digests: The SHA-256 of each of the probe's files.
        metadata: The metadata of each of the probe's files.
        rivals: The other cameras that the probe is being tested against.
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
        """The numbers of the references of which the probe is the same file, or a copy."""
        same = [n for n, digest in enumerate(self.camera.references) if digest in self.digests]
        if same or not self.record:
            return same
        return copied_reference(self.record, self.camera.extractor, self.residual, self.covered)

    @functools.cached_property
    def fingerprint(self) -> np.ndarray:
        """The camera's fingerprint without any `copied` reference, which would match itself."""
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
        """A function from a reference's number to its inner products with the probe, by block."""
        record, side = self.record, self.side // BLOCK
        assert record
        signs, residual = record.signs, self._centred(self.residual)

        @functools.lru_cache(MOST_WHOLE)
        def products(number: int) -> np.ndarray:
            blocks = record.products(residual, number, signs.get(number))
            return block_means(blocks, side if min(blocks.shape) >= side else 1)

        return products

    def _centred(self, plane: np.ndarray) -> np.ndarray:
        """Subtract the local mean, and zero the pixels at which the fingerprint is blank.

        References are stored as the signs of their residuals, whose local mean is not 0. Left in,
        it would correlate with the probe's own mean.
        """
        return (plane - cv2.blur(plane, (4 * self.side + 1,) * 2)) * (self.camera.fingerprint != 0)

    def reference_name(self, number: int) -> str:
        names = [finding.file for finding in self.camera.used_findings]
        return names[number] if names else f"number {number + 1}"
