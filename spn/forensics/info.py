"""Describing any file that this program writes or reads."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors

from spn.errors import InputError, SpnError
from spn.forensics.cameras.camera import SUFFIX, Camera
from spn.forensics.cameras.notes import camera_notes
from spn.forensics.inputs import size_text
from spn.forensics.signing.signature import SUFFIX as SIGNATURE_SUFFIX
from spn.forensics.signing.signature import Signature
from spn.media.formats import HEAD, PHOTO_SUFFIXES, is_photo
from spn.media.images import read_orientation, read_photo
from spn.media.video import Clip, is_video
from spn.networks.weights import Weights
from spn.storage import StrPath, reading, unpack

Description = dict[str, Any]

OWN_SUFFIXES = {SUFFIX, SIGNATURE_SUFFIX, ".safetensors"}
NOTABLY_BLIND = 0.2
# The least `Camera.quality` of each grade.
_GRADES = {"good": 0.12, "fair": 0.04, "weak": 1e-9, "none found": 0.0}


def grade(camera: Camera) -> str:
    """Return the fingerprint's quality in a word."""
    if len(camera.references) < 2 or not camera.has_record:
        return "unknown"
    return next(word for word, least in _GRADES.items() if camera.quality >= least)


def summary(camera: Camera, left_out: int) -> str:
    """Describe a camera that has just been enrolled, in a few sentences."""
    count, word = len(camera.references), grade(camera)
    text = f"{count} reference{'s' * (count > 1)} of {size_text(camera.shape)}"
    text += f", {left_out} left out" * (left_out > 0) + f"; {camera.extractor.name} extractor. "
    if word == "unknown":
        text += "Its quality cannot be measured from one reference."
    elif camera.quality:
        text += f"Quality is {word}: {camera.quality:.0%} of the fingerprint is pattern."
    else:
        text += "The centres of the references share no measurable pattern."
    if (blind := _blind_share(camera)) > NOTABLY_BLIND:
        text += (
            f" {blind:.0%} of the frame is unusable: black, clipped, or the same scene throughout."
        )
    text = " ".join([text, *camera_notes(camera)])
    return text + " Add bright, blank photos with --add." * (word != "good")


def describe_file(path: StrPath) -> Description:
    """Describe a file by its content, as JSON values. A damaged file raises an error."""
    try:
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file")
        with Path(path).open("rb") as file:
            head = file.read(HEAD)
            file.seek(0)
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error
    return {**_described(path, head), "sha256": sha256}


def _described(path: StrPath, head: bytes) -> Description:
    suffix = Path(path).suffix.lower()
    if head[8:10] == b'{"':
        return _stored(path)
    if head.startswith(b"SQLite format") and suffix == ".progress":
        return {"kind": "progress of a batch", "results": Path(path).stem}
    if is_video(path):
        clip = Clip(path)
        return {
            "kind": "video",
            **_size(clip.shape),
            "frames": clip.length,
            "damaged": clip.damaged,
        }
    if is_photo(head) or suffix in PHOTO_SUFFIXES:
        photo, orientation = read_photo(path), read_orientation(path)
        pixels = photo.pixels
        return {
            "kind": "photo",
            "format": photo.metadata.format,
            **_size(pixels.shape),
            "bits": 8 * pixels.itemsize,
            "colour": pixels.ndim == 3,
            "orientation": orientation if isinstance(orientation, int) else 1,
            "damage": photo.damage,
            "metadata": asdict(photo.metadata),
        }
    if suffix in OWN_SUFFIXES - {SIGNATURE_SUFFIX}:
        return _stored(path)
    try:
        signature = Signature.load(path)
    except SpnError as error:
        if suffix == SIGNATURE_SUFFIX:
            raise
        raise InputError(f"{path} is not a camera, signature, model, photo or video") from error
    return {
        "kind": "signature",
        "model": signature.model,
        "keyed": signature.keyed,
        "stated_signer": signature.signer,
        "stated_time": signature.signed_at,
        "bytes": len(bytes(signature)),
        "shorter_side": round(signature.shorter_side),
    }


def _stored(path: StrPath) -> Description:
    with reading(path, "camera or model"), safetensors.safe_open(path, "numpy") as file:
        label = json.loads(file.metadata()["spn"])
        kind, version = label["format"], label["version"]
    if kind == "camera":
        details = _camera(Camera.load(path))
    elif kind == "weights":
        details = _weights(Weights.load(path))
    else:
        arrays, details = unpack(path, kind, 1)
        details["parameters"] = sum(array.size for array in arrays.values())
    return {"kind": kind, "version": version, **details}


def _camera(camera: Camera) -> Description:
    if camera.record:
        list(camera.record.arrays.values())  # Reading an array checks it.
    extractor = camera.extractor
    return {
        "name": camera.name,
        **_size(camera.shape),
        "extractor": extractor.name,
        "network": extractor.identity if extractor.weights else None,
        "references": len(camera.references),
        "grade": grade(camera),
        "quality": camera.quality,
        "strength": camera.strength,
        "blind_share": _blind_share(camera),
        "uniqueness": camera.uniqueness,
        "controls": [control.fields() for control in camera.controls],
        "notes": camera_notes(camera),
        "can_add": camera.has_record,
        "findings": [asdict(finding) for finding in camera.findings],
    }


def _blind_share(camera: Camera) -> float:
    return float((camera.fingerprint == 0).mean())


def _weights(weights: Weights) -> Description:
    return {
        "architecture": weights.architecture,
        "parameters": sum(array.size for array in weights.parameters.values()),
        "camera": weights.camera or "any",
        "digest": weights.digest,
        "steps": weights.training.get("steps"),
        "calibration": asdict(weights.calibration),
    }


def _size(shape: tuple[int, ...]) -> Description:
    return {"width": shape[1], "height": shape[0]}
