"""Finding a camera's photos in the layouts of the public datasets and in plain folders."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from spn.datasets.public import rtd
from spn.errors import MissingDataError
from spn.media.files import list_visible_photos
from spn.media.images import ImageLike

SOURCES = {
    "vision": "Download them with `spn-data download vision D01 ...`.",
    "dresden": "Sort each device's photos from the Dresden Image Database (Gloe and Boehme 2010) "
    "into dresden/DEVICE/flat for its flat fields and dresden/DEVICE/nat for all others. "
    "Nikon_D70_0_19445.JPG belongs to the device Nikon_D70_0.",
    "raise": "Download the device's TIFF files from RAISE (Dang-Nguyen et al. 2015), whose CSV "
    "names the device of each, into raise/Nikon_D7000/nat, and its flat fields into flat/.",
}


@dataclass(frozen=True)
class Device:
    """The photos and clips of one physical camera, for training and evaluation.

    Attributes:
        name: What results call the camera.
        flat: Its flat fields by name. Each is a path or an array.
        natural: Its ordinary photos, in the same form.
        simulated: Whether results must be labelled as simulated.
        videos: The folder of its clips, or None.
        shoot: For a simulated camera, a function that takes a further picture. It is given a scene
            of the sensor's size and a random generator.
        family: Casework trials take wrong cameras only from the same family.

    Examples:
        >>> flat = {file.name: file for file in Path("references/alpha").iterdir()}
        >>> device = Device("alpha", flat, {"coffee": "questioned/alpha.jpg"})
        >>> len(device.flat), len(device.natural)
        (8, 1)
    """

    name: str
    flat: Mapping[str, ImageLike] = field(repr=False)
    natural: Mapping[str, ImageLike] = field(repr=False)
    simulated: bool = False
    videos: Path | None = None
    shoot: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = field(
        default=None, repr=False
    )
    family: str = ""


@dataclass(frozen=True)
class Study:
    """The camera of interest, and the other cameras that it must be told apart from.

    Attributes:
        device: The camera that a network is trained for.
        others: The wrong cameras, which validate and calibrate it.

    Examples:
        >>> study = Study(Device("alpha", {}, {}), [Device("beta", {}, {})])
        >>> [device.name for device in study.devices]
        ['alpha', 'beta']
    """

    device: Device
    others: Sequence[Device]

    @property
    def devices(self) -> list[Device]:
        """All cameras of the study, with the camera of interest first."""
        return [self.device, *self.others]


def public_dataset(
    data_root: str | None, dataset: str, device: str, peers: Sequence[str] = ()
) -> Study:
    """Study a device under `data_root/dataset`, against those `peers` that are present."""
    root = Path(data_root or "<data_root>").expanduser() / dataset
    advice = SOURCES[dataset]
    if not data_root:
        advice += " Then set data_root=DIR, or the variable SPN_DATA."
    others = [
        read_device(root / peer, peer)
        for peer in peers
        if peer != device and (_photos_in(root / peer) / "nat").is_dir()
    ]
    own = _complete_device(root / device, device, advice)
    if forged := rtd.find_camera(data_root, device):
        # The forgeries were cut from RAISE's photos, which a network must therefore not train on.
        sources = {forgery.stem.casefold() for _, forgery in rtd.with_originals(forged)}
        kept = {n: p for n, p in own.natural.items() if Path(n).stem.casefold() not in sources}
        own = replace(own, natural=kept)
    return Study(own, others)


def folder(path: str, others: str | Sequence[str] = ()) -> Study:
    """Study the user's camera in `path/flat` and `path/nat`, against the folders `others`."""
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


def focused(study: Study, name: str | None) -> Study:
    """The study with the named one of its cameras as the camera of interest."""
    if name is None:
        return study
    devices = {device.name: device for device in study.devices}
    if (chosen := devices.pop(str(name), None)) is None:
        raise MissingDataError(f"there is no camera {name}; choose from {', '.join(devices)}")
    return Study(chosen, list(devices.values()))


def read_device(path: Path, name: str) -> Device:
    """Read flat fields from `path/flat`, and ordinary photos from `path/nat` or else `path`."""
    if not path.is_dir():
        raise MissingDataError(f"expected a folder of photos at {path}")
    videos, path = path / "videos", _photos_in(path)
    flat = list_visible_photos([path / "flat"]) if (path / "flat").is_dir() else []
    natural = list_visible_photos([path / "nat" if (path / "nat").is_dir() else path])
    return Device(
        name,
        {photo.relative_to(path).as_posix(): photo for photo in flat},
        {photo.relative_to(path).as_posix(): photo for photo in natural if photo not in flat},
        videos=videos if videos.is_dir() else None,
    )


def _photos_in(device: Path) -> Path:
    """The folder that holds flat/ and nat/. In VISION, that is the device's images/."""
    is_vision = device.parent.name == "vision" and not (device / "nat").is_dir()
    return device / "images" if is_vision or (device / "images" / "nat").is_dir() else device


def _complete_device(path: Path, name: str, advice: str) -> Device:
    flat, natural = (_photos_in(path) / part for part in ("flat", "nat"))
    if not (flat.is_dir() and natural.is_dir()):
        raise MissingDataError(f"expected the photos of {name} in {flat} and {natural}. {advice}")
    return read_device(path, name)
