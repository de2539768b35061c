"""What may and may not make a photo `tampered` or `authentic`. All cameras are simulated."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import spn
from spn.datasets.simulated import simulated_device
from spn.datasets.simulator.firmware import repeating_pattern
from spn.forensics.decision import Objection
from spn.forensics.identifying.verdicts import Candidate
from spn.forensics.localizing.reach import Reach
from spn.forensics.localizing.ruling import rule
from spn.forensics.localizing.suspects import Region, Suspect
from spn.forensics.policy import POLICY
from spn.search.geometry import Transform

SHAPE = (520, 624)
PIECE = np.s_[104:312, 104:416]
MATCH = Candidate("mine", 900, 30, 0, Transform(), "match", "Why.", code="sensor_pattern")
CLEAR = Reach(0.9, 776, 320)


def suspect(expected=12.0, found=0.0, odds=7.0, surroundings=0.0):
    """A fiftieth of a photo of 12 megapixels."""
    region, box = Region(0, 0, 496, 496, expected, found), np.s_[:62, :62]
    return Suspect(region, np.ones((62, 62), bool), box, 0.02, 190_000, odds, surroundings)


def unmatched(code):
    return replace(MATCH, verdict="inconclusive", code=code)


@pytest.mark.parametrize(
    ("region", "code"),
    [
        (suspect(), "pattern_missing"),
        (suspect(odds=4, surroundings=10), "pattern_missing"),
        (suspect(odds=4), "doubtful_region"),
        (suspect(expected=5, odds=4, surroundings=10), "doubtful_region"),
        (suspect(expected=1.5), "doubtful_region"),
        (suspect(found=6), "doubtful_region"),
        (suspect(found=11), "pattern_intact"),
        (suspect(expected=2, odds=1), "pattern_intact"),
    ],
)
def test_a_region_must_pass_both_tests(region, code):
    ruling = rule(MATCH, [region], CLEAR)
    assert ruling.code == code
    assert bool(ruling.altered) == (ruling.verdict == "tampered") == (code == "pattern_missing")
    assert bool(ruling.doubtful) == (code == "doubtful_region")


def test_authentic_states_what_was_checked():
    assert all(figure in rule(MATCH, [], CLEAR).reason for figure in ("90%", "776", "320"))
    assert rule(MATCH, [], Reach(0.4, 776, 320)).code == "too_little_checked"


def test_only_an_unopposed_trace_counts_and_it_clears_nothing():
    assert rule(unmatched("trace"), [suspect()], CLEAR).verdict == "tampered"
    assert rule(unmatched("trace"), [], CLEAR)[:2] == ("inconclusive", "trace")
    for code in ("overlay", "shared_scene", "reference_copy"):
        assert rule(unmatched(code), [suspect()], CLEAR)[:2] == ("inconclusive", "not_matched")


@pytest.mark.parametrize(
    "match",
    [
        unmatched("shared_pattern"),
        replace(MATCH, uniqueness="shared"),
        replace(MATCH, objections=(Objection("shared_pattern", 20, 8, "Subtracted."),)),
    ],
)
def test_a_shared_pattern_neither_accuses_nor_clears(match):
    for suspects in ([], [suspect()]):
        assert rule(match, suspects, CLEAR)[:2] == ("inconclusive", "shared_pattern")


def made(**options):
    return simulated_device("mine", (7,), SHAPE, 5, 1, **{"deviation": 0.012} | options)


@pytest.fixture(scope="module")
def device():
    return made()


@pytest.fixture(scope="module")
def camera(device):
    return spn.enroll(device.flat.values(), name="mine")


@pytest.fixture(scope="module")
def wall(device):
    return device.shoot(np.full((*SHAPE, 3), 0.5, np.float32), np.random.default_rng(1))


@pytest.fixture(scope="module")
def bare_wall():
    """The same scene and noise, with no pattern."""
    bare = simulated_device("bare", (7,), SHAPE, 0, 0, deviation=0)
    return bare.shoot(np.full((*SHAPE, 3), 0.5, np.float32), np.random.default_rng(1))


def pasted(host, donor, piece=PIECE):
    forgery = host.copy()
    forgery[piece] = donor[piece]
    return forgery


def test_a_pattern_that_fades_into_the_corners_is_intact(camera, wall, bare_wall):
    down, across = np.ogrid[-1 : 1 : SHAPE[0] * 1j, -1 : 1 : SHAPE[1] * 1j]
    kept = (1.3 - down**2 - across**2).clip(0, 1)[..., None]
    faded = np.rint(kept * wall + (1 - kept) * bare_wall).astype(np.uint8)
    assert spn.localize(faded, camera).verdict != "tampered"
    one_corner = pasted(wall, bare_wall, np.s_[:200, :200])
    assert spn.localize(one_corner, camera).verdict == "tampered"


@pytest.mark.parametrize("drift", [3, 6])
def test_a_smooth_warp_is_no_edit(camera, drift):
    warping = simulated_device("mine", (7,), SHAPE, 0, 0, deviation=0.012, drift=drift)
    photo = warping.shoot(np.full((*SHAPE, 3), 0.5, np.float32), np.random.default_rng(drift))
    result = spn.localize(photo, camera)
    assert result.match.verdict == "match"
    assert result.verdict != "tampered"


def test_a_shifted_half_is_followed(camera, wall):
    bent = pasted(wall, np.roll(wall, 2, axis=0), np.s_[:, 312:])
    result = spn.localize(bent, camera)
    assert result.verdict != "tampered"
    assert result.probability[:, 420:].mean() < 0.1


def test_a_moved_piece_cannot_align_itself(camera, wall):
    result = spn.localize(pasted(wall, np.roll(wall, (5, -7), (0, 1))), camera)
    assert result.verdict == "tampered"
    assert result.mask[PIECE].mean() > 0.8


def test_a_reference_does_not_vouch_for_itself(device, wall, bare_wall):
    forgery = pasted(wall, bare_wall)
    result = spn.localize(forgery, spn.enroll([*device.flat.values(), forgery]))
    assert result.match.code == "reference"
    assert result.verdict == "tampered"


def test_firmware_proves_nothing_of_a_photo(bare_wall, rng):
    phone = made(firmware=repeating_pattern(SHAPE, ((65, 60), (-7, 131)), 1.5, rng))
    camera = spn.enroll(phone.flat.values())
    assert camera.uniqueness == "shared"
    photo = phone.shoot(np.full((*SHAPE, 3), 0.5, np.float32), rng)
    for probe in (photo, pasted(photo, bare_wall)):
        result = spn.localize(probe, camera)
        assert (result.verdict, result.code) == ("inconclusive", "shared_pattern")


def test_a_damaged_file_shows_its_doubts_and_is_not_tampered(
    camera, wall, bare_wall, run_spn, tmp_path
):
    camera.save(tmp_path / "mine.spn")
    Image.fromarray(pasted(wall, bare_wall)).save(photo := tmp_path / "a.jpg", quality=98)
    content = bytearray(photo.read_bytes())
    content[-9000:-8488] = bytes(512)
    photo.write_bytes(content)
    drawing, chances, page = (tmp_path / name for name in ("map.png", "p.png", "report.html"))
    asking = ("localize", photo, "--camera", tmp_path / "mine.spn", "--json")
    status, out, _ = run_spn(*asking, "-o", drawing, "--probability", chances, "--report", page)
    row = json.loads(out)
    assert (status, row["code"], row["policy"], row["regions"]) == (
        3,
        "damaged",
        POLICY.version,
        [],
    )
    assert any(abs(region["right"] - PIECE[1].stop) <= 24 for region in row["doubtful"])
    assert "Doubtful, which is no finding" in page.read_text()
    above_legend = np.asarray(Image.open(drawing).convert("RGB"))[:-100]
    assert (above_legend == (0xCC, 0x79, 0xA7)).all(axis=2).sum() > 500

    levels = np.asarray(Image.open(row["probability"]))
    assert levels.shape == SHAPE
    assert levels[PIECE].mean() > 200 > 20 > np.median(levels)
    for refused in ([chances], [photo, "--force"], [drawing, "-o", drawing, "--force"]):
        assert run_spn(*asking, "--probability", *refused)[0] == 2
    assert photo.read_bytes() == content
