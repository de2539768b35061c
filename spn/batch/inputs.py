"""The files that a batch reads, and where it may write."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from spn.errors import InputError, OutputError
from spn.media.files import PassedOver, scan
from spn.report.maps import MAP
from spn.report.text import Row
from spn.storage import StrPath


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path or several, as a list."""
    try:
        return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    except TypeError as error:
        raise InputError("a batch takes paths; save arrays and cameras to files first") from error


def failure(file: Path, error: object) -> Row:
    """The row of an input that could not be analysed."""
    return {"file": str(file), "error": str(error)}


class Inputs:
    """The photos at or below some paths.

    Attributes:
        files: In the order of the paths, each folder sorted.
        failures: A row for each path that holds nothing to read.
        passed_over: The other entries of the folders, each with the reason why it is not read.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        videos: bool = False,
        also_read: Sequence[object] = (),
        suffixes: Collection[str] = (),
        maps: Sequence[Path] = (),
    ) -> None:
        """Scan the folders.

        Args:
            also_read: Files that the work depends on, which no output may replace.
            suffixes: The suffixes of further files that count as inputs.
            maps: The places where this batch writes its maps. Maps found there are not taken for
                photos.
        """
        self.paths, self._named = paths, set(paths)
        self._also_read = [str(entry) for entry in also_read if entry]
        self.files: list[Path] = []
        self.failures: list[Row] = []
        self.passed_over: list[PassedOver] = []
        for path in paths:
            if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if access is denied)
                self.files.append(path)
                continue
            files, others = scan(path, videos=videos, suffixes=suffixes)
            drawn = {file for file in files if any(_is_map_in(each, file) for each in maps)}
            self.files += [file for file in files if file not in drawn]
            self.passed_over += others + [
                PassedOver(f, "a map drawn earlier") for f in sorted(drawn)
            ]
            if len(files) == len(drawn):
                what = ", ".join([*sorted(suffixes), "photos"]) + " or videos" * videos
                self.failures.append(failure(path, f"{path} holds no {what}"))

    def name(self, file: Path) -> Path:
        """A photo's path relative to the folder that the user named, or else its file name."""
        folders = (folder for folder in reversed(file.parents) if folder in self._named)
        return file.relative_to(next(folders, file.parent))

    def protect(self, output: Path) -> None:
        """Refuse an output that is an input. Even `--force` never replaces evidence or keys."""
        inputs = filter(os.path.exists, [*map(str, self.files), *self._also_read])
        if output.exists() and any(map(output.samefile, inputs)):
            raise OutputError(f"{output} is one of the inputs, so it will not be replaced")

    def destinations(self, output: Path | None, suffix: str) -> Callable[[Path], Path | None]:
        """Return a function from each input to the path of its output, or None without `output`.

        If a single photo was named, `output` is that path. Otherwise it is a folder, which mirrors
        the input folders.
        """
        if output is None:
            return lambda _: None
        if len(self.paths) == 1 and not self.paths[0].is_dir() and not output.is_dir():
            self.protect(output)
            return lambda _: output
        if output.is_file():
            raise OutputError(f"{output} is a file, but several photos need a folder")
        owners: dict[Path, Path] = {}
        for file in self.files:
            owners.setdefault(self.name(file), file)

        def destination(file: Path) -> Path:
            target, owner = output / f"{self.name(file)}{suffix}", owners[self.name(file)]
            if owner != file:
                raise OutputError(f"{file} and {owner} would both be written to {target}")
            return target

        return destination


def _is_map_in(folder: Path, file: Path) -> bool:
    with suppress(OSError):
        return (
            file.resolve().is_relative_to(folder.resolve())
            and file.is_file()
            and MAP.recognise(file)
        )
    return False
