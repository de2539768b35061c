import pickle

import h5py
import numpy as np
import pytest
import scipy.io

import spn
from spn.prnu.correlation import correlation


@pytest.fixture
def pattern(rng):
    return 0.004 * rng.standard_normal((96, 128))


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_a_fingerprint_goes_out_and_comes_back(study, cameras, tmp_path, run_spn, suffix):
    cameras[0].save(tmp_path / "a.spn")
    path = tmp_path / f"a{suffix}"
    assert run_spn("export", tmp_path / "a.spn", "-o", path)[0] == 0
    assert run_spn("export", tmp_path / "a.spn", "-o", path)[0] == 2
    assert run_spn("import", path, "-o", path, "--force")[0] == 2
    assert run_spn("import", path, "-o", tmp_path / "back.spn")[0] == 0
    written = np.load(path) if suffix == ".npy" else scipy.io.loadmat(path)["Fingerprint"]
    assert np.array_equal(written, cameras[0].classical().fingerprint)
    back = spn.Camera.load(tmp_path / "back.spn")
    assert np.array_equal(back.fingerprint, written)
    assert spn.identify(study.device.natural["nat/000"], back, "none").camera == "back"


def test_the_forms_that_matlab_saves(tmp_path, pattern):
    cell = np.empty((1, 3), object)
    cell[0] = [pattern] * 3
    scipy.io.savemat(tmp_path / "cell.mat", {"RP": cell, "sigma": 3.0}, do_compression=True)
    scipy.io.savemat(tmp_path / "colour.mat", {"K": np.dstack([pattern] * 3)})
    scipy.io.savemat(tmp_path / "four.mat", {"K": pattern}, format="4")
    model = {"prnu": pattern, "weights": -pattern, "name": "Sony", "predictor": {"order": 2}}
    scipy.io.savemat(tmp_path / "struct.mat", {"camera_model": model})
    with h5py.File(tmp_path / "large.mat", "w", userblock_size=512) as file:
        file["camera_model/prnu"] = pattern.T
        file["elsewhere"] = h5py.ExternalLink("other.mat", "prnu")
    with (tmp_path / "large.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    for path in tmp_path.iterdir():
        assert correlation(spn.import_fingerprint(path).fingerprint, pattern) > 0.97, path.name

    scipy.io.savemat(path := tmp_path / "two.mat", {"A": pattern, "B": -pattern})
    with pytest.raises(spn.InputError, match="A, B; choose"):
        spn.import_fingerprint(path)
    assert correlation(spn.import_fingerprint(path, variable="B").fingerprint, pattern) < -0.97


def test_what_a_model_shares_is_removed(tmp_path, pattern, rng):
    np.save(tmp_path / "a.npy", pattern + 0.004 * rng.standard_normal(128))
    assert correlation(spn.import_fingerprint(tmp_path / "a.npy").fingerprint, pattern) > 0.97


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path, k: np.save(path, {"K": k}, allow_pickle=True), "pickled"),
        (lambda path, k: path.write_bytes(pickle.dumps(k)), "pickles are never"),
        (lambda path, k: np.save(path, k * np.nan), "not finite"),
        (lambda path, k: np.save(path, k.ravel()), "no fingerprint"),
        (lambda path, k: np.save(path, k > 0), "no fingerprint"),
        (lambda path, k: path.write_bytes(b"\x93NUMPY\x01\x00"), "damaged"),
        (lambda path, k: path.write_bytes(b"MATLAB 5.0"), "damaged"),
        (lambda path, k: None, "No such file"),
    ],
)
def test_bad_files_are_refused(tmp_path, pattern, write, message):
    write(path := tmp_path / "a.npy", pattern)
    with pytest.raises(spn.FormatError, match=message):
        spn.import_fingerprint(path)
