"""Photos with masks of what was altered: read from a folder, or generated."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hashing.pixels import as_rgb8
from spn.datasets.crops import Window, read_window
from spn.datasets.edits.forgeries import forge
from spn.datasets.edits.originals import random_photo
from spn.datasets.public import rtd
from spn.datasets.splits import Shot
from spn.errors import InputError, MissingDataError
from spn.media.files import list_visible_photos
from spn.media.images import read_pixels
from spn.prnu.grey import to_grey

# The folders of altered photos, masks and untouched photos: first as the Realistic Tampering
# Dataset names them, and then as a user does.
LAYOUTS = ((rtd.FORGED, rtd.MASKS, rtd.PRISTINE), ("photos", "masks", "pristine"))
GENERATED = {"splice": "insertion", "copy_move": "copy_move", "removal": "removal"}
AREAS = (0.02, 0.12)
UNTOUCHED = "untouched"

log = logging.getLogger(__name__)


class MaskedPhoto(NamedTuple):
    """A photo, how it was altered, and the (H, W) bool mask of where."""

    name: str
    kind: str
    pixels: np.ndarray
    truth: np.ndarray


class TamperedFolder:
    """Altered photos and their masks, paired by name. `skipped` says why any could not be used."""

    def __init__(self, folder: Path) -> None:
        for photos, masks, pristine in ([folder / name for name in layout] for layout in LAYOUTS):
            if photos.is_dir() and masks.is_dir():
                self.photos = list_visible_photos([photos])
                self.masks = {_key(mask, masks): mask for mask in list_visible_photos([masks])}
                self.pristine = list_visible_photos([pristine]) if pristine.is_dir() else []
                self.root = photos
                self.skipped: dict[str, str] = {}
                return
        raise MissingDataError(
            f"expected photos/ and masks/ in {folder}, or one camera of the Realistic Tampering "
            f"Dataset (Korus and Huang 2017) with {rtd.FORGED}/ and {rtd.MASKS}/"
        )

    def __iter__(self) -> Iterator[MaskedPhoto]:
        for path in self.photos + self.pristine:
            try:
                pixels = read_pixels(path)
                if path in self.pristine:
                    yield MaskedPhoto(
                        path.name, UNTOUCHED, pixels, np.zeros(pixels.shape[:2], bool)
                    )
                else:
                    yield MaskedPhoto(
                        path.name, "forgery", pixels, self._mask(path, pixels.shape[:2])
                    )
            except InputError as error:
                if str(path) not in self.skipped:
                    log.warning("Left out: %s", error)
                self.skipped[str(path)] = str(error)

    def _mask(self, photo: Path, shape: tuple[int, ...]) -> np.ndarray:
        if (path := self.masks.get(_key(photo, self.root))) is None:
            raise InputError(f"{photo} has no mask of the same name")
        pixels = read_pixels(path)
        if pixels.shape[:2] != shape:
            sizes = (f"{width} x {height}" for height, width in (pixels.shape[:2], shape))
            raise InputError("the mask {} is {}, but its photo is {}".format(path, *sizes))
        # Grey marks a partly altered area. Some tools store a mask as 0 and 1.
        truth = to_grey(pixels) > (10 if pixels.max() > 1 else 0)
        if truth.all() or not truth.any():
            raise InputError(f"the mask {path} is blank")
        return truth


def generate_cases(
    shots: Sequence[Shot], donors: Sequence[np.ndarray], window: Window, seed: int
) -> Iterator[MaskedPhoto]:
    """Yield each photo untouched, and with a splice, a copy-move and an inpainted removal."""
    rng = np.random.default_rng(seed)
    for shot in shots:
        pixels = as_rgb8(read_window(shot, window))
        yield MaskedPhoto(shot.name, UNTOUCHED, pixels, np.zeros(pixels.shape[:2], bool))
        for kind, edit in GENERATED.items():
            donor = as_rgb8(random_photo(donors, rng))
            if forgery := forge(pixels, edit, rng, donor=donor, areas=AREAS):
                yield MaskedPhoto(shot.name, kind, forgery.pixels, forgery.mask)


def _key(path: Path, root: Path) -> str:
    name = path.relative_to(root).with_suffix("").as_posix().casefold()
    return name.removesuffix("_gt").removesuffix("_mask")
