"""What a phone's firmware does to every photo: it adds grain, and it merges frames."""

import cv2
import numpy as np

Vector = tuple[int, int]

DRIFT_KNOTS = (3, 4)  # Points of the frame that move independently.


def fixed_pattern(shape: tuple[int, int], deviation: float, rng: np.random.Generator) -> np.ndarray:
    """Make fine grain that does not repeat, for the `firmware` of a simulated device.

    Args:
        shape: The sensor's (height, width).
        deviation: The grain's standard deviation, in grey levels.
        rng: The source of the grain.

    Returns:
        (H, W) float32 grey levels.

    Examples:
        >>> fixed_pattern((96, 128), 1.0, np.random.default_rng(0)).shape
        (96, 128)
    """
    return np.float32(deviation) * rng.standard_normal(shape, np.float32)


def repeating_pattern(
    shape: tuple[int, int],
    lattice: tuple[Vector, Vector],
    deviation: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Make fine grain that repeats, for the `firmware` of a simulated device.

    Args:
        shape: The sensor's (height, width).
        lattice: Two (row, column) steps. The grain is the same after either of them.
        deviation: The grain's standard deviation, in grey levels.
        rng: The source of the grain.

    Returns:
        (H, W) float32 grey levels.

    Raises:
        ValueError: The two steps are parallel.

    Examples:
        >>> grain = repeating_pattern((96, 128), ((20, 0), (0, 30)), 1.0, np.random.default_rng(0))
        >>> np.array_equal(grain[:20], grain[20:40])
        True
    """
    (down, across), (other_down, other_across) = lattice
    area = abs(down * other_across - across * other_down)
    if not area:
        raise ValueError(f"the vectors of the lattice {lattice} must not be parallel")
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    # These are a pixel's coordinates along the two vectors, in steps of one over the cell's area.
    first = (rows * other_across - columns * other_down) % area
    second = (columns * down - rows * across) % area
    places, place_of = np.unique(first * area + second, return_inverse=True)
    return fixed_pattern((1, len(places)), deviation, rng)[0, place_of.reshape(shape)]


def drifted(image: np.ndarray, most: float, rng: np.random.Generator) -> np.ndarray:
    """`image` under a smooth random warp that moves no pixel further than `most`."""
    height, width = image.shape[:2]
    knots = rng.standard_normal((*DRIFT_KNOTS, 2), np.float32)
    moves = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    moves *= most / np.linalg.norm(moves, axis=2).max()
    y, x = np.indices((height, width), np.float32)
    x, y = x + moves[..., 0], y + moves[..., 1]
    return cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
