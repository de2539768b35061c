"""The commands of `spn-data`, against a server on this machine and generated trees."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from spn.datasets.devices import public_dataset
from spn.datasets.public import transfer
from spn.datasets.video.encoding import write_clip
from spn.experiments.data import main

D01, D03 = "D01_Samsung_GalaxyS3Mini", "D03_Huawei_P9"
PHOTO = f"{D01}/images/nat/D01_I_nat_0001.jpg"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, asked = self.server, self.headers["Range"]
        host.requests.append((self.path, asked))
        if (body := host.files.get(self.path)) is None:
            return self.send_error(404)
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        partial = asked and host.resumes and self.headers["If-Range"] == tag
        start = int(asked[6:-1]) if partial else 0
        self.send_response(206 if partial else 200)
        if partial:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if host.resumes:
            self.send_header("Content-Length", len(body) - start)
        self.send_header("ETag", tag)
        self.end_headers()
        cuts = host.cuts.get(self.path)
        self.wfile.write(body[start:][: cuts.pop() if cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "PAUSE", 0)
    monkeypatch.setattr(transfer, "CHUNK", 100)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.cuts, server.requests, server.resumes = {}, {}, [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def spn_data(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["spn-data", *arguments, "--data-root", str(tmp_path)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def encoded(pixels, kind):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def noise(rng):
    return rng.integers(0, 256, (64, 96, 3), np.uint8)


def write(root, files):
    for name, body in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(body)


@pytest.fixture
def vision(host, rng, tmp_path_factory):
    """Serves two devices, and gives the arguments that download from it."""
    write_clip(clip := tmp_path_factory.mktemp("clip") / "a.mp4", [noise(rng)] * 3)
    files = {
        f"{device}/images/{kind}/{device[:3]}_I_{kind}_{n:04}.jpg": encoded(noise(rng), "JPEG")
        for device in (D01, D03)
        for kind in ("flat", "nat", "natWA")
        for n in range(1, 5)
    }
    files |= {f"{D03}/videos/flat/D03_V_flat_still_000{n}.mp4": clip.read_bytes() for n in (1, 2)}
    listing = "".join(f"{host.url}/elsewhere/dataset/{name}\r\n" for name in files)
    host.files = {f"/dataset/{name}": body for name, body in files.items()}
    host.files["/VISION_files.txt"] = listing.encode()
    return "download", "vision", "--url", f"{host.url}/VISION_files.txt"


def test_chosen_devices_arrive_once_and_pass_the_check(host, vision, spn_data, tmp_path):
    assert spn_data(*vision, "D03", "--videos")[0] == 0
    root = tmp_path / "vision"
    files = [path.relative_to(root).as_posix() for path in root.rglob("D*.*")]
    assert len(files) == 9  # Neither the copies, nor the clip that the errata withdraw.
    assert all((root / name).read_bytes() == host.files[f"/dataset/{name}"] for name in files)
    assert public_dataset(tmp_path, "vision", D03).device.videos == root / D03 / "videos"

    status, text = spn_data("check", "vision")
    assert status == 0
    assert "4 of 118 flat fields, 4 of 237 ordinary photos, 1 clips" in text

    changed = sorted(files)[0]
    (root / changed).write_bytes(host.files[f"/dataset/{PHOTO}"])
    status, text = spn_data("check", "vision")
    assert (status, text.count("has changed")) == (2, 1)
    host.requests.clear()
    assert spn_data(*vision, "D03", "--videos")[0] == 0
    assert [path for path, _ in host.requests] == ["/VISION_files.txt", f"/dataset/{changed}"]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_later_command_continues_a_cut_file(host, vision, spn_data, tmp_path, rng, replaced):
    served, stored = f"/dataset/{PHOTO}", tmp_path / "vision" / PHOTO
    host.cuts[served] = [200] * transfer.ATTEMPTS
    status, text = spn_data(*vision, "D01")
    assert (status, "1 of 8 files failed" in text, stored.exists()) == (2, True, False)

    if replaced:
        host.files[served] = encoded(noise(rng), "JPEG")
    assert spn_data(*vision, "D01")[0] == 0
    assert host.requests[-1] == (served, "bytes=1000-")
    assert stored.read_bytes() == host.files[served]
    assert not list(stored.parent.glob(".*"))


@pytest.mark.parametrize("body", [b"<html>Please log in</html>", None])
def test_what_is_not_a_photo_is_not_kept(host, vision, spn_data, tmp_path, body):
    host.files[f"/dataset/{PHOTO}"] = body
    status, text = spn_data(*vision, "D01")
    assert (status, "D01_I_nat_0001.jpg could not be downloaded" in text) == (2, True)
    assert len(list((tmp_path / "vision" / PHOTO).parent.iterdir())) == 3


def test_bad_choices_are_refused_before_any_request(host, vision, spn_data):
    assert spn_data(*vision, "D99") == (
        2,
        "error: VISION has no device D99; choose D01 to D35, paper or all\n",
    )
    assert spn_data(*vision)[0] == 2
    assert "dresden/DEVICE/flat" in spn_data("download", "dresden")[1]
    assert "casia1/Au" in spn_data("check", "casia1")[1]
    assert not host.requests


def test_the_rtd_survives_a_host_that_cuts_silently_and_cannot_resume(
    host, spn_data, tmp_path, rng
):
    camera = "data-images/Nikon_D7000"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("r01t", "r02t"):
            for folder in ("pristine", "tampered-realistic"):
                archive.writestr(f"{camera}/{folder}/{name}.TIF", encoded(noise(rng), "TIFF"))
            archive.writestr(
                f"{camera}/ground-truth/{name}.PNG", encoded(noise(rng)[..., 0], "PNG")
            )
    host.files["/rtd.zip"], host.cuts["/rtd.zip"], host.resumes = buffer.getvalue(), [5000], False
    for _ in range(2):
        assert spn_data("download", "rtd", "--url", f"{host.url}/rtd.zip")[0] == 0
        assert len(host.requests) == 2
    assert not list(tmp_path.rglob("*.zip"))
    status, text = spn_data("check", "rtd")
    assert (status, "Nikon_D7000: 2 of 55 forgeries" in text) == (0, True)

    names = ["flat/a.TIF", *(f"nat/r0{n}t.TIF" for n in range(1, 7))]
    write(tmp_path / "raise/Nikon_D7000", {name: encoded(noise(rng), "TIFF") for name in names})
    assert list(public_dataset(tmp_path, "raise", "Nikon_D7000").device.natural) == names[3:]
    assert spn_data("check", "raise")[0] == 0

    (tmp_path / "rtd" / camera / "ground-truth/r02t.PNG").unlink()
    status, text = spn_data("check", "rtd")
    assert (status, "r02t.TIF has no mask" in text) == (2, True)


def test_the_check_names_each_fault_in_dresden(spn_data, tmp_path, rng):
    root = tmp_path / "dresden"
    names = [
        f"{kind}/Nikon_D70_0_{kind == 'nat':d}{n}.JPG" for kind in ("flat", "nat") for n in range(3)
    ]
    write(root / "Nikon_D70_0", {name: encoded(noise(rng), "JPEG") for name in names})
    assert spn_data("check", "dresden")[0] == 0
    whole = encoded(noise(rng), "JPEG")
    faults = {
        "Nikon_D70_0/nat/Nikon_D70_0_77.JPG": whole[:2000],
        "Nikon_D70_0/nat/Nikon_D70s_0_78.JPG": whole,
        "Nikon_D70_1/Nikon_D70_1_79.JPG": whole,
    }
    write(root, faults)
    status, text = spn_data("check", "dresden")
    problems = [line for line in text.splitlines() if line.startswith("problem")]
    assert (status, len(problems)) == (2, 3)
    assert all(
        word in text for word in ("_77.JPG", "_78.JPG is not named", "photos of Nikon_D70_1")
    )


def test_the_check_pairs_casia(spn_data, tmp_path, rng):
    original = encoded(noise(rng), "JPEG")
    files = {"Au/Au_ani_0001.jpg": original, "Sp/Sp_S_NNN_A_ani0001_ani0001_0001.jpg": original}
    write(tmp_path / "casia1", files)
    status, text = spn_data("check", "casia1")
    assert (status, "1 of 916 pairs" in text) == (0, True)
