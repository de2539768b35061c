"""Simulated forgeries with exact masks. Photos are RGB uint8."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

KINDS = ("insertion", "copy_move", "removal", "recolouring", "background")
SMALL_KINDS = ("copy_move", "removal", "recolouring")
SMALL_AREAS = (0.005, 0.02)

# Sky pasted on the same sky alters nothing, so an edit must move its pixels this far on average.
LEAST_CHANGE = 4.0
_ATTEMPTS = 20


@dataclass(frozen=True)
class Forgery:
    """An edited photo, and the (H, W) bool mask of the edit."""

    pixels: np.ndarray
    mask: np.ndarray


def forge(
    photo: np.ndarray,
    kind: str,
    rng: np.random.Generator,
    *,
    donor: np.ndarray,
    areas: tuple[float, float] = (0.02, 0.15),
) -> Forgery | None:
    """Edit `photo`, or return None if no attempt made a visible change.

    Args:
        photo: The original, which is left alone.
        kind: One of `KINDS`, or "logo" for the paper's training edit.
        rng: Source of every choice.
        donor: Another photo, which supplies inserted objects and backgrounds.
        areas: Range of the edited share of the photo. A background keeps a central subject instead.
    """
    for _ in range(_ATTEMPTS):
        area = 0.3 if kind == "background" else np.exp(rng.uniform(*np.log(areas)))
        window, outline = _place(photo.shape[:2], area, rng, centred=kind == "background")
        mask = np.zeros(photo.shape[:2], bool)
        mask[window] = outline
        if kind == "background":
            window, mask = (slice(None), slice(None)), ~mask
            outline = mask
        if not outline.any():
            continue
        patch = _content(kind, photo, window, outline, donor, rng)
        if cv2.absdiff(patch, photo[window])[outline].mean() >= LEAST_CHANGE:
            pixels = photo.copy()
            np.copyto(pixels[window], patch, where=outline[..., None])
            return Forgery(pixels, mask)
    return None


def random_window(
    shape: tuple[int, ...], size: tuple[int, ...], rng: np.random.Generator
) -> tuple[slice, slice]:
    """Return a window of `size`, or as much of it as fits, somewhere inside `shape`."""
    height, width = np.clip(size, 1, shape)
    top, left = rng.integers(shape[0] - height + 1), rng.integers(shape[1] - width + 1)
    return slice(top, top + height), slice(left, left + width)


def random_letters(count: int, rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_letters), count))


def _place(
    shape: tuple[int, ...], area: float, rng: np.random.Generator, *, centred: bool
) -> tuple[tuple[slice, slice], np.ndarray]:
    """Return a window and, within it, a rectangle or an ellipse that covers `area` of the photo."""
    rounded = centred or rng.random() < 0.6
    pixels = area * shape[0] * shape[1] * (4 / np.pi if rounded else 1)
    stretch = np.exp(rng.uniform(-0.5, 0.5))
    size = np.rint(np.sqrt(pixels) * np.array([stretch, 1 / stretch])).astype(int)
    height, width = np.clip(size, 1, shape)
    window = random_window(shape, (height, width), rng)
    if centred:
        top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
        window = slice(top, top + height), slice(left, left + width)
    radius = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
    return window, radius <= (1 if rounded else 2)


def _content(
    kind: str,
    photo: np.ndarray,
    window: tuple[slice, slice],
    outline: np.ndarray,
    donor: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return what the window will hold inside its outline."""
    match kind:
        case "copy_move":
            return photo[random_window(photo.shape[:2], outline.shape, rng)]
        case "insertion" | "background":
            source = donor[random_window(donor.shape[:2], outline.shape, rng)]
            return cv2.resize(source, outline.shape[::-1])
        case "removal":
            hole = np.zeros(photo.shape[:2], np.uint8)
            hole[window] = outline
            return cv2.inpaint(photo, hole, 3, cv2.INPAINT_TELEA)[window]
        case "recolouring":
            return _turn_hue(photo[window], rng)
        case "logo":
            return _logo(outline.shape, rng)
    raise ValueError(f"Unknown kind of forgery: {kind!r}.")


def _turn_hue(patch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turn the hue by 60 to 300 degrees at constant luma: the hard case for a grey hash."""
    ycc = cv2.cvtColor(patch.astype(np.float32) / 255, cv2.COLOR_RGB2YCrCb)
    angle = np.radians(rng.uniform(60, 300))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    ycc[..., 1:] = (ycc[..., 1:] - 0.5) @ turn + 0.5
    return np.rint(255 * cv2.cvtColor(ycc, cv2.COLOR_YCrCb2RGB).clip(0, 1)).astype(np.uint8)


def _logo(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    ground, ink = rng.integers(256, size=(2, 3))
    badge = np.full((64, 64, 3), ground, np.uint8)
    cv2.putText(
        badge, random_letters(2, rng), (8, 44), cv2.FONT_HERSHEY_SIMPLEX, 1.1, ink.tolist(), 3
    )
    return cv2.resize(badge, shape[::-1])
