"""Checking that a dataset's folder is laid out right, whole and readable."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich.progress import track

from spn.datasets.devices import SOURCES, Device, public_dataset
from spn.datasets.edits.masked import UNTOUCHED, TamperedFolder
from spn.datasets.edits.pairs import find_pairs
from spn.datasets.public import rtd, vision
from spn.datasets.public.manifest import Manifest, verify_media
from spn.datasets.splits import Split, check_apart, split_device
from spn.errors import MissingDataError, SpnError
from spn.media.files import list_files
from spn.media.video import VIDEO_SUFFIXES

INSTRUCTIONS = SOURCES | {
    "rtd": "Download it with `spn-data download rtd`.",
    "casia1": "Unpack CASIA v1.0 (Dong, Wang and Tan 2013) so that casia1/Au holds its 800 "
    "originals and casia1/Sp its 921 forgeries. A pairs.csv with the columns original and "
    "tampered serves too.",
}
CASIA_PAIRS = 916  # Five of its forgeries have no original.


@dataclass
class CheckResult:
    """What a check found: `contents` lists what is usable, and `problems` what needs mending."""

    contents: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Record an error as a problem, and go on."""
        try:
            yield
        except SpnError as error:
            self.problems.append(str(error))


def check_dataset(data_root: Path, dataset: str) -> CheckResult:
    """Read every file as the experiments would, and compare downloads with their digests."""
    root, found = data_root / dataset, CheckResult()
    if not any(root.glob("[!.]*/")):
        raise MissingDataError(f"{root} is missing, or holds no folder. {INSTRUCTIONS[dataset]}")
    manifest = Manifest(root)
    found.problems += [
        f"{root / name} is missing, or has changed since it was downloaded"
        for name in manifest.digests
        if not manifest.holds(name)
    ]
    checks: dict[str, Callable[[Path, CheckResult], None]] = {"rtd": _rtd, "casia1": _casia}
    with found.noting():
        checks.get(dataset, _cameras)(root, found)
    found.problems = list(dict.fromkeys(found.problems))
    return found


def _cameras(root: Path, found: CheckResult) -> None:
    splits: list[Split] = []
    for folder in sorted(root.glob("[!.]*/")):
        with found.noting():
            if root.name == vision.FOLDER and folder.name not in vision.PHOTOS:
                raise MissingDataError(f"{folder} is not a device of VISION")
            device = public_dataset(str(root.parent), root.name, folder.name).device
            photos = [
                Path(str(photo)) for photo in (*device.flat.values(), *device.natural.values())
            ]
            clips = list_files([device.videos], VIDEO_SUFFIXES, "videos") if device.videos else []
            found.problems += _misfiled(root.name, device, photos + clips)
            for path in track(photos + clips, device.name, transient=True):
                with found.noting():
                    verify_media(path)
            splits.append(split := split_device(device, seed=0))
            found.contents.append(_describe(split, len(clips)))
    check_apart(splits)


def _misfiled(dataset: str, device: Device, files: Iterable[Path]) -> list[str]:
    """List the files whose names belong to another device. VISION's and Dresden's name theirs."""
    owners: dict[str, Callable[[Path], bool]] = {
        "vision": lambda path: path.name[:4] == device.name[:4],
        "dresden": lambda path: path.stem.rpartition("_")[0] == device.name,
    }
    belongs = owners.get(dataset, lambda path: True)
    return [
        f"{path} is not named as a file of {device.name}" for path in files if not belongs(path)
    ]


def _describe(split: Split, clips: int) -> str:
    device = split.device
    flat, natural = vision.PHOTOS.get(device.name, (0, 0))
    return (
        f"{device.name}: {_share(len(device.flat), flat)} flat fields, "
        f"{_share(len(device.natural), natural)} ordinary photos, {clips} clips; "
        f"{len(split.training)} train, {len(split.test)} test, "
        f"{len(split.left_out)} left out as copies or for their size"
    )


def _rtd(root: Path, found: CheckResult) -> None:
    with found.noting():
        find_pairs(root)
    folders = rtd.camera_folders(root)
    for folder in folders:
        with found.noting():
            cases = TamperedFolder(folder)
            forgeries = sum(case.kind != UNTOUCHED for case in cases)
            found.problems += cases.skipped.values()
            share = _share(forgeries, rtd.FORGERIES_PER_CAMERA)
            found.contents.append(f"{folder.name}: {share} forgeries with masks")
    present = {folder.name for folder in folders}
    found.contents += [f"{name}: absent" for name in rtd.CAMERAS if name not in present]


def _casia(root: Path, found: CheckResult) -> None:
    readable = 0
    for pair in track(find_pairs(root), "CASIA", transient=True):
        with found.noting():
            pair.read()
            readable += 1
    found.contents.append(f"{_share(readable, CASIA_PAIRS)} pairs")


def _share(count: int, whole: int) -> str:
    return f"{count} of {whole}" if whole else str(count)
