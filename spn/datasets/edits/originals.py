"""The originals on which the hashes are trained: a few photos, and random crops of them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from spn.datasets.edits.forgeries import random_letters, random_window
from spn.datasets.edits.operations import recompress, retone, saturate, unsharp_mask
from spn.datasets.simulator.scenes import bundled_scenes, read_scene
from spn.errors import InputError, MissingDataError
from spn.media.files import list_visible_photos

log = logging.getLogger(__name__)

Folders = str | Sequence[str] | None


def read_sources(folders: Folders, per_folder: int) -> dict[str, np.ndarray]:
    """Return RGB photos by name: evenly spaced ones from each folder, or scikit-image's samples."""
    if folders is None:
        return {f"scikit-image/{n}": scene for n, scene in enumerate(bundled_scenes())}
    sources: dict[str, np.ndarray] = {}
    for folder in map(Path, [folders] if isinstance(folders, str) else folders):
        if not folder.is_dir():
            raise MissingDataError(f"{folder} is not a folder of photos; set task.photos=DIR")
        files = list_visible_photos([folder])
        for index in np.unique(np.linspace(0, len(files) - 1, per_folder).round().astype(int)):
            name = files[index].relative_to(folder.parent).as_posix()
            name += f" ({len(sources)})" * (name in sources)
            sources[name] = read_scene(files[index])
    if len(sources) < 2:
        raise InputError("at least two photos are needed, so that one can set the threshold")
    return sources


def training_sources(
    folders: Folders, data_root: str | None, per_folder: int
) -> dict[str, np.ndarray]:
    """Without folders, take the paper's Kodak photos from `data_root` if that is set."""
    if folders is None and data_root:
        folders = str(Path(data_root, "kodak"))
    if folders is None:
        log.warning(
            "Training on scikit-image's few samples; set task.photos=DIR for a better model"
        )
    return read_sources(folders, per_folder)


def hold_out(sources: dict[str, np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Split photos into those to learn from and every fourth one, which sets the threshold."""
    photos = list(sources.values())
    return [photo for index, photo in enumerate(photos) if index % 4], photos[::4]


def random_photo(photos: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return photos[int(rng.integers(len(photos)))]


def random_crop(photo: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Return between a quarter and all of the photo, resized to `shape`."""
    zoom = min(photo.shape[0] / shape[0], photo.shape[1] / shape[1]) * rng.uniform(0.5, 1)
    window = random_window(photo.shape[:2], (int(shape[0] * zoom), int(shape[1] * zoom)), rng)
    return cv2.resize(photo[window], shape[::-1], interpolation=cv2.INTER_AREA)


def random_original(photos: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Return a crop with random tone and colour, so that a few dozen photos stand in for many."""
    height, width = (256, 384) if rng.random() < 0.7 else rng.integers(180, 560, size=2).tolist()
    view = random_crop(random_photo(photos, rng), rng, (height, width))
    view = np.ascontiguousarray(np.rot90(view, int(rng.integers(4))))
    if rng.random() < 0.7:
        view = retone(view, gamma=np.exp(rng.uniform(-0.4, 0.5)), gain=rng.uniform(0.9, 1.5))
        view = saturate(view, rng.uniform(0.7, 1.8) if rng.random() < 0.9 else 0)
    if rng.random() < 0.25:
        view = np.ascontiguousarray(view[..., rng.permutation(3)])
    if rng.random() < 0.2:
        view = unsharp_mask(view, rng.uniform(0.5, 2))
    if rng.random() < 0.08:
        view = _with_writing(view, rng)
    return recompress(view, int(rng.integers(70, 96))) if rng.random() < 0.5 else view


def _with_writing(view: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add captions, or make a page of text. These have the hardest edges that a hash meets."""
    ink = 255 * int(rng.integers(2))
    is_page = rng.random() < 0.3
    view = np.full_like(view, 255 - ink) if is_page else view.copy()
    for _ in range(rng.integers(1, 25 if is_page else 4)):
        origin = int(rng.integers(view.shape[1] // 2)), int(rng.integers(view.shape[0]))
        text, size = random_letters(int(rng.integers(4, 30)), rng), rng.uniform(0.35, 1)
        cv2.putText(view, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (ink,) * 3, 1, cv2.LINE_AA)
    return view
