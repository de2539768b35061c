"""Turning the paths a user names into a list of files, with an account of all the others."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spn.errors import InputError
from spn.media.formats import PHOTO_SUFFIXES, is_photo, read_head
from spn.media.video import VIDEO_SUFFIXES, is_video
from spn.storage import StrPath

# macOS keeps a file's attributes in a companion with this start, and the same extension.
_MACOS_ATTRIBUTES = b"\x00\x05\x16\x07"
_HIDDEN = (".", "@eaDir", "__MACOSX")
_NAME_SURROGATE = 0x20000000  # In a Windows reparse tag: the entry stands for another path.


class PassedOver(NamedTuple):
    """An entry of a folder that is not analysed, and why."""

    file: Path
    reason: str


def scan(
    folder: Path, *, videos: bool, suffixes: Collection[str] = ()
) -> tuple[list[Path], list[PassedOver]]:
    """List every entry below a folder, hidden or not, as the files to analyse and the rest.

    Both lists are sorted. The first includes files with one of `suffixes`, and entries that cannot
    be opened, so that these get an error instead of being passed over in silence.
    """
    files, others = [], []
    wanted = {*PHOTO_SUFFIXES, *(VIDEO_SUFFIXES if videos else ()), *suffixes}
    for entry in sorted(_entries(folder, lambda _: True)):
        if reason := _reason_to_pass(entry, videos, wanted):
            others.append(PassedOver(entry, reason))
        else:
            files.append(entry)
    return files, others


def list_photos(paths: Iterable[StrPath]) -> list[Path]:
    """List the photos at or below `paths`, including hidden ones."""
    return _expanded(paths, "photos", lambda folder: scan(folder, videos=False)[0])


def list_media(paths: Iterable[StrPath]) -> list[Path]:
    """List the photos and videos at or below `paths`, including hidden ones."""
    return _expanded(paths, "photos or videos", lambda folder: scan(folder, videos=True)[0])


def list_files(paths: Iterable[StrPath], suffixes: Collection[str], what: str) -> list[Path]:
    """List the visible files with one of `suffixes`, in folders that hold no evidence.

    A deleted camera must not join a question, nor a cached thumbnail a dataset.
    """

    def visible(folder: Path) -> list[Path]:
        return sorted(
            entry
            for entry in _entries(folder, lambda path: not path.name.startswith(_HIDDEN))
            if not _is_linked_folder(entry)
            and (entry.suffix.lower() in suffixes or _is_folder(entry))
        )

    return _expanded(paths, what, visible)


def list_visible_photos(paths: Iterable[StrPath]) -> list[Path]:
    """List the photos of a dataset, without hidden ones."""
    return list_files(paths, PHOTO_SUFFIXES, "photos")


def _expanded(
    paths: Iterable[StrPath], what: str, contents: Callable[[Path], list[Path]]
) -> list[Path]:
    """Replace each folder by its `contents`. A file is kept whatever its kind."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not (found := contents(path) if _is_folder(path) else [path]):
            raise InputError(f"{path} holds no {what}")
        files += found
    return files


def _entries(top: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield every file below `top`, and the folders that are links or cannot be opened."""
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            entries = list(filter(is_wanted, folder.iterdir()))
        except OSError:
            yield folder
            continue
        for entry in entries:
            if _is_folder(entry) and not _is_linked_folder(entry):
                folders.append(entry)
            else:
                yield entry


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (`Path.is_dir` raises if access is denied)


def _is_linked_folder(path: Path) -> bool:
    """Whether a folder is a link or a Windows junction.

    On a mounted Windows disk, a junction leads into the examiner's own folders.
    """
    return _is_folder(path) and (
        path.is_symlink() or bool(getattr(path.lstat(), "st_reparse_tag", 0) & _NAME_SURROGATE)
    )


def _reason_to_pass(entry: Path, videos: bool, suffixes: Collection[str]) -> str | None:
    """Say why an entry is not analysed, or return None if it is.

    The content decides. A name counts only so that a ruined photo or clip gets an error.
    """
    if _is_folder(entry):
        return "a link to a folder, which is not followed" if _is_linked_folder(entry) else None
    is_named = entry.suffix.lower() in suffixes
    try:
        if not entry.is_file():
            return None if is_named else "a pipe, a device or a broken link"
        head = read_head(entry)
        if head.startswith(_MACOS_ATTRIBUTES):
            return "macOS attributes of another file"
        if is_photo(head):
            return None
        if is_video(entry):
            return None if videos else "a video, and this command reads only photos"
    except (OSError, InputError):
        return None
    return None if is_named else "not a photo or video" if head else "empty"
