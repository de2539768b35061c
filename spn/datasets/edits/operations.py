"""Operations that change a photo's pixels but not its content. All work on RGB uint8."""

import io
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

Operation = Callable[[np.ndarray], np.ndarray]

# MATLAB's fspecial('motion', 3, 45), before normalising.
_EDGE, _CORNER = 1 - np.sqrt(2 - np.sqrt(2)), 2 - np.sqrt(2)
_MOTION = np.array([[0, _EDGE, _CORNER], [_EDGE, 1, _EDGE], [_CORNER, _EDGE, 0]])


def _to_uint8(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def _filter(photo: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return cv2.filter2D(photo, -1, kernel / kernel.sum(), borderType=cv2.BORDER_REPLICATE)


def scale(
    photo: np.ndarray, factor: float, method: Image.Resampling = Image.Resampling.BICUBIC
) -> np.ndarray:
    height, width = (max(1, round(side * factor)) for side in photo.shape[:2])
    return np.asarray(Image.fromarray(photo).resize((width, height), method))


def recompress(photo: np.ndarray, quality: int, codec: str = "JPEG") -> np.ndarray:
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, codec, quality=quality)
    return np.asarray(Image.open(buffer))


def sharpen(photo: np.ndarray, shape: float = 0.49) -> np.ndarray:
    """MATLAB's `fspecial('unsharp', shape)`: the harsher reading of the paper's sharpening."""
    side = [-shape, shape - 1, -shape]
    return _filter(photo, np.array([side, [shape - 1, shape + 5, shape - 1], side]))


def unsharp_mask(photo: np.ndarray, amount: float = 0.49) -> np.ndarray:
    """MATLAB's `imsharpen`, on lightness alone: the milder reading of the paper's sharpening."""
    lab = cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    smooth = cv2.GaussianBlur(lab[..., 0], (5, 5), 1, borderType=cv2.BORDER_REPLICATE)
    lab[..., 0] += amount * (lab[..., 0] - smooth)
    return _to_uint8(255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB))


def gaussian_blur(photo: np.ndarray, size: int = 3, sigma: float = 10) -> np.ndarray:
    return cv2.GaussianBlur(photo, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)


def motion_blur(photo: np.ndarray) -> np.ndarray:
    """Three pixels of motion at 45 degrees."""
    return _filter(photo, _MOTION)


def salt_and_pepper(photo: np.ndarray, density: float = 0.005) -> np.ndarray:
    """Set samples to black or white. The photo seeds the draw, so that runs repeat."""
    rng = np.random.default_rng(int(photo.sum()))
    noisy = photo.flatten()
    hit = rng.integers(photo.size, size=rng.binomial(photo.size, density))
    noisy[hit] = 255 * rng.integers(2, size=hit.size)
    return noisy.reshape(photo.shape)


def retone(photo: np.ndarray, gamma: float = 1, gain: float = 1, offset: float = 0) -> np.ndarray:
    """Apply one tone curve to all three channels; `gain` pivots on mid-grey."""
    curve = 255 * np.linspace(0, 1, 256) ** gamma
    return cv2.LUT(photo, _to_uint8(128 + gain * (curve - 128) + offset))


def saturate(photo: np.ndarray, factor: float) -> np.ndarray:
    grey = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(photo, factor, grey, 1 - factor, 0)


def paper_operations(*, mild_sharpening: bool = False) -> dict[str, Operation]:
    """The six content-preserving operations of Du, Chen and Ke (2018), section 3.1.2."""
    return {
        "scale": partial(scale, factor=1.5),
        "jpeg": partial(recompress, quality=50),
        "sharpen": unsharp_mask if mild_sharpening else sharpen,
        "gaussian_blur": gaussian_blur,
        "motion_blur": motion_blur,
        "salt_and_pepper": salt_and_pepper,
    }


def random_copy(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass a photo through one of the paper's operations, or a chain such as publishers use."""
    if rng.random() < 0.45:
        operations = list(paper_operations().values())
        return operations[rng.integers(len(operations))](photo)
    if rng.random() < 0.3:
        photo = retone(photo, gamma=np.exp(rng.uniform(-0.16, 0.16)))
    elif rng.random() < 0.2:
        photo = retone(photo, gain=rng.uniform(0.9, 1.08), offset=rng.uniform(-8, 8))
    if rng.random() < 0.1:
        photo = saturate(photo, rng.uniform(0.88, 1.12))
    if rng.random() < 0.5:
        smallest = min(1, 128 / min(photo.shape[:2]))
        photo = scale(photo, rng.uniform(smallest, 1.1), Image.Resampling(int(rng.integers(1, 5))))
    if rng.random() < 0.1:
        photo = unsharp_mask(photo, rng.uniform(0.3, 1.5))
    elif rng.random() < 0.08:
        photo = gaussian_blur(photo, 5, rng.uniform(0.5, 1.3))
    elif rng.random() < 0.05:
        photo = _to_uint8(photo + rng.uniform(1, 6) * rng.standard_normal(photo.shape, np.float32))
    if rng.random() < 0.2:
        return recompress(photo, int(rng.integers(60, 91)), "WEBP")
    quality = rng.integers(20, 45) if rng.random() < 0.1 else rng.integers(45, 96)
    return recompress(photo, int(quality)) if rng.random() < 0.8 else photo
