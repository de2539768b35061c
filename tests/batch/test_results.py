"""Streaming rows, and resuming."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import spn
from spn.batch import BatchRun, IdentifyJob, VerifyJob
from spn.batch.formats import Csv

VERIFY = ("verify", "copies", "--signature", "a.sig")


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that `verify` has worked on."""
    names, analyse = [], VerifyJob.analyse

    def spy(job, request, progress):
        names.append(request.file.name)
        return analyse(job, request, progress)

    monkeypatch.setattr(VerifyJob, "analyse", spy)
    return names


def resume(results="r.jsonl", **options):
    return BatchRun(VerifyJob("a.sig"), "copies", results=results, resume=True, **options)


def run_fatally(*arguments):
    """The status of `spn` in a process that dies on 5.jpg."""
    code = (
        "import os, spn.batch, spn.cli; job = spn.batch.VerifyJob; real = job.analyse;"
        "job.analyse = lambda j, r, p: os._exit(9) if r.file.name == '5.jpg' else real(j, r, p);"
        "spn.cli.main()"
    )
    return subprocess.run([sys.executable, "-c", code, *arguments]).returncode


def stop_after(count, batch):
    rows = batch.stream()
    for _ in range(count):
        next(rows)
    rows.close()


def test_csv_and_json_agree_on_screen_and_on_disk(copies, run_spn):
    Path("copies/9.jpg").touch()
    status, printed, _ = run_spn(*VERIFY, "--csv", "--results", "r.jsonl")
    flat = list(csv.DictReader(io.StringIO(printed)))
    whole = list(map(json.loads, Path("r.jsonl").read_text().splitlines()))
    assert status == 2
    assert [row["verdict"] for row in flat] == ["authentic", "tampered"] * 4 + [""]
    assert [float(row["distance"]) for row in flat[:8]] == [row["distance"] for row in whole[:8]]
    assert flat[8]["error"] == whole[8]["error"]
    run_spn(*VERIFY, "--results", "r.csv")
    assert Path("r.csv").read_text() == printed


