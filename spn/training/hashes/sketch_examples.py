"""Simulated originals, forgeries and copies on which the sketch's network is trained."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from hashing.sketch import coding
from hashing.sketch.alignment import FINE, refine
from hashing.sketch.evidence import Copy, LayerEvidence
from hashing.sketch.hasher import weigh_layers
from hashing.sketch.layers import Layer, layers_of_original
from hashing.sketch.placement import Placement
from hashing.sketch.surface import measure
from spn.datasets.edits.documents import document, with_plate
from spn.datasets.edits.forgeries import KINDS, Forgery, forge
from spn.datasets.edits.operations import random_copy, recompress, retone, saturate, scale
from spn.datasets.edits.originals import random_crop, random_original, random_photo
from spn.datasets.edits.reframings import REFRAMINGS, Reframing

PATCH = 18  # The side of a training patch, in cells.
_KIND_SHARES = (0.24, 0.27, 0.27, 0.2, 0.02)
_REFRAMED_SHARE = 0.25


class SignedPhoto(NamedTuple):
    """An original, the layers that were signed, and a forgery if one could be made."""

    original: np.ndarray
    layers: list[Layer]
    forgery: Forgery | None


class Patch(NamedTuple):
    """Planes of evidence, and each cell's label: 1 is edited, 0 untouched and -1 in between."""

    planes: np.ndarray
    labels: np.ndarray


def random_signed_photo(photos: Sequence[np.ndarray], rng: np.random.Generator) -> SignedPhoto:
    """Return a page, a photo large enough for a layer of detail, or a small photo."""
    draw, figures = rng.random(), int(rng.choice([1, 1, 2, 4]))
    forgery: Forgery | None
    if draw < 0.24:
        size, seed = int(rng.integers(12, 19 if rng.random() < 0.7 else 36)), rng.integers(2**32)
        original, forgery = document(np.random.default_rng(seed), (420, 560), size, figures)
        if rng.random() < 0.15:  # Other words on the same lines, down to some row.
            wording = np.random.default_rng([int(seed), 1])
            other = document(np.random.default_rng(seed), (420, 560), size, wording=wording)[0]
            row = rng.integers(60, 800)
            other[row:] = original[row:]
            forgery = Forgery(other, other[..., 0] != original[..., 0])
    else:
        original = random_original(photos, rng)
        if draw < 0.36:
            original = random_crop(random_photo(photos, rng), rng, (420, 560))
            original = retone(original, gain=rng.uniform(1, 1.6))
        if rng.random() < (0.6 if draw < 0.36 else 0.08):
            original, forgery = with_plate(original, rng, int(rng.integers(12, 36)), figures)
        else:
            areas = (0.0005, 0.004) if rng.random() < 0.7 else (0.004, 0.3)
            kind, donor = rng.choice(KINDS, p=_KIND_SHARES), random_photo(photos, rng)
            forgery = forge(original, kind, rng, donor=donor, areas=areas)
    if rng.random() < 0.1:
        return SignedPhoto(original, layers_of_original(original)[-1:], forgery)
    # A small byte budget gives a small page cells as coarse as those of a whole page.
    budget = int(rng.integers(2500, 5000))
    return SignedPhoto(original, coding.decode(coding.encode(original, budget)), forgery)


def harmless_copy(photo: np.ndarray, rng: np.random.Generator) -> Reframing:
    """Return a copy with the same content, perhaps reframed, and where the photo lies in it."""
    matrix = np.eye(3)
    if rng.random() < _REFRAMED_SHARE:
        photo, matrix = list(REFRAMINGS.values())[rng.integers(len(REFRAMINGS) - 1)](photo, rng)
    draw = rng.random()
    if draw < 0.03:  # OpenCV's default shrinking skips pixels, which aliases.
        zoom = rng.uniform(max(0.3, 128 / min(photo.shape[:2])), 1)
        photo = cv2.resize(photo, None, fx=zoom, fy=zoom)
    elif draw < 0.04:
        photo = scale(photo, rng.uniform(0.6, 1.4), Image.Resampling.NEAREST)
    elif draw < 0.06:
        photo = np.asarray(Image.fromarray(photo).quantize(256, 2).convert("RGB"))
    elif draw < 0.11:
        photo = recompress(photo, int(rng.integers(35, 65)), "WEBP")
    elif draw < 0.15:
        photo = retone(photo, np.exp(rng.uniform(-0.4, 0.4)), rng.uniform(0.8, 1.25))
        photo = recompress(saturate(photo, rng.choice([0, 0.6, 1, 1.4])), 80)
    elif draw < 0.45:
        photo = scale(photo, rng.uniform(0.65, 1), Image.Resampling.LANCZOS)
        photo = recompress(photo, int(rng.integers(65, 95)))
    elif draw < 0.98:
        photo = random_copy(photo, rng)
    return Reframing(photo, matrix)


def patches(signed: SignedPhoto, rng: np.random.Generator) -> Iterator[Patch]:
    """Yield training patches from one copy: the edit, and untouched places that look edited."""
    version = signed.forgery.pixels if signed.forgery else signed.original
    pixels, matrix = harmless_copy(version, rng)
    copy = Copy(pixels)
    placement = refine(signed.layers[0].luma, copy.grey, Placement(matrix), FINE).placement
    change = cv2.subtract(version, signed.original, dtype=cv2.CV_32F)
    for layer, evidence in zip(
        signed.layers, weigh_layers(signed.layers, copy, placement), strict=False
    ):
        if min(layer.luma.shape) >= PATCH:
            labels = _labels(change, layer, evidence)
            for centre in _centres(evidence, labels, rng):
                top, left = np.clip(centre - PATCH // 2, 0, np.subtract(labels.shape, PATCH))
                window = np.s_[..., top : top + PATCH, left : left + PATCH]
                yield Patch(evidence.planes[window].astype(np.float16), labels[window].copy())


def _labels(change: np.ndarray, layer: Layer, evidence: LayerEvidence) -> np.ndarray:
    """Label each cell. It counts as edited only if it moved beyond its tolerance."""
    moved = measure(change, layer.luma.shape)
    luma = np.abs(cv2.cvtColor(moved, cv2.COLOR_RGB2GRAY))
    coloured = layer.chroma is not None and not evidence.greyed
    size = np.maximum(luma, 0.5 * np.ptp(moved, axis=2) * coloured)
    near = cv2.dilate((np.abs(moved).max(axis=2) > 1).astype(np.uint8), np.ones((3, 3))) > 0
    labels = np.where(size > layer.tolerance + 2, 1, np.where(near, -1, 0))
    return np.where(evidence.visible, labels, -1).astype(np.int8)


def _centres(
    evidence: LayerEvidence, labels: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Patch centres: the worst untouched cells, a random untouched one, and an edited one."""
    luma, weighted, colour = (
        cv2.blur(np.abs(evidence.planes[index]), (2, 2)) * (labels == 0) for index in (1, 2, 6)
    )
    scores = [luma, weighted + colour, rng.random(labels.shape) * (labels == 0)]
    scores += [rng.random(labels.shape) * (labels == 1)] * bool((labels == 1).any())
    peaks = (np.unravel_index(score.argmax(), score.shape) for score in scores)
    return [np.array(peak) + rng.integers(-3, 4, 2) for peak in peaks]
