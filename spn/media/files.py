"""Turning the paths a user names into a list of files."""

from collections.abc import Collection, Iterable
from pathlib import Path

from spn.errors import InputError
from spn.storage import StrPath

# Formats that cannot be decoded are listed too, so that they get an error instead of silence.
PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .webp .avif .bmp .ppm .pgm .gif .heic .heif".split()  # noqa: SIM905
)


def list_files(paths: Iterable[StrPath], suffixes: Collection[str], what: str) -> list[Path]:
    """Keep files as named, and expand each folder to its visible `suffixes` files, sorted."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(
            file
            for file in path.rglob("*")
            if file.suffix.lower() in suffixes
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not file.is_dir()
        )
        if not found:
            raise InputError(f"{path} holds no {what}")
        files += found
    return files


def list_photos(paths: Iterable[StrPath]) -> list[Path]:
    """The photos at or below `paths`."""
    return list_files(paths, PHOTO_SUFFIXES, "photos")


def list_media(paths: Iterable[StrPath]) -> list[Path]:
    """The photos and videos at or below `paths`."""
    return list_files(paths, PHOTO_SUFFIXES, "photos or videos")
