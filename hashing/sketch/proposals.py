"""Rough guesses at where the signed picture lies in a copy that was cut or surrounded."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from hashing.sketch.layers import grid_for
from hashing.sketch.placement import TURNS, Placement, from_indices, onto
from hashing.sketch.surface import blurred, measure, shrunk

# The range of the copy's side divided by the signed picture's: from a deep crop to a screenshot.
_LEAST_EXTENT, _MOST_EXTENT = 0.35, 4.2
_PROPOSALS = 4
_WIDEST_SEARCH = 400  # The most cells along one side of the copy during the search.
_SIGNED_SIDE, _KEYPOINT_SIDE = 320, 640


def proposals(luma: np.ndarray, grey: np.ndarray) -> Iterator[list[Placement]]:
    """Yield the guesses of each search, cheapest first. `luma` is the finest signed layer."""
    yield _by_correlation(luma, grey, 30, TURNS)
    yield _by_keypoints(luma, grey)
    yield _by_correlation(luma, grey, 64, TURNS[:1])  # Dense text is blank at a coarse scale.


def _by_correlation(
    luma: np.ndarray, grey: np.ndarray, side: int, turns: Sequence[np.ndarray]
) -> list[Placement]:
    """Slide a template of about `side` x `side` cells over the copy, at every scale and turn."""
    template = _texture(measure(luma, grid_for(luma.shape, side**2, 1)))
    templates = [_turned(template, turn) for turn in turns]
    grey = shrunk(grey, 2 * _WIDEST_SEARCH)
    pyramid = [shrunk(grey, max(grey.shape) / 2**level) for level in range(5)]
    peaks = []
    # Between two scales the template's edge moves by under a cell.
    for extent in np.exp(np.arange(np.log(_LEAST_EXTENT), np.log(_MOST_EXTENT), 1.6 / side)):
        zoom = extent * np.sqrt(template.size / grey.size)
        rows, columns = (int(np.clip(round(zoom * n), 2, _WIDEST_SEARCH)) for n in grey.shape)
        source = pyramid[int(np.clip(-np.log2(2 * zoom), 0, len(pyramid) - 1))]
        peaks.append(_peaks(_texture(measure(source, (rows, columns))), templates))
    scores, boxes = np.array(peaks)[..., 0], np.array(peaks)[..., 1:]
    # One true place scores well at several neighbouring scales, and should be proposed once.
    scores[scores < cv2.dilate(scores, np.ones((3, 1)))] = -np.inf
    best = np.unravel_index(np.argsort(-scores, axis=None)[:_PROPOSALS], scores.shape)
    return [Placement(onto(boxes[i, j]) @ turns[j]) for i, j in zip(*best, strict=True)]


def _by_keypoints(luma: np.ndarray, grey: np.ndarray) -> list[Placement]:
    """Match SIFT keypoints, which finds a picture that is tilted by any angle."""
    sift = cv2.SIFT.create(1000, contrastThreshold=0.02)
    grey = shrunk(grey, _KEYPOINT_SIDE)
    points, descriptors = sift.detectAndCompute(grey, None)
    if len(points) < 3:
        return []
    zoom = max(_SIGNED_SIDE / max(luma.shape), 1)
    zoomed = shrunk(cv2.resize(luma, None, None, zoom, zoom, cv2.INTER_CUBIC), _SIGNED_SIDE)
    found = []
    for turn in TURNS[:2]:
        signed = _turned(zoomed, turn).clip(0, 255).astype(np.uint8)
        own_points, own = sift.detectAndCompute(signed, None)
        pairs = cv2.BFMatcher().knnMatch(own, descriptors, 2) if own_points else []
        matches = [best for best, second in pairs if best.distance < 0.85 * second.distance]
        if len(matches) < 3:
            continue
        source = np.array([own_points[match.queryIdx].pt for match in matches])
        target = np.array([points[match.trainIdx].pt for match in matches])
        matrix, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=6)
        if matrix is not None and np.linalg.det(matrix[:, :2]) > 0.01:
            fitted = from_indices(grey.shape) @ np.vstack([matrix, (0, 0, 1)])
            found.append(Placement(fitted @ np.linalg.inv(from_indices(signed.shape)) @ turn))
    return found


def _turned(cells: np.ndarray, turn: np.ndarray) -> np.ndarray:
    cells = cells.T if turn[0, 1] else cells
    across, down = turn[:2, :2].sum(axis=1).astype(int)
    return np.ascontiguousarray(cells[::down, ::across])


def _texture(cells: np.ndarray) -> np.ndarray:
    """Local contrast, normalised so that one hard edge cannot outweigh the rest of the picture."""
    contrast = blurred(cells, 0.6) - blurred(cells, 1.6)
    return contrast / np.sqrt(blurred(contrast**2, 2) + 1)


def _peaks(scene: np.ndarray, templates: list[np.ndarray]) -> list[tuple[float, ...]]:
    """Return the score of each template's best place in the scene, and then its box."""
    peaks: list[tuple[float, ...]] = []
    for template in templates:
        # The smaller picture may hang over the edge of the larger by a fifth of its side.
        sizes = list(zip(template.shape, scene.shape, strict=True))
        down, across = (max(own - n, 0) + min(own, n) // 5 for own, n in sizes)
        padded = cv2.copyMakeBorder(scene, down, down, across, across, cv2.BORDER_CONSTANT)
        sums = cv2.matchTemplate(padded, template, cv2.TM_CCORR)
        tops, lefts = np.arange(len(sums)) - down, np.arange(sums.shape[1]) - across
        heights, widths = (
            np.minimum(starts + own, n) - np.maximum(starts, 0)
            for starts, (own, n) in zip((tops, lefts), sizes, strict=True)
        )
        _, score, _, (x, y) = cv2.minMaxLoc(sums / np.sqrt(np.outer(heights, widths)))
        (height, rows), (width, columns) = sizes
        left, top = lefts[x] / columns, tops[y] / rows
        peaks.append((score, left, top, left + width / columns, top + height / rows))
    return peaks
