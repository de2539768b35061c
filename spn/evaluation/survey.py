"""Collecting the scores of wrong cameras and of the right one, to calibrate an extractor."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from spn.datasets.crops import common_shape, read_window, tiles
from spn.datasets.simulated import stranger
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.splits import Shot, Split, interleave
from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.enrolment import enroll_with
from spn.prnu.calibration import Calibration, fit_calibration
from spn.prnu.correlation import block_score
from spn.prnu.fingerprint import Extractor, centre, predicted_score
from spn.prnu.grey import level_scale
from spn.prnu.guards.visibility import visibility

DISPLACED = "itself, displaced"
STRANGER = "a simulated camera"
LEAST_PREDICTION = 6.0  # Below this, a score says more about chance than about the prediction.
RESAVED_QUALITIES = (80, 50, 25)

CameraPair = tuple[str, str]


@dataclass
class Survey:
    """Block scores by (fingerprint's camera, photo's camera).

    Attributes:
        tile: The side of the tiles.
        cameras: The cameras, enrolled on the surveyed window.
        tiles: Score of every tile.
        windows: Score of the whole window in every photo.
        reached: Each right-camera score divided by its prediction, for recompressed copies too.
    """

    tile: int
    cameras: list[Camera]
    tiles: dict[CameraPair, list[float]] = field(default_factory=lambda: defaultdict(list))
    windows: dict[CameraPair, list[float]] = field(default_factory=lambda: defaultdict(list))
    reached: list[float] = field(default_factory=list)

    def fit(self) -> Calibration:
        wrong = {
            pair: np.array(scores) for pair, scores in self.tiles.items() if pair[0] != pair[1]
        }
        sources = sorted({source for _, source in wrong} - {DISPLACED})
        return fit_calibration(
            list(wrong.values()), self.tile**2, np.array(self.reached), ", ".join(sources)
        )

    def compare(self, source: str, residual: np.ndarray) -> None:
        for camera in self.cameras:
            self._add((camera.name, source), residual, camera.fingerprint)
            if camera.name == source:
                self._add((camera.name, DISPLACED), residual, displaced(camera.fingerprint))

    def _add(self, pair: CameraPair, residual: np.ndarray, fingerprint: np.ndarray) -> None:
        self.windows[pair].append(block_score(residual, fingerprint))
        self.tiles[pair] += [
            block_score(residual[w], fingerprint[w]) for w in tiles(residual.shape, self.tile)
        ]


def displaced(fingerprint: np.ndarray) -> np.ndarray:
    """Shift a fingerprint, to stand in for another camera of the same model.

    The shift is a multiple of 16, so any pattern from JPEG or the colour mosaic stays aligned.
    """
    return np.roll(fingerprint, (32, 48), (0, 1))


def survey(
    extractor: Extractor,
    enrolled: Sequence[Split],
    splits: Sequence[Split],
    *,
    side: int,
    tile: int,
    photos: int,
    use_test_photos: bool = False,
) -> Survey:
    """Score the centre of up to `photos` photos of every split against the `enrolled` ones."""
    shape = common_shape(*(split.shape for split in splits))
    window = centre(shape, (side, side))
    cameras = {
        split.device.name: enroll_with(
            extractor, (read_window(shot, window) for shot in split.fingerprint), split.device.name
        )
        for split in enrolled
    }
    result = Survey(min(tile, side, *shape), list(cameras.values()))
    for split in splits:
        own = cameras.get(split.device.name)
        for number, shot in enumerate(_probes(split, own, use_test_photos)[:photos]):
            pixels = read_window(shot, window)
            result.compare(split.device.name, residual := extractor.probe(pixels))
            if own:
                resaved = _resave(pixels, RESAVED_QUALITIES[number % len(RESAVED_QUALITIES)])
                result.reached += _reached(own, pixels, residual)
                result.reached += _reached(own, resaved, extractor.probe(resaved))
    if len(splits) == 1:
        for pixels in stranger(result.cameras[0].shape, photos):
            result.compare(STRANGER, extractor.probe(pixels))
    return result


def _probes(split: Split, own: Camera | None, use_test_photos: bool) -> list[Shot]:
    if use_test_photos:
        return split.test + split.validation + split.training
    if own:
        return split.validation
    # Another camera's flat fields are included, since they show a shared pattern best.
    return interleave([split.validation + split.training, split.fingerprint])


def _resave(pixels: np.ndarray, quality: int) -> np.ndarray:
    return through_jpeg(cv2.convertScaleAbs(pixels, alpha=level_scale(pixels)), quality)


def _reached(camera: Camera, pixels: np.ndarray, residual: np.ndarray) -> Iterator[float]:
    predicted = predicted_score(camera.strength, visibility(pixels).weight, residual.size)
    if predicted >= LEAST_PREDICTION:
        yield block_score(residual, camera.fingerprint) / predicted
