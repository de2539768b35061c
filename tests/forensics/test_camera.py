import hashlib
import pickle
import tracemalloc

import numpy as np
import pytest

import spn
from spn.forensics import extractors
from spn.storage import pack


def test_a_camera_survives_its_file(study, cameras, tmp_path, monkeypatch):
    cameras[0].save(path := tmp_path / "new/a.spn")
    monkeypatch.setattr(extractors, "_shipped", None)  # A later release ships other weights.
    loaded = spn.Camera.load(path)
    photo = study.device.natural["nat/000"]
    assert spn.identify(photo, loaded) == spn.identify(photo, cameras[0])
    assert loaded.references == tuple(
        hashlib.sha256(p).hexdigest() for p in study.device.flat.values()
    )


def test_a_file_is_replaced_only_on_request_and_whole(cameras, tmp_path, monkeypatch):
    cameras[0].save(path := tmp_path / "a.spn")
    with pytest.raises(spn.OutputError, match="exists"):
        cameras[1].save(path)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        with pytest.raises(spn.OutputError, match="No space"):
            cameras[1].save(path, force=True)
    assert list(tmp_path.iterdir()) == [path]
    assert spn.Camera.load(path).name == cameras[0].name
    cameras[1].save(path, force=True)
    assert spn.Camera.load(path).name == cameras[1].name


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b"simulated_0", b"simulated_9"), "checksum"),
        (lambda data: pickle.dumps({"fingerprint": 1}), "not a camera"),
        (lambda data: pack("camera", 99, {}, {}), "upgrade"),
        (lambda data: pack("weights", 1, {}, {}), "is a weights file"),
    ],
)
def test_bad_files_are_named(cameras, tmp_path, spoil, message):
    cameras[0].save(path := tmp_path / "a.spn")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(spn.FormatError, match=message):
        spn.Camera.load(path)


def test_enrolment_refuses_nothing_and_mixed_sizes(study):
    photo = study.device.flat["flat/000"]
    for images, message in (
        ([], "no usable"),
        ([photo, photo[:99]], "512 x 99"),
        ([photo[:9]], "at least"),
    ):
        with pytest.raises(spn.InputError, match=message):
            spn.enroll(images, extractor="wavelet")


def test_a_repeated_photo_counts_once(study):
    photo = study.device.flat["flat/000"]
    camera = spn.enroll([photo, photo.copy()], extractor="wavelet")
    assert (len(camera.references), camera.strength) == (1, 0)


def test_enrolment_memory_does_not_grow(rng):
    def peak(count):
        tracemalloc.start()
        spn.enroll(
            (rng.integers(256, size=(256, 256, 3), dtype=np.uint8) for _ in range(count)),
            extractor="wavelet",
        )
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(60) < 1.2 * peak(6)
