"""Shared patterns, the second stage and cameras from groups, all on simulated devices."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import spn
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.compression import through_jpeg
from spn.datasets.simulator.firmware import fixed_pattern, repeating_pattern
from spn.forensics.extractors import WaveletExtractor
from spn.forensics.grouping import joining, same_size
from spn.forensics.grouping.entries import Entry, Group
from spn.forensics.policy import POLICY
from spn.media.images import read_photo
from spn.prnu.guards.repeats import Lag

SHAPE = 192, 256


def flats(seed, count, shape=SHAPE, deviation=0.015, **options):
    device = simulated_device("", (13, seed), shape, count, 0, deviation=deviation, **options)
    return list(device.flat.values())


def cluster(photos):
    return spn.cluster(photos, extractor="wavelet")


def codes(result):
    return [member.code for member in result.members]


def shrunk(photo):
    return through_jpeg(cv2.resize(photo, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA), 92)


def test_a_repeating_pattern_joins_no_devices(rng):
    firmware = repeating_pattern(SHAPE, ((50, 7), (-9, 55)), 3, rng)
    photos = [*flats(0, 3, firmware=firmware), *flats(1, 3, firmware=firmware), *flats(2, 3)]
    result = cluster(photos)
    assert result.groups == (None,) * 6 + (0,) * 3
    assert codes(result) == ["shared_pattern"] * 6 + ["sensor_pattern"] * 3


def test_lags_that_explain_nothing_break_no_group(monkeypatch):
    monkeypatch.setattr(spn.Camera, "lags", [Lag(50, 7, 9.0), Lag(3, 60, 8.5)])
    assert cluster(flats(0, 4)).groups == (0,) * 4


def test_a_listed_model_joins_nothing_and_nor_do_its_stripped_photos(tmp_path, rng):
    firmware = fixed_pattern(SHAPE, 3, rng)
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "SM-A705FN"
    for number, photo in enumerate(flats(0, 2, firmware=firmware)):
        Image.fromarray(photo).save(tmp_path / f"{number}.jpg", quality=95, exif=exif)
    result = cluster([tmp_path, *flats(1, 3, firmware=firmware)])
    assert result.groups == (None,) * 5
    assert codes(result) == ["shared_pattern"] * 5


def test_added_grain_joins_no_devices(rng):
    shape = 320, 384
    grain = fixed_pattern(shape, 2, rng)[..., None]
    shading = np.linspace(0.1, 1, shape[1])[:, None]
    photos = [
        np.rint(photo * shading + grain).clip(0, 255).astype(np.uint8)
        for seed in (0, 1)
        for photo in flats(seed, 2, shape, 0.006)
    ]
    assert codes(cluster(photos)) == ["shared_pattern"] * 4


def test_other_groups_are_controls(rng):
    firmware = fixed_pattern(SHAPE, 0.45, rng)
    own, twin = (flats(seed, 4, firmware=firmware) for seed in (0, 1))
    stranger = flats(2, 1, firmware=firmware)
    assert cluster(own + stranger).groups == (0,) * 5  # Nothing else shows that it is shared.
    result = cluster(own + twin + stranger)
    assert result.groups == (0,) * 4 + (1,) * 4 + (None,)
    assert codes(result)[8] == "shared_pattern"
    assert result.camera(0).uniqueness == "shared"


@pytest.mark.parametrize("seed", [0, 1])
def test_what_remains_of_two_groups_that_share_a_pattern_does_not_merge(seed):
    firmware = fixed_pattern(SHAPE, 0.6, np.random.default_rng(seed))
    devices = [flats(n, count, firmware=firmware) for n, count in enumerate((4, 4, 1))]
    groups = cluster([photo for photos in devices for photo in photos]).groups
    found = [set(groups[start : start + 4]) - {None} for start in (0, 4, 8)]
    assert sum(map(len, found)) == len(set().union(*found))


def test_copies_and_crops_join_their_originals():
    own, other = flats(0, 8), flats(1, 4)
    photos = [*own[:4], *other[:3], *map(shrunk, own[4:7]), own[7][21:171, 30:230]]
    result = cluster([*photos, shrunk(other[3]), shrunk(flats(2, 1)[0])])
    assert result.groups == (0,) * 4 + (1,) * 3 + (0,) * 4 + (1, None)
    assert codes(result) == ["sensor_pattern"] * 12 + ["other_size"]


def test_a_warped_photo_joins_by_local_alignment(monkeypatch):
    shape = 512, 512
    photos = flats(0, 3, shape) + flats(0, 4, shape, drift=6)[3:]
    assert cluster(photos).groups == (0,) * 4
    monkeypatch.setattr("spn.forensics.identifying.photo_probe.local_steps", lambda *_: [])
    monkeypatch.setattr(joining.PhotoProbe, "search", lambda _: None)
    assert cluster(photos).groups == (0, 0, 0, None)


def test_local_alignment_gives_no_second_chance_against_a_shared_pattern(monkeypatch):
    def object_unless_warped(probe, camera, alignment, needed):
        return () if alignment.warp else (spn.Objection("shared_pattern", 0, needed, "Shared."),)

    monkeypatch.setattr(joining.PhotoProbe, "challenge", object_unless_warped)
    *core, last = (
        Entry(number, f"array {number}", photo.view, read_photo(photo).sha256, photo.shape[:2])
        for number, photo in enumerate(flats(0, 4, (512, 512)))
    )
    (group,) = joining.join([Group(core)], [last], WaveletExtractor())
    assert (group.joined, last.decision.code) == ([], "shared_pattern")


def test_a_different_camera_is_told_from_too_little_evidence():
    stranger = flats(1, 1, deviation=0.03)[0]
    result = cluster([*flats(0, 5, deviation=0.03), stranger, flats(2, 1)[0] // 40])
    assert codes(result)[5:] == ["pattern_absent", "too_dark"]
    assert {member.policy for member in result.members} == {POLICY.version}
    assert codes(cluster([stranger, flats(0, 1)[0]])) == ["too_little_evidence"] * 2


def test_a_photo_that_was_not_fully_searched_is_never_called_different(monkeypatch):
    monkeypatch.setattr(joining, "LEAST_SEARCHES", 0)
    monkeypatch.setattr(joining, "PHOTOS_PER_SEARCH", 100)
    assert codes(cluster([*flats(0, 5, deviation=0.03), *flats(1, 1)]))[5] == "not_searched"


def test_nothing_is_enrolled_when_nothing_is_left_over(monkeypatch):
    monkeypatch.delattr(joining, "enrolled")
    assert cluster(flats(0, 3) + flats(1, 3)).groups == (0,) * 3 + (1,) * 3


def test_the_command_writes_a_camera_for_each_group(tmp_path, monkeypatch, run_spn):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    own = flats(0, 5)
    for number, photo in enumerate(own[:4] + flats(1, 3)):
        Image.fromarray(photo).save(f"photos/{number}.png")
    command = "cluster", "photos", "--extractor", "wavelet", "--enroll", "cameras", "--json"
    status, out, _ = run_spn(*command)
    rows = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert {(row["code"], row["policy"]) for row in rows} == {("sensor_pattern", POLICY.version)}
    cameras = [spn.Camera.load(rows[number]["camera_file"]) for number in (0, 4)]
    assert spn.identify(own[4], cameras).camera == "group-0"
    assert spn.identify("photos/5.png", cameras).code == "reference"
    assert run_spn(*command, "--force")[0] == 0

    monkeypatch.delattr(same_size.SameSize, "add")  # A refusal must come before the work.
    assert "already exists" in run_spn(*command)[2]
    Path("cameras/group-7.spn").write_text("notes")
    assert "never be replaced" in run_spn(*command, "--force")[2]


def test_a_generator_gives_cameras_too():
    result = cluster(iter(flats(0, 3)))
    assert len(result.camera(0).references) == 3
    with pytest.raises(spn.SpnError, match="no group 1"):
        result.camera(1)
