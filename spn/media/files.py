"""Turning the paths a user names into a list of files."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from spn.errors import InputError
from spn.media.formats import HEAD, PHOTO_SUFFIXES, is_photo
from spn.media.video import VIDEO_SUFFIXES, is_video
from spn.storage import StrPath

# Previews and leftovers that hold a real picture or clip, but are not one of the user's.
SIDECAR_SUFFIXES = frozenset((".thm", ".lrv", ".lrf", ".m4a"))
SIDECAR_FOLDERS = frozenset(("@eaDir", "__MACOSX"))


def list_files(
    paths: Iterable[StrPath],
    suffixes: Collection[str],
    what: str,
    recognise: Callable[[Path], bool] = lambda _: False,
) -> list[Path]:
    """Keep files as named, and expand each folder to its visible files of one kind, sorted.

    A file is of that kind if it has one of `suffixes`, or else if `recognise` says so.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if access is denied)
            files.append(path)
            continue
        locked: list[OSError] = []
        found = [
            file
            for file in _visible_files(path, locked.append)
            if file.suffix.lower() in suffixes or _is_misnamed(file, recognise)
        ]
        # A folder that cannot be opened is listed, so that it gets an error instead of silence.
        found += [Path(error.filename) for error in locked]
        if not found:
            raise InputError(f"{path} holds no {what}")
        files += sorted(found)
    return files


def list_photos(paths: Iterable[StrPath]) -> list[Path]:
    """The photos at or below `paths`."""
    return list_files(paths, PHOTO_SUFFIXES, "photos", _holds_photo)


def list_media(paths: Iterable[StrPath]) -> list[Path]:
    """The photos and videos at or below `paths`."""
    return list_files(
        paths,
        PHOTO_SUFFIXES | VIDEO_SUFFIXES,
        "photos or videos",
        lambda file: _holds_photo(file) or is_video(file),
    )


def _visible_files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in folders if name[0] != "." and name not in SIDECAR_FOLDERS]
        yield from (Path(parent, name) for name in names if name[0] != ".")


def _is_misnamed(file: Path, recognise: Callable[[Path], bool]) -> bool:
    """Recovered and cached files often have no extension, or a meaningless one."""
    try:
        return file.suffix.lower() not in SIDECAR_SUFFIXES and file.is_file() and recognise(file)
    except OSError:
        return True  # It may be a photo, and reading it will say why it cannot be read.


def _holds_photo(path: Path) -> bool:
    with path.open("rb") as file:
        return is_photo(file.read(HEAD))
