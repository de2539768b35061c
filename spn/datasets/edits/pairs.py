"""Pairs of an original and its forgery: listed in a file, found in a dataset, or simulated."""

import csv
import io
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from hashing.pixels import as_rgb8, to_square
from spn.datasets.edits.forgeries import KINDS, forge
from spn.datasets.edits.originals import random_crop
from spn.datasets.public import rtd
from spn.errors import InputError, MissingDataError
from spn.media.files import list_visible_photos
from spn.media.images import read_pixels

log = logging.getLogger(__name__)

_COLUMNS = ("original", "tampered")
# Where copies of CASIA keep the forgeries. The last two have `CM/` and `Sp/` below them.
_CASIA = ("Sp", "Modified Tp", "Tp")
_SIMULATED_SHAPE = 256, 384
_MAX_LIST_BYTES = 64 << 20
# A true original leaves at least this share of its forgery nearly unchanged.
_LEAST_SHARED = 0.2


@dataclass(frozen=True)
class Pair:
    """An original and its forgery.

    Attributes:
        name: The forgery's name.
        source: The name of the photo that it was made from.
        read: Returns the original and the forgery as RGB arrays.
    """

    name: str
    source: str
    read: Callable[[], tuple[np.ndarray, np.ndarray]]


def find_pairs(path: Path) -> list[Pair]:
    """Read a list of pairs, or a folder with `pairs.csv`, CASIA v1.0 or the RTD in it."""
    if path.is_file():
        pairs = _listed(path)
    elif (path / "pairs.csv").is_file():
        pairs = _listed(path / "pairs.csv")
    elif forgeries := next((path / name for name in _CASIA if (path / name).is_dir()), None):
        pairs = _casia(path, forgeries)
    else:
        pairs = _realistic_tampering(path)
    if not pairs:
        raise MissingDataError(
            f"{path} holds no pairs: expected rows in a pairs.csv, CASIA's Au/ and Sp/ or Tp/, "
            f"or the Realistic Tampering Dataset's {rtd.PRISTINE}/ and {rtd.FORGED}/"
        )
    return pairs


def simulate_pairs(
    sources: dict[str, np.ndarray],
    count: int,
    kinds: Sequence[str],
    areas: tuple[float, float],
    rng: np.random.Generator,
) -> list[Pair]:
    """Forge small photos, or crops of larger ones, with each kind in turn. Skip invisible edits."""
    if not kinds or not set(kinds) <= set(KINDS):
        raise InputError(f"task.kinds must be taken from: {', '.join(KINDS)}")
    if not 0 < areas[0] <= areas[1] <= 1:
        raise InputError("task.areas must be a smaller and a larger share, between 0 and 1")
    names = list(sources)
    pairs = []
    for number in range(count):
        index = number * len(names) // count
        kind, source, donor = kinds[number % len(kinds)], names[index], sources[names[index - 1]]
        original = sources[source]
        if min(original.shape[:2]) > _SIMULATED_SHAPE[0]:
            original = random_crop(original, rng, _SIMULATED_SHAPE)
        if forgery := forge(original, kind, rng, donor=donor, areas=areas):
            read = partial(_in_memory, original, forgery.pixels)
            pairs.append(Pair(f"simulated {kind} {number}", source, read))
    return pairs


def split_by_source(
    pairs: Sequence[Pair], share: float, rng: np.random.Generator
) -> tuple[list[Pair], list[Pair]]:
    """Return pairs to set thresholds on and pairs to test, with no source photo in both."""
    sources = sorted({pair.source for pair in pairs})
    if len(sources) < 2:
        raise InputError("forgeries of at least two photos are needed, so that one sets thresholds")
    count = np.clip(round(share * len(sources)), 1, len(sources) - 1)
    chosen = set(rng.permutation(sources)[:count])
    return [p for p in pairs if p.source in chosen], [p for p in pairs if p.source not in chosen]


def _in_memory(original: np.ndarray, forgery: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return original, forgery


def _read(path: Path) -> np.ndarray:
    return as_rgb8(read_pixels(path, upright=True))


def _on_disk(root: Path, original: Path, forgery: Path) -> Pair:
    name, source = (
        (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
        for path in (forgery, original)
    )
    return Pair(name, source, lambda: (_read(original), _read(forgery)))


def _listed(path: Path) -> list[Pair]:
    rows = _table(path)
    header = next(
        (n for n, row in enumerate(rows) if set(_COLUMNS) <= set(map(str.lower, row))), -1
    )
    if header < 0:
        raise InputError(f"{path} has no header row with the columns {' and '.join(_COLUMNS)}")
    columns = [[cell.lower() for cell in rows[header]].index(name) for name in _COLUMNS]
    pairs = []
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if not any(row):
            continue
        names = [row[column] if column < len(row) else "" for column in columns]
        files = [path.parent / name.replace("\\", "/") for name in names]
        for column, name, file in zip(_COLUMNS, names, files, strict=True):
            if not file.is_file():
                raise InputError(f"{path}, row {number}: the {column} photo {name!r} is not a file")
        pairs.append(_on_disk(path.parent, *files))
    return pairs


def _table(path: Path) -> list[list[str]]:
    """Read cells as spreadsheets save them: separated by commas, semicolons or tabs."""
    if path.stat().st_size > _MAX_LIST_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_LIST_BYTES >> 20} MiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        header = next((line for line in text.lower().splitlines() if _is_header(line)), "")
        reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=header.count))
        return [[cell.strip() for cell in row] for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not CSV in UTF-8; save it as 'CSV UTF-8'") from error


def _is_header(line: str) -> bool:
    return all(column in line for column in _COLUMNS)


def _casia(root: Path, forgeries: Path) -> list[Pair]:
    """Pair CASIA's forgeries with their originals.

    A forgery's name gives its two sources in no reliable order. The one that shares more pixels
    with it is taken as the original.
    """
    originals = {
        path.stem.removeprefix("Au_").replace("_", ""): path
        for path in list_visible_photos([root / "Au"])
    }
    pairs = []
    for forgery in list_visible_photos([forgeries]):
        named = {originals[part] for part in forgery.stem.split("_") if part in originals}
        shared, original = max(
            ((_shared(path, forgery), path) for path in named), default=(0, root)
        )
        if shared >= _LEAST_SHARED:
            pairs.append(_on_disk(root, original, forgery))
        else:
            log.warning("Leaving out %r: neither named source is its original", forgery.name)
    return pairs


def _shared(first: Path, second: Path) -> float:
    one, other = (to_square(_read(path), 64).astype(int) for path in (first, second))
    return float((np.abs(one - other).max(axis=2) < 6).mean())


def _realistic_tampering(root: Path) -> list[Pair]:
    pairs = []
    for folder in rtd.camera_folders(root):
        for original, forgery in rtd.with_originals(folder):
            if not original.is_file():
                raise MissingDataError(f"{forgery} has no original at {original}")
            pairs.append(_on_disk(root, original, forgery))
    return pairs
