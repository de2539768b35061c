"""The eight ways a picture can lie, numbered as in EXIF."""

import numpy as np

# Orientation -> (transpose, row step, column step), applied in that order.
ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
TRANSPOSING = (5, 6, 7, 8)
_MARKED = np.arange(4).reshape(2, 2)


def orient(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Return a view of `pixels` with an orientation applied. Only 2 to 8 change anything."""
    transpose, row_step, column_step = ORIENTATIONS.get(orientation, ORIENTATIONS[1])
    return (pixels.swapaxes(0, 1) if transpose else pixels)[::row_step, ::column_step]


def oriented(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Return `orient` as a contiguous array. OpenCV copies pixels several times faster."""
    transpose, row_step, column_step = ORIENTATIONS.get(orientation, ORIENTATIONS[1])
    if not (transpose or column_step < 0):
        return np.ascontiguousarray(pixels[::row_step])
    import cv2  # Slow to load, and most photos need no turn.

    flip_code = {(-1, 1): 0, (1, -1): 1, (-1, -1): -1}.get((row_step, column_step))
    if not transpose:
        return cv2.flip(pixels, flip_code or 0)
    transposed = cv2.transpose(pixels)
    return transposed if flip_code is None else cv2.flip(transposed, flip_code, transposed)


def inverse(orientation: int) -> int:
    """Return the orientation that undoes this one."""
    return {6: 8, 8: 6}.get(orientation, orientation)


def composed(first: int, then: int) -> int:
    """Return the one orientation that does the work of two."""
    both = orient(orient(_MARKED, first), then)
    return next(one for one in ORIENTATIONS if np.array_equal(orient(_MARKED, one), both))
