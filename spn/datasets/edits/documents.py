"""Simulated writing with a few changed figures: pages, and signs or plates in photos."""

import string
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spn.datasets.edits.forgeries import Forgery

PAGE_SHAPE = 1754, 1240  # A4 at 150 dots an inch.
_WORDS = 60
_LETTERS = list(string.ascii_lowercase)


def document(
    rng: np.random.Generator,
    shape: tuple[int, int] = PAGE_SHAPE,
    size: int = 22,
    figures: int = 1,
    *,
    wording: np.random.Generator | None = None,
) -> tuple[np.ndarray, Forgery]:
    """Return an RGB page of `size`-pixel text, and a forgery with `figures` digits changed.

    If `wording` is given, it chooses the words, and `rng` chooses only the layout.
    """
    own = np.random.default_rng(rng.integers(2**32))
    wording = wording or own
    paper, ink = (255, 0) if rng.random() < 0.6 else (rng.integers(215, 256), rng.integers(70))
    paper, ink = (ink, paper) if rng.random() < 0.1 else (paper, ink)
    margin, pitch = int(min(shape) * rng.uniform(0.03, 0.1)), int(size * rng.uniform(1.2, 1.8))
    tops = range(margin, shape[0] - margin - size, pitch)
    words = [
        _lettering("".join(wording.choice(_LETTERS, wording.integers(2, 9))), size)
        for _ in range(_WORDS)
    ]
    coverage = np.zeros(shape, np.uint8)
    amount_line, filled = rng.choice(tops), rng.choice([1, 1, 0.6, 0.25])
    for top in tops:
        left, end = margin, (shape[1] - margin) * (1 if rng.random() < filled else rng.random())
        if top == amount_line or rng.random() > 2 * filled:
            continue
        while left + (word := words[wording.integers(_WORDS)]).shape[1] < end:
            _write(coverage, word, top, left)
            left += word.shape[1] + size // 3
        if filled < 1 and rng.random() < 0.2:
            coverage[top - 2, margin:-margin] = 255  # A rule, as in a table.

    amounts = [_lettering(text, size) for text in _amounts(rng, figures)]
    left = int(rng.integers(margin, max(shape[1] - margin - amounts[0].shape[1], margin + 1)))
    pages = []
    for amount in amounts:
        written = _write(coverage.copy(), amount, amount_line, left)
        grey = cv2.convertScaleAbs(written, alpha=float(ink - paper) / 255, beta=float(paper))
        pages.append(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))
    return _pair(*pages)


def with_plate(
    photo: np.ndarray, rng: np.random.Generator, size: int, figures: int = 1
) -> tuple[np.ndarray, Forgery]:
    """Return the photo with a plate of `size`-pixel figures, and the same with some changed."""
    ground, ink = rng.integers(170, 256, 3), rng.integers(70, size=3)
    ground, ink = (ink, ground) if rng.random() < 0.25 else (ground, ink)
    place = rng.random(2)
    pictures: list[np.ndarray] = []
    for text in _amounts(rng, figures):
        coverage = np.pad(_lettering(text, size, size // 24), size // 6)
        coverage = coverage[: photo.shape[0], : photo.shape[1], None] / 255
        if not pictures:
            top, left = (place * np.subtract(photo.shape[:2], coverage.shape[:2])).astype(int)
        pictures.append(photo.copy())
        window = pictures[-1][top : top + len(coverage), left : left + coverage.shape[1]]
        window[:] = (ground + coverage * (ink - ground))[: len(window), : window.shape[1]]
    return _pair(*pictures)


def _amounts(rng: np.random.Generator, figures: int) -> list[str]:
    """Return an amount of six digits, and one that differs from it in `figures` of them."""
    digits = rng.integers(10, size=6)
    changed = digits.copy()
    changed[rng.permutation(6)[:figures]] += rng.integers(1, 10, figures)
    return ["{},{}{}{}.{}{}".format(*(each % 10)) for each in (digits, changed)]


@lru_cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _lettering(text: str, size: int, stroke: int = 0) -> np.ndarray:
    """Return the ink's coverage, from 0 to 255."""
    image = Image.new("L", (int(_font(size).getlength(text)) + 2 * stroke + 1, size * 5 // 4))
    ImageDraw.Draw(image).text((stroke, 0), text, 255, _font(size), stroke_width=stroke)
    return np.asarray(image)


def _write(coverage: np.ndarray, word: np.ndarray, top: int, left: int) -> np.ndarray:
    window = coverage[top : top + len(word), left : left + word.shape[1]]
    np.maximum(window, word[: len(window), : window.shape[1]], out=window)
    return coverage


def _pair(original: np.ndarray, forged: np.ndarray) -> tuple[np.ndarray, Forgery]:
    return original, Forgery(forged, cv2.absdiff(original, forged)[..., 1] > 0)
