"""Simulated forgeries for the localizer, composed from block statistics of whole photos.

Each photo goes through an extractor once. Any number of forgeries then cost only a mask: inside
it, the photo's agreement with its own fingerprint is swapped for agreement with a wrong one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import special
from torch.utils.data import Dataset

from spn.datasets.crops import read_window
from spn.datasets.edits.forgeries import random_window
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator import random_phone, random_pipeline
from spn.datasets.splits import Split
from spn.forensics.cameras.enrolment import enroll_with
from spn.forensics.extractors import NetworkExtractor
from spn.prnu.correlation import block_score
from spn.prnu.fingerprint import Extractor, centre
from spn.prnu.maps.blocks import Plane, agreement, summarise

WRONG_PLACES = ((48, 80), (112, 32), (160, 176))
LEAST_SCORE = 7.0  # A photo that does not match its camera is never localized.
FEATHERED_SHARE, HARD_SEAM_SHARE = 0.15, 0.8
BLIND_SHARE = 0.05  # Of samples whose fingerprint has a blind spot.
UNEVEN_SHARE = 0.4
FINE = 4  # Masks are drawn this much finer than blocks, to give partly covered ones.

# How often each thing is done to a photo. A control has a seam, but keeps the pattern.
EDITS = {"none": 0.13, "control": 0.22, "splice": 0.22, "copy_move": 0.25, "seamless": 0.18}


class Summarised(NamedTuple):
    """One photo's `summarise` planes, and its agreement with the fingerprint at wrong places."""

    blocks: np.ndarray
    wrong: np.ndarray


class Album(NamedTuple):
    """Photos of one sensor through one extractor."""

    photos: list[Summarised]
    learned: bool


def albums_of(
    references: Sequence[np.ndarray], photos: Sequence[np.ndarray], extractors: Sequence[Extractor]
) -> Iterator[Album]:
    for extractor in extractors:
        fingerprint = enroll_with(extractor, references).fingerprint
        displaced = [np.roll(fingerprint, place, (0, 1)) for place in WRONG_PLACES]
        kept = []
        for pixels in photos:
            residual = extractor.probe(pixels)
            if block_score(residual, fingerprint) >= LEAST_SCORE:
                wrong = np.array(
                    [agreement(residual, other)[Plane.AGREEMENT] for other in displaced]
                )
                kept.append(Summarised(summarise(pixels, residual, fingerprint), wrong))
        if len(kept) > 1:
            yield Album(kept, isinstance(extractor, NetworkExtractor))


def real_albums(
    split: Split, extractors: Sequence[Extractor], side: int, photos: int
) -> Iterator[Album]:
    window = centre(split.shape, (side, side))
    references, others = (
        [read_window(shot, window) for shot in shots]
        for shots in (split.fingerprint, split.training[:photos])
    )
    return albums_of(references, others, extractors)


def simulated_albums(
    seed: Sequence[int],
    scenes: Sequence[np.ndarray],
    extractors: Sequence[Extractor],
    side: int,
    photos: int,
    phone_share: float,
) -> Iterator[Album]:
    rng = np.random.default_rng(seed)
    drawn = (
        random_phone(rng) if rng.random() < phone_share else random_pipeline(rng, simple_share=0.1)
    )
    pipeline = replace(drawn, scale=1.0, shift=(0, 0))
    deviation = np.exp(rng.uniform(np.log(0.25), np.log(0.7))) / pipeline.snr
    device = simulated_device(
        "",
        [*seed, 1],
        (side, side),
        3,
        photos,
        pipeline=pipeline,
        deviation=deviation,
        scenes=scenes,
    )
    references, others = (
        [np.asarray(p) for p in group.values()] for group in (device.flat, device.natural)
    )
    return albums_of(references, others, extractors)


class _Fading(NamedTuple):
    """How much of the pattern remains: `overall`, and less in content of one random kind.

    Real cameras lose it in ways that no predictor foresees, such as a sky that was clipped
    before its tones were mapped. The network must not call that a forgery.
    """

    overall: float
    depth: float = 0.0
    direction: Sequence[float] | np.ndarray = (1, 0, 0, 0)
    threshold: float = 0.0

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "_Fading":
        depth = rng.uniform(0.3, 0.9) * (rng.random() < UNEVEN_SHARE)
        return cls(
            min(1, rng.uniform(0.6, 1.6)), depth, rng.standard_normal(4), rng.uniform(0.2, 1.6)
        )

    def kept(self, blocks: np.ndarray) -> np.ndarray:
        red, green, blue = blocks[Plane.RED : Plane.BLUE + 1]
        traits = [
            green / 50,
            (red - green) / 20,
            (blue - green) / 20,
            np.log(blocks[Plane.DETAIL] + 0.1) / 2,
        ]
        kind = cv2.blur(np.tensordot(self.direction, traits, 1), (3, 3))
        kind = (kind - kind.mean()) / (kind.std() + 1e-6)
        return self.overall * (1 - self.depth * special.expit(4 * (kind - self.threshold)))


