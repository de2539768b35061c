"""Downloading VISION and the Realistic Tampering Dataset. Only `spn-data download` calls this."""

import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from filelock import FileLock, Timeout
from rich.progress import track

from spn.datasets.public import rtd, vision
from spn.datasets.public.manifest import Manifest, verify_media
from spn.datasets.public.transfer import MOST_BYTES, fetch
from spn.errors import InputError, MissingDataError, OutputError

VISION_URL = "https://lesc.dinfo.unifi.it/VISION/VISION_files.txt"
RTD_ARCHIVE = "realistic-tampering-dataset.zip"
RTD_URL = f"https://pkorus.pl/downloads/dataset-realistic-tampering/{RTD_ARCHIVE}"
CONNECTIONS = 4
MOST_FAILURES = 20  # After this many, the host is taken to be down and the other files are skipped.


def download_vision(
    root: Path, devices: Collection[str], url: str, *, videos: bool, social: bool
) -> int:
    """Download the missing files of these devices into `root`, and return their total number.

    `url` is the address of the list of files. They are fetched from `dataset/` beside it, so a
    mirror works too.
    """
    with _alone_in(root) as manifest:
        listing = root / "VISION_files.txt"

        def chosen(path: Path) -> list[str]:
            text = path.read_text("utf-8", "replace")
            return vision.chosen_files(text, devices, videos=videos, social=social)

        fetch(url, listing, chosen)
        names, failures = chosen(listing), list[str]()

        def complete(name: str) -> str | None:
            """The name, if the manifest has yet to record it."""
            if len(failures) >= MOST_FAILURES or manifest.holds(name):
                return None
            try:
                if name in manifest.digests or not _passes(root / name, verify_media):
                    fetch(urljoin(url, f"dataset/{name}"), root / name, verify_media)
            except MissingDataError as error:
                failures.append(str(error))
                return None
            return name

        pool = ThreadPoolExecutor(CONNECTIONS)
        try:
            for name in filter(None, track(pool.map(complete, names), "VISION", len(names))):
                manifest.add(name)
        finally:
            pool.shutdown(cancel_futures=True)
    if failures:
        raise MissingDataError(
            f"{len(failures)} of {len(names)} files failed; repeat the command to go on. "
            + failures[0]
        )
    return len(names)


def download_rtd(root: Path, url: str) -> int:
    """Fetch the archive unless it is in `root`, unpack it, and return the number of files."""
    with _alone_in(root) as manifest:
        if manifest.digests and all(map(manifest.holds, manifest.digests)):
            return len(manifest.digests)
        archive = root / RTD_ARCHIVE
        if not (given := _passes(archive, _verify_archive)):
            fetch(url, archive, _verify_archive)
        with (
            zipfile.ZipFile(archive) as opened,
            tempfile.TemporaryDirectory(prefix=".", dir=root) as staging,
        ):
            opened.extractall(staging)  # It keeps every member inside, whatever its name.
            files = (path for path in Path(staging).rglob("*") if path.is_file())
            names = sorted(path.relative_to(staging).as_posix() for path in files)
            for name in names:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).replace(root / name)
        manifest.add(*names)
        if not given:
            archive.unlink()
    return len(names)


@contextmanager
def _alone_in(root: Path) -> Iterator[Manifest]:
    """Lock the dataset's folder against other downloads, and yield its manifest."""
    try:
        with FileLock(root / ".lock", timeout=0):
            yield Manifest(root)
    except Timeout as error:
        raise OutputError(f"another download is writing to {root}") from error


def _passes(path: Path, verify: Callable[[Path], None]) -> bool:
    try:
        if present := path.is_file():
            verify(path)
    except InputError:
        return False
    return present


def _verify_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise MissingDataError(f"the archive unpacks to over {MOST_BYTES >> 30} GiB")
            if not any(f"/{rtd.FORGED}/" in name for name in archive.namelist()):
                raise InputError(f"{path} is not the Realistic Tampering Dataset")
            if damaged := archive.testzip():
                raise InputError(f"{damaged} in {path} fails its checksum")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is not a whole ZIP archive") from error
