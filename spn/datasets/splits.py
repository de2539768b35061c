"""Dividing a camera's photos into sets that never overlap."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from spn.datasets.devices import Device
from spn.errors import MissingDataError
from spn.media.images import ImageLike, describe

PAPER_TRAINING_PHOTOS = 100
MOST_VALIDATION_PHOTOS = 10
MOST_ORDINARY_REFERENCES = 12
RECORD = "split.json"


class Shot(NamedTuple):
    """A photo's name and digest, with the path or array from which it can be read."""

    name: str
    sha256: str
    image: ImageLike


@dataclass(frozen=True)
class Split:
    """One device's photos, divided by role.

    Attributes:
        shape: The size of its photos. Those of another size are left out.
        fingerprint: The references from which its fingerprint is estimated.
        left_out: For each photo that has no role, the reason.
    """

    device: Device
    shape: tuple[int, int]
    seed: int
    fingerprint: list[Shot] = field(repr=False)
    training: list[Shot] = field(repr=False)
    validation: list[Shot] = field(repr=False)
    test: list[Shot] = field(repr=False)
    left_out: dict[str, str]

    def record(self) -> dict[str, Any]:
        """Every photo's role and digest, as JSON values."""
        roles = ("fingerprint", "training", "validation", "test")
        photos = {role: {shot.name: shot.sha256 for shot in getattr(self, role)} for role in roles}
        return {
            "seed": self.seed,
            "simulated": self.device.simulated,
            **photos,
            "left_out": self.left_out,
        }


def split_devices(devices: Iterable[Device], seed: int, limit: int | None = None) -> list[Split]:
    """Split each device, refusing a photo that is filed under two of them."""
    splits = [split_device(device, seed, limit) for device in devices]
    check_apart(splits)
    return splits


def check_apart(splits: Iterable[Split]) -> None:
    """Refuse a photo that is filed under two devices."""
    owners: dict[str, str] = {}
    for split in splits:
        for shot in split.fingerprint + split.training + split.validation + split.test:
            if (owner := owners.setdefault(shot.sha256, split.device.name)) != split.device.name:
                raise MissingDataError(
                    f"{shot.name} is filed under both {owner} and {split.device.name}"
                )


def split_device(device: Device, seed: int, limit: int | None = None) -> Split:
    """Divide a device's photos. Training gets the paper's 100 if there are 120, or else half.

    The order comes from the photos' contents and the seed, so renaming files changes nothing.
    `limit` then keeps only the first photos of each role.
    """
    images = {**device.flat, **device.natural}
    described = {name: describe(image) for name, image in images.items()}
    sizes = Counter(described[name][1] for name in device.flat or device.natural)
    shape = sizes.most_common(1)[0][0]
    left_out: dict[str, str] = {}
    seen: dict[str, str] = {}

    def usable(photos: Mapping[str, ImageLike]) -> list[Shot]:
        shots = []
        for name, image in photos.items():
            digest, own_shape = described[name]
            if own_shape != shape:
                left_out[name] = "its size differs from the fingerprint's"
            elif (first := seen.setdefault(digest, name)) != name:
                left_out[name] = f"it is a copy of {first}"
            else:
                shots.append(Shot(name, digest, image))
        return sorted(shots, key=lambda shot: shot.sha256)

    flat, natural = usable(device.flat), usable(device.natural)
    natural = [natural[index] for index in np.random.default_rng(seed).permutation(len(natural))]
    if len(natural) < (least := 3 if flat else 4):
        raise MissingDataError(
            f"{device.name} needs at least {least} different ordinary photos of "
            f"{shape[1]} x {shape[0]} pixels, and has {len(natural)}"
        )
    if not flat:
        count = min(MOST_ORDINARY_REFERENCES, len(natural) // 3)
        flat, natural = natural[:count], natural[count:]
    training = PAPER_TRAINING_PHOTOS if len(natural) >= 120 else len(natural) // 2
    held_out = natural[training:]
    validation = min(MOST_VALIDATION_PHOTOS, max(1, len(held_out) // 4))
    roles = flat, natural[:training], held_out[:validation], held_out[validation:]
    fingerprint, trained, validated, test = (shots[:limit] for shots in roles)
    return Split(device, shape, seed, fingerprint, trained, validated, test, left_out)


def record_splits(splits: Iterable[Split]) -> str:
    """The text of a run's `RECORD` file."""
    return json.dumps({split.device.name: split.record() for split in splits}, indent=1)


def unseen(shots: Iterable[Shot], seen: Collection[str]) -> list[Shot]:
    """The shots whose digests are not among `seen`."""
    return [shot for shot in shots if shot.sha256 not in seen]


def interleave(groups: Sequence[Sequence[Shot]]) -> list[Shot]:
    """The first of each group, then the second of each, so that any prefix is balanced."""
    longest = max(map(len, groups), default=0)
    return [group[rank] for rank in range(longest) for group in groups if rank < len(group)]
