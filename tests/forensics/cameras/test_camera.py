import hashlib
import os
import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import spn
from spn.forensics import extractors
from spn.forensics.cameras.planes import StoredPlane
from spn.forensics.cameras.record import Record, packed_sums
from spn.prnu.correlation import correlation
from spn.prnu.fingerprint import FingerprintEstimator
from spn.storage import pack


def flipped(data, name):
    """A file's bytes with one bit of one array changed."""
    at = data.index(safetensors.numpy.load(data)[name].tobytes()) + 5
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def test_a_camera_survives_its_file(study, cameras, tmp_path, monkeypatch):
    cameras[0].save(path := tmp_path / "new/a.spn")
    monkeypatch.setattr(extractors, "_shipped", None)  # A later release ships other weights.
    loaded = spn.Camera.load(path)
    photo = study.device.natural["nat/000"]
    assert spn.identify(photo, loaded) == spn.identify(photo, cameras[0])
    assert loaded.references == tuple(
        hashlib.sha256(p).hexdigest() for p in study.device.flat.values()
    )


def test_a_file_is_small_and_a_second_saving_loses_nothing(cameras, tmp_path):
    replace(cameras[0], name="copy").save(path := tmp_path / "a.spn")
    arrays = safetensors.numpy.load_file(path)
    assert arrays["fingerprint"].dtype == np.int8
    assert "universal.mean.zstd" not in arrays
    assert arrays["wavelet.mean.zstd"].nbytes < cameras[0].fingerprint.size
    assert np.array_equal(spn.Camera.load(path).fingerprint, cameras[0].fingerprint)


def test_rounding_keeps_blind_spots_apart_and_survives_a_hot_pixel(rng):
    plane = rng.standard_normal((300, 300), np.float32)
    plane[:50], plane[99, 99] = 0, 200
    stored = StoredPlane.of(plane)
    rounded = stored.decoded()
    assert np.array_equal(rounded == 0, plane == 0)
    assert correlation(rounded[100:], plane[100:]) > 0.998
    assert np.array_equal(StoredPlane.of(rounded).decoded(), rounded)
    assert np.array_equal(stored.levels(np.s_[60:70]) * stored.scale, rounded[60:70])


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
        (lambda data: flipped(data, "fingerprint"), "checksum"),
        (lambda data: data.replace(b"[384,512]", b"[512,384]"), "checksum"),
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


def test_the_record_is_checked_only_when_used(study, cameras, tmp_path):
    cameras[0].save(path := tmp_path / "a.spn")
    path.write_bytes(flipped(path.read_bytes(), "wavelet.mean.zstd"))
    loaded = spn.Camera.load(path)
    assert spn.identify(study.device.natural["nat/000"], loaded, "none").verdict == "match"
    with pytest.raises(spn.FormatError, match="checksum"):
        spn.enroll(study.device.natural["nat/000"], add_to=loaded)


def test_loaded_cameras_are_mapped_and_outlive_their_files(cameras, tmp_path):
    cameras[0].save(path := tmp_path / "a.spn")
    first = spn.Camera.load(path)
    tracemalloc.start()
    loaded = [spn.Camera.load(path) for _ in range(20)]
    assert all(camera.fingerprint.any() for camera in loaded)
    heap = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert heap < 0.3 * 20 * first.fingerprint.nbytes
    assert first.fingerprint.flags.c_contiguous
    assert not first.fingerprint.flags.writeable
    assert first.extractor.name == "wavelet" or loaded[0].extractor is first.extractor
    sent = pickle.loads(pickle.dumps(replace(first, extractor=extractors.WaveletExtractor())))
    assert np.array_equal(sent.fingerprint, first.fingerprint)
    assert np.array_equal(sent.record.signs[1].sizes, first.record.signs[1].sizes)
    if sys.platform != "win32":
        cameras[1].save(path, force=True)
        assert np.array_equal(first.fingerprint, cameras[0].fingerprint)


@pytest.mark.skipif(sys.platform == "win32", reason="sets a POSIX limit")
def test_cameras_hold_no_files_open(rng, tmp_path):
    noise = rng.standard_normal((64, 64), np.float32)
    spn.Camera("a", noise, 0.1, (), extractors.WaveletExtractor()).save(tmp_path / "a.spn")
    code = (
        "import resource, spn, sys; resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64));"
        "print(len([spn.Camera.load(sys.argv[1]) for _ in range(500)]))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.spn"])) == 500


def test_the_classical_twin_is_the_wavelet_camera(study, cameras, tmp_path):
    cameras[0].save(path := tmp_path / "a.spn")
    twin = spn.Camera.load(path).classical()
    direct = spn.enroll(list(study.device.flat.values()), extractor="wavelet")
    assert (twin.name, twin.extractor.name) == (cameras[0].name, "wavelet")
    assert correlation(twin.fingerprint, direct.fingerprint) > 0.997
    assert twin.strength == pytest.approx(direct.strength, rel=0.02)
    bare = replace(cameras[0], record={})
    assert bare.classical() is (bare if bare.extractor.name == "wavelet" else None)


def test_rounded_sums_do_not_make_unrelated_photos_agree(rng):
    """In dark, busy photos a pixel's weight differs most from the stored weight of its block."""
    grounds = rng.random((4, 256, 256)) ** 6 * np.array([250, 40, 250, 40])[:, None, None]
    estimator = FingerprintEstimator(wavelet := extractors.WaveletExtractor(), (256, 256))
    for pixels in grounds.astype(np.uint8):
        estimator.add([wavelet.reference(pixels)], [pixels])
    restored = FingerprintEstimator(wavelet, (256, 256))
    restored.restore(Record(packed_sums(estimator) | {"shape": np.array((256, 256))}).unpacked)
    assert restored.estimate().quality == pytest.approx(estimator.estimate().quality, abs=0.002)


def test_a_file_that_is_overwritten_in_place_is_not_read_as_the_loaded_camera(cameras, tmp_path):
    for number, camera in enumerate(cameras):
        camera.save(tmp_path / f"{number}.spn")
    os.utime(tmp_path / "0.spn", (0, 0))  # It was not written within this tick of the clock.
    loaded = spn.Camera.load(tmp_path / "0.spn")
    (tmp_path / "0.spn").write_bytes((tmp_path / "1.spn").read_bytes())
    with pytest.raises(spn.FormatError, match="overwritten while in use"):
        loaded.fingerprint_levels()