@given(st.text("=+-@\t\r\n \",;'a\x1b\udcffé", min_size=1, max_size=6))
def test_a_name_is_one_cell_and_never_a_formula(name):
    line = Csv(VerifyJob("a.sig")).line({"file": name, "error": name})
    (row,) = csv.reader(line.encode().decode().splitlines())
    assert len(row) == 11
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_a_killed_process_resumes_without_redoing_or_losing_rows(copies, run_spn, analysed):
    arguments = (*VERIFY, "--results", "r.csv", "--json")
    assert run_fatally(*arguments) == 9
    assert len(Path("r.csv").read_text().splitlines()) == 1 + 5
    status, out, _ = run_spn(*arguments, "--resume")
    assert analysed == ["5.jpg", "6.jpg", "7.jpg"]
    assert (status, out) == run_spn(*VERIFY, "--json", "--results", "whole.csv")[:2]
    assert Path("r.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_file_that_kills_every_run_is_passed_over(copies):
    statuses = [run_fatally(*VERIFY, "--results", "r.jsonl", "--resume") for _ in range(4)]
    rows = list(map(json.loads, Path("r.jsonl").read_text().splitlines()))
    assert statuses == [9, 9, 9, 2]
    assert ["error" in row for row in rows] == [number == 5 for number in range(8)]


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl"])
def test_results_cut_at_any_byte_are_mended(copies, analysed, name):
    resume(name).run()
    whole = Path(name).read_bytes()
    for end in range(0, len(whole), 157):
        Path(name).write_bytes(whole[:end] + b"\0" * (end % 2))
        resume(name).run()
        assert Path(name).read_bytes() == whole
    assert len(analysed) == 8


def test_only_failed_changed_and_new_files_are_done_again(copies, analysed):
    good = copies[0].read_bytes()
    copies[0].write_bytes(good[:500])
    resume().run()
    analysed.clear()
    copies[0].write_bytes(good)
    copies[1].write_bytes(good)
    os.utime(copies[2], (1, 1))
    copies[3].rename("copies/new.jpg")
    rows = {Path(row["file"]).stem: row["verdict"] for row in resume().run()}
    assert analysed == ["0.jpg", "1.jpg", "new.jpg"]
    assert [rows[name] for name in ("0", "1", "3")] == ["authentic", "authentic", "tampered"]
    assert len(Path("r.jsonl").read_text().splitlines()) == len(rows) == 9


def test_a_file_replaced_by_one_of_its_size_and_time_is_done_again(copies):
    size = max(file.stat().st_size for file in copies)
    for content, verdict in (copies[0], "authentic"), (copies[1], "tampered"):
        copies[7].write_bytes(content.read_bytes().ljust(size, b"\0"))
        os.utime(copies[7], (1, 1))
        assert resume().run()[-1]["verdict"] == verdict


@pytest.mark.parametrize("output", ["copies", "copies/maps"])
def test_its_own_maps_are_no_evidence(copies, output):
    stop_after(3, resume(output=output))
    assert [Path(row["file"]) for row in resume(output=output).run()] == copies


def test_other_settings_or_cameras_are_refused(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    flats = list(study.device.flat.values())
    Image.fromarray(study.device.natural["nat/000"]).save("a.png", compress_level=1)

    def run(paths="a.png", camera="mine.spn", **settings):
        return BatchRun(IdentifyJob(camera, **settings), paths, results="r.csv", resume=True).run()

    spn.enroll(flats[:2], extractor="wavelet").save("mine.spn")
    rows, before = run(), Path("r.csv").read_bytes()
    for change, named in [
        ({"search": "none"}, "search"),
        ({"false_alarm_rate": 1e-3}, "false-alarm rate"),
        ({"paths": "."}, "input paths"),
    ]:
        with pytest.raises(spn.InputError, match=named):
            run(**change)
    Path("mine.spn").rename("moved.spn")
    assert run(camera="moved.spn") == rows
    spn.enroll(flats[2:4], extractor="wavelet").save("mine.spn")
    with pytest.raises(spn.InputError, match="cameras"):
        run()
    assert Path("r.csv").read_bytes() == before


def test_results_are_never_lost_by_accident(copies, run_spn):
    command = (*VERIFY, "--results", "r.csv")
    run_spn(*command)
    assert "--resume" in run_spn(*command)[2]
    edited = Path("r.csv").read_text().replace('"authentic"', '"seen by me"', 1)
    Path("r.csv").write_text(edited)
    assert "edited" in run_spn(*command, "--resume")[2]
    Path("r.csv.progress").write_text("not a database, but long enough to have a header" * 9)
    assert "damaged" in run_spn(*command, "--resume")[2]
    Path("r.csv.progress").unlink()
    assert "without" in run_spn(*command, "--resume")[2]
    assert Path("r.csv").read_text() == edited
    assert run_spn(*command, "--force")[0] == 1


def test_a_second_run_is_kept_out(copies):
    first = resume().stream()
    next(first)
    with pytest.raises(spn.OutputError, match="another run"):
        resume(force=True).run()
    assert len(list(first)) == 7
    assert len(Path("r.jsonl").read_text().splitlines()) == 8


def test_a_drawing_without_its_row_does_not_block_resuming(copies):
    BatchRun(VerifyJob("a.sig"), "copies", output="expected").run()
    stop_after(2, resume(output="maps"))
    Path("expected/2.jpg.changes.png").rename("maps/2.jpg.changes.png")
    Path("maps/3.jpg.changes.png").write_text("precious")
    failed = [row["file"] for row in resume(output="maps").run() if "error" in row]
    assert failed == [str(copies[3])]
    assert Path("maps/3.jpg.changes.png").read_text() == "precious"


def test_a_resumed_report_has_the_earlier_pictures(copies):
    stop_after(5, resume(report="r.html"))
    assert not Path("r.html").exists()
    resume(report="r.html").run()
    assert Path("r.html").read_text().count("<img") == 8


def test_a_crash_on_one_file_is_its_row(copies, monkeypatch):
    monkeypatch.setattr(VerifyJob, "analyse", lambda *_: bytes(2**62))
    assert ["MemoryError" in row["error"] for row in resume().run()] == [True] * 8


@pytest.mark.parametrize(
    "options",
    [
        ["--resume"],
        ["--json", "--csv"],
        ["--results", "r.txt"],
        ["--report", "copies/0.jpg", "--force"],
        ["--report", "a.sig/r.html"],
        ["--report", "r.html", "-o", "r.html"],
        ["--hide-photos"],
    ],
)
def test_bad_options_are_refused_before_any_work(copies, run_spn, analysed, options):
    status, out, err = run_spn(*VERIFY, *options)
    assert (status, out, analysed) == (2, "", [])
    assert len(err.splitlines()) == 1


def test_a_copy_is_decoded_once_and_a_model_read_once(copies, run_spn, monkeypatch):
    from spn.forensics.signing import models as integrity_models
    from spn.media import images

    model = integrity_models.load_model("compact")
    integrity_models.save_model(Path("own"), "cells", model.arrays, {})
    opened, read, real_open, real_read = [], [], images.decoder_for, integrity_models._read
    monkeypatch.setattr(images, "decoder_for", lambda *a: opened.append(1) or real_open(*a))
    monkeypatch.setattr(integrity_models, "_read", lambda path: read.append(1) or real_read(path))
    run_spn("sign", "copies", "-o", "sigs", "--model", "own")
    assert run_spn("verify", "copies", "--signature", "sigs", "--model", "own", "-o", "m")[0] == 0
    assert (len(opened), len(read)) == (16, 2)


def test_a_job_that_is_used_again_reads_its_files_again(copies):
    batch = BatchRun(VerifyJob("a.sig"), copies[1])
    assert batch.run()[0]["verdict"] == "tampered"
    spn.sign(copies[1]).save("a.sig", force=True)
    assert batch.run()[0]["verdict"] == "authentic"


def test_cluster_rows_have_a_group_or_an_error(copies, run_spn):
    Path("copies/9.jpg").touch()
    command = ("cluster", copies[0], "copies/9.jpg", "--extractor", "wavelet", "--json")
    status, out, _ = run_spn(*command, "--results", "r.csv")
    alone, empty = map(json.loads, out.splitlines())
    assert (status, alone["group"], set(empty)) == (2, None, {"file", "error"})
    assert [path.name for path in Path().glob("r.*")] == ["r.csv"]
