"""`spn demo`, its four reports, and the examples of the API reference, which use its files."""

import contextlib
import doctest
import hashlib
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import spn
import spn.batch
import spn.plugins
from spn.cli import app

REPORTS = {
    "report.html": ("questioned", "4 of 6 files carry the sensor pattern"),
    "cluster.html": ("unsorted", "9 of 9 files fall into 3 groups"),
    "verify.html": ("edited", "alteration were found in 1 of 3 files"),
    "localize.html": ("edited/pasted.jpg", "lacks its camera's sensor pattern"),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert not app(["demo", "--out", str(folder)], standalone_mode=False)
    return folder, out.getvalue()


def test_every_answer_is_what_was_simulated(demo):
    folder, out = demo
    rows = {words[0]: words[1:3] for line in out.splitlines() if len(words := line.split()) > 3}
    assert [rows[file] for file in rows if file.startswith("questioned")] == [
        *[["match", "alpha"]] * 2,
        *[["match", "beta"]] * 2,
        ["no_match", "-"],
        ["inconclusive", "-"],
    ]
    groups = [rows[file][0] for file in rows if file.startswith("unsorted")]
    assert sorted(groups[::3]) == ["0", "1", "2"]
    assert groups[::3] == groups[1::3] == groups[2::3]
    assert rows["phones/other_phone.jpg"] == ["inconclusive", "-"]
    assert "which says nothing of the device" in out
    verdicts = {Path(file).stem: rows[file][0] for file in rows if file.startswith("edited")}
    assert verdicts == {
        "only_cropped_mirrored": "reframed",
        "only_shrunk": "authentic",
        "pasted": "tampered",
    }
    assert re.search(r"\$ spn compare .*\nmatch ", out)
    assert out.endswith(f"{folder / 'report.html'}\n")


@pytest.mark.parametrize("module", [spn, spn.batch, spn.plugins], ids=lambda each: each.__name__)
def test_every_public_name_has_examples_that_hold(module, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo[0], tmp_path / "demo"))
    public = {name: getattr(module, name) for name in module.__all__}
    # These are the imports that docs/api/index.md tells the reader to make.
    imported = {"spn": spn, "np": np, "Path": Path} | ({} if module is spn else public)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    for name, each in public.items():
        tests = doctest.DocTestFinder().find(each, name, globs=imported)
        assert sum(runner.run(test).attempted for test in tests), f"{name} has no example"
    assert not runner.failures


def test_a_second_demo_replaces_nothing(demo, run_spn):
    assert run_spn("demo", "--out", demo[0])[0] == 2


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_with_its_verdict_and_ends_with_its_digests(demo, open_page, name):
    (inputs, verdict), page = REPORTS[name], open_page(demo[0] / name)
    sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert sections[:3] + sections[-2:] == ["verdict", "limits", "evidence", "signature", "repeat"]
    assert verdict in page.inner_text("#verdict")
    assert "is not a person" in page.inner_text("#limits")
    assert "simulated" in page.inner_text("header")
    listed = page.inner_text("#inputs")
    for file in list((demo[0] / inputs).glob("*")) or [demo[0] / inputs]:
        assert f"{file.name}\n{hashlib.sha256(file.read_bytes()).hexdigest()}" in listed


def test_identification_shows_each_kind_of_evidence(demo, open_page):
    page = open_page(demo[0] / "report.html")
    clip = page.locator("article", has_text="beta_clip.mp4")
    assert clip.locator("figcaption b").all_inner_texts() == [
        "Score against wrong cameras.",
        "Correlation peak.",
        "Peak strength (PCE).",
        "PCE against frames.",
    ]
    found = re.search(
        r"90 pixels right of and 40 pixels below the sensor's, scaled by (0\.\d+)",
        page.inner_text("#evidence"),
    )
    assert float(found[1]) == pytest.approx(0.8, abs=0.002)
    camera = hashlib.sha256((demo[0] / "cameras/beta.spn").read_bytes()).hexdigest()
    assert camera in page.inner_text("#sources")
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 10


def test_the_printed_command_repeats_the_result(demo, open_page, run_spn, monkeypatch):
    monkeypatch.chdir(demo[0])
    page = open_page(demo[0] / "verify.html")
    _, *words, _ = shlex.split(page.inner_text("#command"))
    status, out, _ = run_spn(*words, "again.html", "--json")
    assert status == 1
    for row in map(json.loads, out.splitlines()):
        assert f"Distance {row['distance']:.3f}" in page.inner_text("#inputs")