ABSENT = _Fading(0)


class Forgeries(Dataset):
    """Seeded samples of (blocks, learned, altered share of each block), `side` blocks wide."""

    def __init__(self, albums: Sequence[Album], side: int, count: int, seed: int) -> None:
        self.side, self.count, self.seed = side, count, seed
        self.photos = [(album, number) for album in albums for number in range(len(album.photos))]
        self.donors = {
            kind: [p for a in albums if a.learned == kind for p in a.photos]
            for kind in (False, True)
        }

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.float32, np.ndarray]:
        rng = np.random.default_rng([self.seed, index])
        album, number = self.photos[rng.integers(len(self.photos))]
        photo = album.photos[number]
        window, fading = self._window(photo, rng), _Fading.draw(rng)
        blocks = self._cut(photo, window, fading, rng)
        edit = rng.choice(list(EDITS), p=list(EDITS.values()))
        if edit == "control":
            sibling = album.photos[number - rng.integers(1, len(album.photos))]
            patch = self._cut(sibling, window, _Fading.draw(rng), rng)
        elif edit == "splice":
            donors = self.donors[album.learned]
            donor = donors[rng.integers(len(donors))]
            patch = self._cut(donor, self._window(donor, rng), ABSENT, rng)
        elif edit == "copy_move":
            moved = self._cut(photo, self._window(photo, rng), ABSENT, rng)
            patch = np.roll(moved, rng.integers(8, self.side, size=2), (1, 2))
        else:
            patch = self._cut(photo, window, ABSENT, rng)
        mask = _random_mask(self.side, rng) * (edit != "none")
        patch[Plane.FINGERPRINT_POWER] = blocks[Plane.FINGERPRINT_POWER]
        if feathered := rng.random() < FEATHERED_SHARE:
            mask = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.5, 2)).clip(0, 1)
        step = (blocks - patch)[Plane.GREEN]
        blocks = blocks * (1 - mask) + patch * mask
        if not feathered and rng.random() < HARD_SEAM_SHARE:
            _cut_hard_seam(
                blocks, 4 * mask * (1 - mask) * step**2 * rng.exponential(0.01, step.shape)
            )
        if rng.random() < BLIND_SHARE:
            seen = _random_mask(self.side, rng) == 0
            blocks[Plane.AGREEMENT] *= seen
            blocks[Plane.FINGERPRINT_POWER] *= seen
        altered = mask[None] * (edit != "control")

        turn, order = int(rng.integers(4)), rng.choice([-1, 1])
        blocks, altered = (
            np.rot90(planes[..., ::order], turn, (1, 2)).copy() for planes in (blocks, altered)
        )
        return blocks, np.float32(album.learned), altered

    def _window(self, photo: Summarised, rng: np.random.Generator) -> tuple[slice, slice]:
        return random_window(photo.blocks.shape[1:], (self.side, self.side), rng)

    @staticmethod
    def _cut(
        photo: Summarised, window: tuple[slice, slice], fading: _Fading, rng: np.random.Generator
    ) -> np.ndarray:
        """A copy in which part of the pattern remains, and fresh noise makes up the rest."""
        blocks = photo.blocks[:, *window].copy()
        kept = fading.kept(blocks)
        mix = rng.standard_normal(len(photo.wrong))
        noise = np.tensordot(mix / np.linalg.norm(mix), photo.wrong[:, *window], 1)
        blocks[Plane.AGREEMENT] = kept * blocks[Plane.AGREEMENT] + np.sqrt(1 - kept**2) * noise
        return blocks


def _cut_hard_seam(blocks: np.ndarray, energy: np.ndarray) -> None:
    """A sharp edge adds fine detail to the blocks it crosses, and hides their pattern."""
    blocks[Plane.DETAIL] += energy
    blocks[Plane.RESIDUAL_POWER] /= (1 + energy / (blocks[Plane.DETAIL] + 1)) ** 0.5


def _random_mask(side: int, rng: np.random.Generator) -> np.ndarray:
    """An ellipse, a rectangle, a polygon or a lobed blob, 80 to 480 pixels across."""
    corners = rng.choice([64, 64, 64, 4, 7])
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    radius = np.ones(corners)
    if corners != 4 and rng.random() < 0.55:
        for lobes in range(2, 6):
            radius += rng.normal(0, 0.35 / lobes) * np.cos(
                lobes * angles + rng.uniform(0, 2 * np.pi)
            )
    size = np.exp(rng.uniform(np.log(6), np.log(25)) + rng.normal(0, 0.22, 2))
    outline = radius * (size[0] * np.cos(angles) + 1j * size[1] * np.sin(angles))
    if rng.random() < 0.6:
        outline = outline * np.exp(2j * np.pi * rng.random())
    points = np.column_stack([outline.real, outline.imag]) + rng.uniform(0, side, 2)
    canvas = np.zeros((side * FINE, side * FINE), np.float32)
    cv2.fillPoly(canvas, [np.rint(points * FINE).astype(np.int32)], (1,))
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
