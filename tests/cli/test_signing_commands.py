"""`spn sign` and `spn verify`, as a user types them."""

import json
import os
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
    expected.append(("signed/day 2/b (1).png", 1, "different"))
    for file, status, word in [*expected, ("cropped.png", 3, "cropped"), ("missing.png", 2, "")]:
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
    assert (status, [row["code"] for row in rows]) == (3, ["reframed", "unchanged"])
    assert [Path(row["source"]) for row in rows] == [Path("sigs/a.png.sig")] * 2

    Path("signed/day 2/b (1).png").rename("a.png")
    (row,) = run("verify", "a.png", "--signature", "sigs", "--json")[1]
    assert (row["verdict"], Path(row["source"]).name) == ("authentic", "b (1).png.sig")


def test_the_original_serves_as_a_signature_but_not_under_a_key(run, monkeypatch):
    command = "verify", "copies/a.jpg", "--signature", "signed/a.png"
    status, (row,) = run(*command, "--json", "--report", "r.html")
    assert (status, row["model"], len(row["regions"])) == (1, "original", 1)
    monkeypatch.setenv("SPN_KEY", "open sesame, please")
    assert run(*command)[0] == 2


def test_a_report_shows_the_signer_and_the_part_that_is_left(run):
    fingerprint = run("keygen", "-o", "desk")[1].split()[-1]
    time = "--time", "2031-05-06T14:00:00+02:00"
    assert run("sign", "signed/a.png", "-o", "a.sig", "--key-file", "desk.pub")[0] == 2
    assert run("sign", "signed/a.png", "-o", "a.sig", "--key-file", "desk.key", *time)[0] == 0
    options = "--signature", "a.sig", "--key-file", "desk.pub", "--report", "r.html"
    assert run("verify", "cropped.png", "signed/a.png", *options)[0] == 3
    page = Path("r.html").read_text("utf-8")
    for words in fingerprint, "2031-05-06T12:00:00+00:00", "13% to 100% of its width", "<svg":
        assert words in page
    assert "No alteration found" in page
    assert "Authentic" not in page


def test_redirected_output_is_a_signature_file(run):
    Path("a.sig").write_text(run("sign", "signed/day 2/b (1).png")[1])
    assert run("verify", "copies/day 2", "--signature", "a.sig")[0] == 0
    Path("all.sig").write_text(run("sign", "signed")[1])
    with pytest.raises(spn.SpnError, match="several"):
        spn.Signature.load("all.sig")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_that_nobody_writes_to_is_an_error(run):
    os.mkfifo("pipe.sig")
    assert run("verify", "cropped.png", "--signature", "pipe.sig")[0] == 2


def test_the_printed_line_verifies(run):
    line = run("sign", "signed/a.png")[1].split()[-1]
    assert run("verify", "signed/a.png", "--signature", line)[0] == 0
    assert run("verify", "signed/a.png", "--signature", line[:-3])[0] == 2


def test_a_key_comes_from_a_file_or_the_environment(run, monkeypatch):
    Path("key").write_text("open sesame now\n")
    run("sign", "signed/a.png", "-o", "a.sig", "--key-file", "key")
    for value, status in ("open sesame now", 0), ("open barley", 2), ("", 2):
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
