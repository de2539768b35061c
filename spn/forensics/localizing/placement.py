"""Aligning the fingerprint with a photo, so that a shifted pattern is not taken for missing."""

import cv2
import numpy as np
from scipy import ndimage

from spn.forensics.cameras.camera import Camera
from spn.forensics.identifying.photo_probe import PhotoProbe
from spn.forensics.policy import POLICY
from spn.prnu.correlation import BLOCK, block_score
from spn.search.geometry import Box, translation, warp
from spn.search.local import SHIFTS, LocalSearch, Warp, has_room


def placed_fingerprint(probe: PhotoProbe, camera: Camera) -> np.ndarray:
    """The fingerprint, warped onto the pixel grid of a photo that has been matched to it."""
    look, residual = probe.inquiry.best[camera], probe.residual(camera)
    fingerprint = camera.fingerprint
    if any(objection.code == "reference_copy" for objection in look.objections):
        # The fingerprint holds this photo's own noise, with which even an edit would agree.
        fingerprint = probe.claim(camera, look.alignment, 0, residual).fingerprint
    fingerprint = look.alignment.transform.onto_probe(fingerprint, probe.shape)
    if not has_room(probe.shape):
        return fingerprint
    # The fingerprint is warped, not the photo, so that the maps keep the photo's grid.
    return without_tears(LocalSearch(fingerprint, residual).for_mapping()).apply(fingerprint)


def without_tears(found: Warp) -> Warp:
    """Remove abrupt jumps from a warp, so that a piece moved by an editor is not realigned.

    A camera bends its picture smoothly. So a tile keeps its own shift only if a chain of small
    steps connects it to the bulk of the photo. Any other takes the shift of the nearest such tile.
    """
    rows, columns = found.weights.shape[:2]
    shifts = np.array(np.divmod(found.weights.reshape(rows, columns, -1).argmax(axis=2), SHIFTS))
    # Tiles lie at the even places of this grid, and the links between them at the odd ones.
    joined = np.zeros((2 * rows - 1, 2 * columns - 1), bool)
    joined[::2, ::2] = True
    joined[1::2, ::2] = np.abs(np.diff(shifts, axis=1)).max(axis=0) <= POLICY.largest_step
    joined[::2, 1::2] = np.abs(np.diff(shifts, axis=2)).max(axis=0) <= POLICY.largest_step
    parts = ndimage.label(joined)[0][::2, ::2]
    is_torn = parts != np.bincount(parts.ravel()).argmax()
    nearest = ndimage.distance_transform_edt(is_torn, return_distances=False, return_indices=True)
    return Warp(found.weights[tuple(nearest)])


def nearby_score(residual: np.ndarray, placed: np.ndarray, box: Box, blocks: np.ndarray) -> float:
    """The best score of the `blocks` in `box` when the fingerprint is shifted by a few pixels.

    Local alignment cannot follow a warp that bends within one tile. A high score here shows that
    the pattern is out of place, and not missing.
    """
    reach = POLICY.largest_step
    rows, columns = (slice(BLOCK * part.start, BLOCK * part.stop) for part in box)
    part = residual[rows, columns] * blocks.repeat(BLOCK, 0).repeat(BLOCK, 1)
    corner = translation(columns.start - reach, rows.start - reach)
    around = warp(placed, corner, tuple(side + 2 * reach for side in part.shape), cv2.INTER_NEAREST)
    return max(
        block_score(part, around[down:, across:][: len(part), : part.shape[1]])
        for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1)
        if (down, across) != (reach, reach)
    )
