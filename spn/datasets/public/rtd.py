"""The layout of the Realistic Tampering Dataset (Korus and Huang 2017)."""

from pathlib import Path

from spn.media.files import list_visible_photos

FOLDER = "rtd"
FORGED, MASKS, PRISTINE = "tampered-realistic", "ground-truth", "pristine"
CAMERAS = ("Canon_60D", "Nikon_D90", "Nikon_D7000", "Sony_A57")
FORGERIES_PER_CAMERA = 55


def camera_folders(root: Path) -> list[Path]:
    """Find the cameras' folders at any depth, since people often strip the archive's top one."""
    return sorted(folder.parent for folder in root.glob(f"**/{FORGED}"))


def find_camera(data_root: str | None, device: str) -> Path | None:
    """The device's folder, if the dataset is under `data_root`."""
    folders = camera_folders(Path(data_root, FOLDER).expanduser()) if data_root else []
    return next((folder for folder in folders if folder.name == device), None)


def with_originals(folder: Path) -> list[tuple[Path, Path]]:
    """For each of one camera's forgeries, the expected path of its original and its own path."""
    return [
        (folder / PRISTINE / path.name, path) for path in list_visible_photos([folder / FORGED])
    ]
