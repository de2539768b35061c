"""Measuring cells. Signing and verifying share this, so both see a picture alike."""

import cv2
import numpy as np

from hashing.sketch.placement import Shape, from_indices

# A cell is a Gaussian mean of this width, in cells. Stored signatures depend on it.
WIDTH = 0.42
# If cells are wider than the first number of pixels, the picture is shrunk until they have the
# second, which bounds the cost of the blur.
_WIDEST, _SHRUNK = 7.0, 4.0


class Surface:
    """A picture of up to four channels, blurred once so that cells can be read off anywhere."""

    def __init__(self, pixels: np.ndarray, cell: np.ndarray) -> None:
        """`cell` holds the width and height of a cell in pixels."""
        size = np.array(pixels.shape[1::-1])
        reduced = np.where(cell > _WIDEST, np.ceil(size * _SHRUNK / cell), size).astype(int)
        pixels = cv2.resize(pixels, reduced.tolist(), interpolation=cv2.INTER_AREA)
        # A pixel is itself an average, with a variance of 1/12.
        across, down = np.sqrt(np.maximum((WIDTH * cell * reduced / size) ** 2 - 1 / 12, 0.01))
        kernel = (2 * np.ceil(3 * np.array([across, down])) + 1).astype(int).tolist()
        self._values = cv2.GaussianBlur(
            pixels.astype(np.float32), kernel, across, sigmaY=down, borderType=cv2.BORDER_REFLECT
        )
        self._to_indices = np.linalg.inv(from_indices(self._values.shape))

    def cells(
        self, matrix: np.ndarray, grid: Shape, shift: tuple[float, float] = (0, 0)
    ) -> np.ndarray:
        """Return the cells of a grid that `matrix` lays on the picture, moved by `shift` cells."""
        warp = (self._to_indices @ matrix @ from_indices(grid))[:2]
        warp[:, 2] += warp[:, :2] @ shift
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            self._values, warp, grid[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT
        )

    def slopes(self, matrix: np.ndarray, grid: Shape) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's change for a move of one cell across, and for one down."""
        across, down = (
            2 * (self.cells(matrix, grid, (x, y)) - self.cells(matrix, grid, (-x, -y)))
            for x, y in ((0.25, 0), (0, 0.25))
        )
        return across, down


def measure(pixels: np.ndarray, grid: Shape) -> np.ndarray:
    """Return the cells of a grid over a whole picture."""
    return Surface(pixels, np.divide(pixels.shape[1::-1], grid[1::-1])).cells(np.eye(3), grid)


def blurred(cells: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cells, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def halved(cells: np.ndarray) -> np.ndarray:
    """Return the means of 2 x 2 cells, which is how finely colour is kept."""
    return cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def shrunk(grey: np.ndarray, side: float) -> np.ndarray:
    """Return the picture with no side longer than `side`."""
    zoom = min(1, side / max(grey.shape))
    size = [max(1, round(zoom * n)) for n in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def to_grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
