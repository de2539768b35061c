"""The inputs of the compact hash's network: how a copy differs beyond harmless changes."""

from dataclasses import dataclass

import cv2
import numpy as np

from hashing.cells.adjustments import Adjustments
from hashing.cells.grid import STEP, THUMBNAIL_SIDE, Grid
from hashing.pixels import RGB_TO_YCC, to_square

PLANES = 15


@dataclass(frozen=True)
class Thumbnails:
    """Thumbnails of a copy, each (3, THUMBNAIL_SIDE, THUMBNAIL_SIDE) uint8.

    Attributes:
        colour: The copy itself.
        detail: The strength of the finest texture, which compression disturbs most.
        pits, peaks: Depth of black samples and height of white ones against their neighbours.
            Impulse noise and clipped sharpening move a cell's mean in proportion.
    """

    colour: np.ndarray
    detail: np.ndarray
    pits: np.ndarray
    peaks: np.ndarray


@dataclass(frozen=True)
class CellEvidence:
    """How a copy's cells differ from the stored symbols.

    Attributes:
        planes: The network's (PLANES, rows, columns) float32 input. The first three say how far
            each cell misses its stored level, and the others how large a miss is to be expected
            there.
        frame_offset: How far an edge of the frame has clearly moved, as a share of the picture.
        correction, noise: For each cell, the part of its difference that harmless changes explain,
            and the size of what they may leave unexplained.
    """

    planes: np.ndarray
    frame_offset: float
    correction: np.ndarray
    noise: np.ndarray


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return np.moveaxis(to_square(rgb, THUMBNAIL_SIDE), 2, 0)


def thumbnails(rgb: np.ndarray) -> Thumbnails:
    detail = cv2.absdiff(rgb, cv2.blur(rgb, (3, 3)))
    pits, peaks = (thumbnail(detail * clipped) for clipped in (rgb <= 2, rgb >= 253))
    return Thumbnails(thumbnail(rgb), thumbnail(detail), pits, peaks)


def weigh(copy: Thumbnails, grid: Grid, symbols: np.ndarray) -> CellEvidence:
    """Measure how a copy differs from the stored `symbols`, beyond harmless changes."""
    colour = copy.colour.astype(np.float32, order="C")
    clipping = [planes.astype(np.float32, order="C") for planes in (copy.pits, copy.peaks)]
    clipped = grid.average(np.add(*clipping).mean(axis=0))
    detail = grid.average(copy.detail.mean(axis=0, dtype=np.float32))
    colour_edges = grid.average(_colour_edges(colour))
    noise = 0.3 + 0.01 * detail + 0.2 * clipped + 0.05 * colour_edges

    adjustments = Adjustments(colour, clipping, noise, grid, symbols)
    correction = adjustments.harmless_correction()
    residual = adjustments.residual(correction)
    excess = np.maximum(np.abs(residual) - 0.5, 0) * STEP
    surprise = np.log1p(excess / noise)
    brightness = grid.average(colour.mean(axis=0)) / 128 - 1
    # The copy's overall noise, estimated from misses that are too small to be edits.
    roughness = np.sqrt(np.minimum(excess, 0.5).mean() * 10)
    planes = [
        residual,
        surprise,
        excess / STEP,
        np.log1p(detail) - 1.5,
        np.log1p(clipped),
        np.log1p(colour_edges) - 0.5,
        np.log1p(np.abs(adjustments.luma)) - 1.5,
        np.arcsinh(correction),
        *(np.arcsinh(grid.measure(planes)) for planes in clipping),
        np.log1p(grid.average(np.abs(cv2.Laplacian(colour[1], cv2.CV_32F)))) - 2,
        brightness,
        np.full(grid.shape, roughness),
        np.full(grid.shape, np.log1p(clipped.mean())),
        np.ones(grid.shape),  # Zero padding then tells the network where the frame is.
    ]
    return CellEvidence(
        np.stack(planes).astype(np.float32),
        adjustments.frame_offset(correction),
        correction,
        noise,
    )


def _colour_edges(colour: np.ndarray) -> np.ndarray:
    """The strength of colour edges, where JPEG's coarse chroma bleeds."""
    chroma = np.tensordot(RGB_TO_YCC[1:], colour, 1)
    return np.add(*(np.abs(plane - cv2.blur(plane, (7, 7))) for plane in chroma))
