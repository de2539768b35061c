"""`spn sign` and `spn verify`, as a user types them."""

import json
from pathlib import Path

import pytest
from PIL import Image

import spn


@pytest.fixture
def run(tmp_path, monkeypatch, run_spn, photos, photo, spliced):
    """Run a command among a few photos; return its status and its JSON rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPN_KEY", raising=False)
    pictures = {
        "signed/a.png": photo,
        "signed/day 2/b (1).png": photos[0],
        "copies/a.jpg": spliced,
        "copies/day 2/b (1).webp": photos[0],
        "cropped.png": photo[:, 50:],
    }
    for name, pixels in pictures.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name)

    def run(*arguments):
        status, out, _ = run_spn(*arguments)
        return status, list(map(json.loads, out.splitlines())) if "--json" in arguments else out

    return run


def test_each_verdict_has_its_exit_status(run):
    assert run("sign", "signed/a.png", "-o", "a.sig")[0] == 0
    assert Path("a.sig").read_bytes() == bytes(spn.sign("signed/a.png"))
    expected = [("signed/a.png", 0, "authentic"), ("copies/a.jpg", 1, "tampered")]
    for file, status, word in [*expected, ("cropped.png", 3, "framing"), ("missing.png", 2, "")]:
        found, out = run("verify", file, "--signature", "a.sig")
        assert found == status
        assert word in out


def test_folders_pair_up_by_name_across_formats(run):
    assert run("sign", "signed", "-o", "sigs", "--text")[0] == 0
    assert Path("sigs/day 2/b (1).png.sig").read_text().startswith("spn:")
    status, rows = run("verify", "copies", "--signature", "sigs", "-o", "maps", "--json")
    assert (status, [row["verdict"] for row in rows]) == (1, ["tampered", "authentic"])
    assert rows[0]["regions"][0]["left"] == pytest.approx(40, abs=20)
    assert Image.open("maps/a.jpg.changes.png").size == (384, 256)

    status, rows = run("verify", "cropped.png", "signed/a.png", "--signature", "sigs", "--json")
    assert (status, rows[1]["verdict"]) == (2, "authentic")
    assert "no signatures" in rows[0]["error"]


def test_the_printed_line_verifies(run):
    line = run("sign", "signed/a.png")[1].split()[-1]
    assert run("verify", "signed/a.png", "--signature", line)[0] == 0
    assert run("verify", "signed/a.png", "--signature", line[:-3])[0] == 2


def test_a_key_comes_from_a_file_or_the_environment(run, monkeypatch):
    Path("key").write_text("open sesame\n")
    run("sign", "signed/a.png", "-o", "a.sig", "--key-file", "key")
    for value, status in ("open sesame", 0), ("open barley", 2), ("", 2):
        monkeypatch.setenv("SPN_KEY", value)
        assert run("verify", "signed/a.png", "--signature", "a.sig")[0] == status


def test_nothing_is_replaced_by_accident(run):
    before = Path("cropped.png").read_bytes()
    assert run("sign", "signed/a.png", "-o", "cropped.png")[0] == 2
    assert run("sign", "cropped.png", "-o", "cropped.png", "--force")[0] == 2
    assert Path("cropped.png").read_bytes() == before

    Path("a.png").write_bytes(before)
    status, rows = run("sign", "signed/a.png", "a.png", "-o", "sigs", "--force", "--json")
    assert status == 2
    assert "both" in rows[1]["error"]
