"""Devices whose photos are already divided into references and probes."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from spn.datasets.devices import Device, Study
from spn.datasets.splits import split_device
from spn.errors import MissingDataError
from spn.media.files import list_photos
from spn.media.images import ImageLike

LAYOUTS = (("reference", "probe"), ("flat", "nat"))

Photos = dict[str, ImageLike]


def device_tree(path: str, only: str = "*") -> Study:
    """Every device in or below `path` whose name fits `only`. Its parent folder is its family."""
    root = Path(str(path)).expanduser().resolve()
    layouts = {
        found.parent: (references, probes)
        for references, probes in reversed(LAYOUTS)
        for found in root.rglob(references)
        if found.is_dir() and found.with_name(probes).is_dir()
    }
    # VISION keeps a device's photos in images/.
    homes = {folder: folder.parent if folder.name == "images" else folder for folder in layouts}
    repeats = Counter(home.name for home in homes.values())
    devices = []
    for folder, home in sorted(homes.items()):
        name = home.name if repeats[home.name] == 1 else "-".join(home.relative_to(root).parts)
        if fnmatchcase(name, str(only)):
            references, probes = (_photos(folder, part) for part in layouts[folder])
            devices.append(Device(name, references, probes, family=str(home.parent)))
    if not devices:
        raise MissingDataError(
            f"expected folders named {only} in or below {root}, "
            "each with reference/ and probe/, or with flat/ and nat/"
        )
    return Study(devices[0], devices[1:])


def references_and_probes(device: Device, seed: int, limit: int | None) -> tuple[Photos, Photos]:
    """At most `limit` of each. If a device has no references, some ordinary photos serve."""
    if device.flat:
        return first(device.flat, limit), first(device.natural, limit)
    split = split_device(device, seed)
    references, probes = (
        first({shot.name: shot.image for shot in shots}, limit)
        for shots in (split.fingerprint, split.test + split.validation + split.training)
    )
    return references, probes


def first(photos: Mapping[str, ImageLike], count: int | None) -> Photos:
    """The first `count` photos, or all of them if `count` is None."""
    return dict(islice(photos.items(), count))


def _photos(device: Path, part: str) -> Photos:
    return {photo.relative_to(device).as_posix(): photo for photo in list_photos([device / part])}
