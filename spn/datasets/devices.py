"""Finding a camera's photos in the layouts of the public datasets and in plain folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spn.errors import MissingDataError
from spn.media.files import list_photos
from spn.media.images import ImageLike

SOURCES = {
    "vision": "Download them from https://lesc.dinfo.unifi.it/VISION/dataset/, with its folders.",
    "dresden": "Sort the device's photos from the Dresden Image Database (Gloe and Boehme 2010) "
    "into these two folders: flat fields, and all others.",
    "raise": "Download the device's TIFF files from RAISE (Dang-Nguyen et al. 2015), whose CSV "
    "names the device of each, and put the flat fields in flat/.",
}


@dataclass(frozen=True)
class Device:
    """One physical camera's flat fields and ordinary photos, each by name."""

    name: str
    flat: Mapping[str, ImageLike] = field(repr=False)
    natural: Mapping[str, ImageLike] = field(repr=False)
    simulated: bool = False


@dataclass(frozen=True)
class Study:
    """The camera of interest, and the other cameras that it must be told apart from."""

    device: Device
    others: Sequence[Device]

    @property
    def devices(self) -> list[Device]:
        return [self.device, *self.others]


def public_dataset(
    data_root: str | None, dataset: str, device: str, peers: Sequence[str] = ()
) -> Study:
    """A device under `data_root/dataset`, against whichever of `peers` are there too."""
    inner = "images" if dataset == "vision" else ""
    root = Path(data_root or "<data_root>").expanduser() / dataset
    advice = SOURCES[dataset]
    if not data_root:
        advice += " Then set data_root=DIR, or the variable SPN_DATA."
    others = [
        read_device(root / peer / inner, peer)
        for peer in peers
        if peer != device and (root / peer / inner / "nat").is_dir()
    ]
    return Study(_complete_device(root / device / inner, device, advice), others)


def folder(path: str, others: str | Sequence[str] = ()) -> Study:
    """A user's `path/flat` and `path/nat`, against the cameras in the folders `others`."""
    advice = "Put bright, blank photos in flat/ and ordinary photos in nat/, all unedited."
    others = [others] if isinstance(others, str) else others
    own, *rest = (Path(str(entry)).expanduser().resolve() for entry in (path, *others))
    if own in rest:
        raise MissingDataError(f"{own} cannot be both the camera and one of the others")
    names = [own.name, *(other.name for other in rest)]
    if len(set(names)) < len(names):
        names = [str(entry) for entry in (own, *rest)]
    return Study(_complete_device(own, names[0], advice), list(map(read_device, rest, names[1:])))


def collection(path: str) -> Study:
    """Every camera folder in `path`. Those without flat fields enroll from ordinary photos."""
    root = Path(str(path)).expanduser()
    found = sorted(entry for entry in root.glob("[!.]*") if entry.is_dir())
    if len(found) < 2:
        raise MissingDataError(f"expected at least two cameras in {root}, each a folder of photos")
    first, *others = (read_device(entry, entry.name) for entry in found)
    return Study(first, others)


def read_device(path: Path, name: str) -> Device:
    """`path/flat` if present, and `path/nat`, or else the other photos in `path`."""
    if not path.is_dir():
        raise MissingDataError(f"expected a folder of photos at {path}")
    flat = list_photos([path / "flat"]) if (path / "flat").is_dir() else []
    natural = list_photos([path / "nat" if (path / "nat").is_dir() else path])
    return Device(
        name,
        {photo.relative_to(path).as_posix(): photo for photo in flat},
        {photo.relative_to(path).as_posix(): photo for photo in natural if photo not in flat},
    )


def _complete_device(path: Path, name: str, advice: str) -> Device:
    flat, natural = path / "flat", path / "nat"
    if not (flat.is_dir() and natural.is_dir()):
        raise MissingDataError(f"expected the photos of {name} in {flat} and {natural}. {advice}")
    return read_device(path, name)
