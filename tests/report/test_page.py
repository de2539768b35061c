"""Reports of awkward batches."""

import base64
import hashlib
import html
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import spn
from spn.batch import BatchRun, ClusterJob, IdentifyJob, LocalizeJob, VerifyJob
from spn.forensics.identifying.identification import examine
from spn.report import charts
from spn.report.match import match_evidence
from spn.report.selection import MOST_EXHIBITS, pictured
from spn.report.text import odds, percent

MARKUP = "<img src=x onerror=alert(1)> & {{ 7 * 7 }} $(id) 'q\""

JOBS = IdentifyJob("mine.spn"), LocalizeJob("mine.spn"), VerifyJob("a.sig"), ClusterJob("wavelet")


@pytest.fixture
def photo(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPN_KEY", raising=False)
    Image.fromarray(study.device.natural["nat/000"]).save("a.png", compress_level=1)
    spn.sign("a.png").save("a.sig")
    return Path("a.png")


@pytest.fixture(scope="module")
def camera(study):
    return spn.enroll(study.device.flat.values(), name=MARKUP, extractor="wavelet")


def report_of(job, paths, **options):
    BatchRun(job, paths, report="r.html", force=True, **options).run()
    return Path("r.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_names_stay_text(photo, camera, open_page):
    camera.save("mine.spn")
    named = photo.rename(f"-{MARKUP} 写真.png")
    odd = Path("gpj.\u202e\udcff\n.jpg")
    odd.write_text("not a photo")
    report_of(
        IdentifyJob("mine.spn"),
        [named, odd],
        note=f"</p><script>{MARKUP}",
        case=spn.Case(*[f"</style>{MARKUP}"] * 4),
    )
    page = open_page(Path("r.html"))
    assert page.locator("script, [onerror]").count() == 0
    assert MARKUP in page.inner_text("#verdict")
    assert f"</p><script>{MARKUP}" in page.inner_text("header")
    assert page.inner_text("#case").count(f"</style>{MARKUP}") == 4
    assert str(named) in page.inner_text("article h3")
    assert r"gpj.\u202e\udcff\n.jpg" in page.inner_text("#inputs")
    assert shlex.split(page.inner_text("#command"))[2] == f"./{named}"


def test_unreadable_inputs_are_listed_by_every_kind_of_report(photo, camera):
    camera.save("mine.spn")
    Path("cut.png").write_bytes(cut := photo.read_bytes()[:999])
    Path("empty").mkdir()
    for job in JOBS:
        page = report_of(job, ["cut.png", "absent.jpg", "empty"])
        assert "Nothing could be analysed" in page
        assert page.count(">Not analysed<") == 3
        assert hashlib.sha256(cut).hexdigest() in page


def test_a_photo_that_fits_nowhere_gets_no_charts(photo, camera):
    camera.save("mine.spn")
    Image.open(photo).crop((0, 0, 99, 99)).save("small.png")
    for job in IdentifyJob("mine.spn", "none"), LocalizeJob("mine.spn", "none"):
        page = report_of(job, "small.png")
        assert ">Inconclusive<" in page
        assert page.count("<img") == 1


@pytest.mark.parametrize("key_file", ["secret.key", None])
def test_no_trace_of_a_key_is_written(photo, monkeypatch, key_file):
    key = b"correct-horse-battery-staple"
    Path("secret.key").write_bytes(key)
    monkeypatch.setenv("SPN_KEY", key.decode())
    job = VerifyJob(spn.sign(photo, key=key), key_file=key_file)
    # As `spn verify *` would. The key's SHA-256 seeds the keystream, so it is a secret too.
    page = report_of(job, [photo, "secret.key"], results="r.jsonl")
    assert ">No alteration found<" in page
    written = b"".join(file.read_bytes() for file in Path().glob("r.*"))
    for form in (
        key,
        key.hex().encode(),
        base64.b64encode(key),
        hashlib.sha256(key).hexdigest().encode(),
    ):
        assert form not in written


def test_photos_can_be_kept_out(photo, camera):
    camera.save("mine.spn")
    for job in JOBS:
        assert "image/jpeg" not in report_of(job, photo, hide_photos=True)


def test_thousands_of_inputs_are_all_listed_and_few_pictured(photo, monkeypatch):
    edited = np.array(Image.open(photo))
    edited[100:250, 100:250] //= 4
    Image.fromarray(edited).save("edited.png", compress_level=1)
    real, illustrated = VerifyJob.analyse, []
    known = {}

    def analyse(job, request, progress):
        """One file in a thousand is the edited photo."""
        illustrated.extend([request.file] * request.illustrate)
        file = Path("edited.png" if request.file.stem.endswith("999") else photo)
        if (request := request._replace(file=file, name=file)) not in known:
            known[request] = real(job, request, progress)
        return known[request]

    monkeypatch.setattr(VerifyJob, "analyse", analyse)
    page = report_of(VerifyJob("a.sig"), [f"drive/{number}.png" for number in range(3000)])
    assert len(set(re.findall(r"<bdi>drive/(\d+).png</bdi><br>", page))) == 3000
    assert [file.stem for file in illustrated[:4]] == ["999", "1999", "2999", "0"]
    assert page.count("<img") == len(illustrated) == MOST_EXHIBITS
    assert len(page) < 3_000_000
    assert "in 3 of 3,000 files" in page


def test_a_camera_with_one_match_is_pictured_among_many_of_another():
    rows = [{"verdict": "match", "camera": "common"}] * 99 + [
        {"verdict": "match", "camera": "rare"}
    ]
    assert rows[-1] in pictured("identify", [{"verdict": "no_match"}, *rows])[:2]


def test_a_loose_rate_is_not_called_strong_evidence(photo, camera):
    camera.save("mine.spn")
    page = html.unescape(report_of(IdentifyJob("mine.spn", false_alarm_rate=0.01), photo))
    assert "only a lead" in page
    assert "1 in 100 for each file" in page


def test_the_charts_show_what_was_measured(cameras, study):
    pixels = np.rot90(study.device.natural["nat/001"])
    probe = examine(pixels, cameras[:1], "auto")
    (found,) = probe.candidates
    evidence = match_evidence(probe, cameras[0], found, 1e-8)
    wavelet = spn.enroll(study.device.flat.values(), extractor="wavelet")
    alone = spn.identify(pixels, wavelet).candidates[0]
    # The stored wavelet mean is rounded, which moves the root of a PCE by about 0.07.
    assert evidence.pces["wavelet"] ** 0.5 == pytest.approx(alone.pce**0.5, abs=0.25)
    assert evidence.peak.argmax() == evidence.peak.size // 2
    assert evidence.peak.max() ** 2 == pytest.approx(found.pce, rel=0.05)
    for score, chance in (found.score, found.false_alarm), (charts.score_needed(evidence), 1e-8):
        drawn = evidence.calibration.false_alarm(score, found.pixels, found.hypotheses)
        assert drawn == pytest.approx(chance, rel=1e-3, abs=0)


def test_odds_are_plain():
    chances = 1, 0.0123, 1e-8, 0
    assert list(map(odds, chances)) == [
        "more than 1 in 5",
        "1 in 81",
        "1 in 100,000,000",
        "under 1 in a trillion",
    ]
    assert list(map(percent, (1e-5, 0.004, 0.31, 0.999))) == [
        "under 0.1%",
        "0.4%",
        "31%",
        "over 99%",
    ]
