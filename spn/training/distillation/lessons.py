"""Data for distillation: pieces of photos, each with the teacher network's residual as target."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from hashing.pixels import as_rgb8
from spn.datasets.crops import tiles
from spn.datasets.devices import Study
from spn.datasets.edits.operations import scale
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.splits import Split
from spn.evaluation.methods import photos_seen
from spn.forensics.extractors import NetworkExtractor
from spn.media.images import read_pixels
from spn.networks.base import as_levels
from spn.networks.inference import TiledNetwork
from spn.prnu.calibration import Calibration
from spn.training.batches import Batch, Sample
from spn.training.extractor.planted_data import MCU, SLACK, PlantedData
from spn.training.extractor.pretrained import network_extractor

# The teacher runs on windows of this many pieces a side, so that few pieces touch an edge.
WINDOW_PIECES = 3
# Some windows come from a copy of the photo as a messenger would send it.
SENT_SHARE, SENT_SIDES, SENT_QUALITIES = 0.2, (1280, 2048), (70, 86)


class TeacherData(PlantedData):
    """Simulated captures and the study's training photos. No fingerprint is needed.

    Args:
        teacher: `universal`, a weights file or a run folder.
        windows_per_photo: Random windows that are cut from each training photo.
        planted_weight: Weight of the planted noise in the target of a simulated phone, beside the
            teacher's output. It teaches what a teacher that knows no phones cannot.
        one_scene: Names of cameras whose photos all show one scene. They teach, but do not
            calibrate, since the scene would pass for a pattern that other cameras share.
        **planted: As for `PlantedData`.
    """

    def __init__(
        self,
        study: Study,
        teacher: str,
        windows_per_photo: int,
        planted_weight: float,
        one_scene: Sequence[str] = (),
        **planted: Any,
    ) -> None:
        super().__init__(study, **planted)
        self.teacher: NetworkExtractor = network_extractor(teacher)
        self.windows_per_photo, self.planted_weight = windows_per_photo, planted_weight
        self.one_scene = one_scene

    @property
    def surveyed(self) -> list[Split]:
        return [split for split in self.splits if split.device.name not in self.one_scene]

    @property
    def least_caution(self) -> Calibration:
        """A student finds what its teacher finds, also in cameras that only the teacher has met."""
        return self.teacher.calibration.no_looser_than(super().least_caution)

    def seen(self) -> set[str]:
        return super().seen() | photos_seen({"teacher": self.teacher})

    @cached_property
    def pieces(self) -> list[Sample]:
        """One fixed set of captures and all real pieces, for `draw`."""
        return super()._pool(np.random.default_rng(self.seed)) + self._real_pieces

    def _pool(self, rng: np.random.Generator) -> list[Sample]:
        """Fresh captures, and as many of the real pieces."""
        chosen = rng.permutation(len(self._real_pieces))[: self.captures]
        return super()._pool(rng) + [self._real_pieces[number] for number in chosen]

    def _capture(self, rng: np.random.Generator, is_phone: bool) -> Sample:
        pixels, planted = super()._capture(rng, is_phone)
        taught = self._teach(pixels)
        target = taught + is_phone * self.planted_weight * (planted - taught)
        return pixels, target.astype(np.float16)

    @cached_property
    def _teach(self) -> TiledNetwork:
        weights = self.teacher.weights
        return TiledNetwork(weights.build(), reduced_precision=weights.reduced_precision)

    @cached_property
    def _real_pieces(self) -> list[Sample]:
        return [
            (pixels[piece].copy(), residual[piece].astype(np.float16))
            for pixels in self._windows(np.random.default_rng([self.seed, 1]))
            for residual in [self._teach(pixels)]
            for piece in tiles(pixels.shape, self.patch + SLACK)
        ]

    def _windows(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        side = WINDOW_PIECES * (self.patch + SLACK)
        for shot in (shot for split in self.splits for shot in split.fingerprint + split.training):
            original = read_pixels(shot.image)
            factor = min(rng.uniform(*SENT_SIDES) / max(original.shape), 1)
            shrunk = scale(as_rgb8(original), factor, Image.Resampling.LANCZOS)
            sent = through_jpeg(shrunk, int(rng.integers(*SENT_QUALITIES)))
            for is_sent in rng.random(self.windows_per_photo) < SENT_SHARE:
                photo = sent if is_sent else original
                # The teacher expects JPEG's grid to start at the corner.
                places = [max(length - side, 0) // MCU + 1 for length in photo.shape[:2]]
                top, left = rng.integers(places) * MCU
                yield photo[top : top + side, left : left + side]

    def draw(self, count: int, side: int, rng: np.random.Generator) -> Batch:
        """Patches from anywhere in the pieces, turned and mirrored at random."""
        limits = [len(self.pieces), *[self.patch + SLACK - side + 1] * 2, 8]
        pixels, targets = zip(
            *(
                [
                    np.rot90(part[::-1] if turn > 3 else part, turn)
                    for plane in self.pieces[number]
                    for part in [plane[top : top + side, left : left + side]]
                ]
                for number, top, left, turn in rng.integers(limits, size=(count, 4)).tolist()
            ),
            strict=True,
        )
        return Batch.of(list(map(as_levels, pixels)), targets)
