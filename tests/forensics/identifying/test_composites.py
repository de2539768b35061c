"""Many cameras share the wide steps of the search. The patterns here are planted."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import spn
from spn.forensics.identifying.composites import divide
from spn.forensics.identifying.inquiry import Inquiry
from spn.search import placing, steps
from spn.search.geometry import TURNS

SHAPE = 336, 448


def shot(pattern, rng):
    return np.rint(150 * (1 + pattern) + rng.normal(0, 2, SHAPE)).astype("u1")


@pytest.fixture(scope="module")
def library():
    rng = np.random.default_rng(3)
    pattern = 0.01 * rng.standard_normal(SHAPE)
    own = spn.enroll([shot(pattern, rng) for _ in range(6)], name="own", extractor="wavelet")
    others = [
        replace(own, name=str(n), fingerprint=n * rng.standard_normal(SHAPE, np.float32))
        for n in range(1, 12)
    ]
    return Image.fromarray(shot(pattern, rng)), own, others


@pytest.fixture
def small_budgets(monkeypatch):
    """Enough for two of the twelve cameras."""
    for module, name in (steps, "POLAR"), (steps, "SWEEP"), (placing, "LOCAL"):
        monkeypatch.setattr(module, f"{name}_BUDGET", 2 * SHAPE[0] * SHAPE[1])


@given(st.integers(1, 60), st.floats(0.001, 1), st.integers(0, 5))
def test_each_camera_is_in_one_group(count, share, alone):
    groups = divide(range(count), share, alone)
    assert sorted(sum(groups, ())) == list(range(count))
    assert groups[: min(alone, count)] == [(n,) for n in range(min(alone, count))]
    assert len(groups) <= alone + count * share + 1
    assert share < 1 or len(groups) == count


@pytest.mark.parametrize(
    "edit",
    [
        lambda photo: photo.rotate(2, Image.Resampling.BICUBIC),
        lambda photo: photo.crop((40, 24, 380, 300)),
        lambda photo: photo.resize(photo.size, Image.Resampling.LANCZOS, (56, 42, 392, 294)),
    ],
)
def test_a_camera_found_in_a_composite_gets_its_own_score(library, small_budgets, edit):
    photo, own, others = library
    probe = np.asarray(edit(photo))
    among, alone = (spn.identify(probe, each) for each in ([*others[:7], own, *others[7:]], own))
    assert (among.camera, alone.camera) == ("own", "own")
    assert among.candidates[0].score == pytest.approx(alone.candidates[0].score, rel=0.05)
    assert among.candidates[0].hypotheses > 6 * alone.candidates[0].hypotheses


def test_a_shared_search_does_not_call_a_faint_pattern_absent(library, small_budgets, rng):
    _, own, others = library
    stranger = shot(0.01 * rng.standard_normal(SHAPE), rng)
    strengths = (replace(own, strength=own.strength * 0.8**step) for step in range(30, -1, -1))
    faint = next(c for c in strengths if spn.identify(stranger, c, "none").code == "not_searched")
    faint = replace(faint, strength=1.5 * faint.strength)
    assert spn.identify(stranger, faint).verdict == "no_match"
    among = {c.camera: c for c in spn.identify(stranger, [faint, *others]).candidates}["own"]
    assert (among.verdict, among.code) == ("inconclusive", "not_searched")


def test_two_cameras_with_one_pattern_are_both_found_in_one_composite(library, small_budgets):
    photo, own, others = library
    cameras = [own, others[0], replace(own, name="twin")]  # The first and last are dealt together.
    result = spn.identify(np.asarray(photo.crop((40, 24, 380, 300))), cameras)
    assert {each.camera for each in result.candidates if each.score > 20} == {"own", "twin"}


def test_one_camera_is_searched_in_full_however_large(library, monkeypatch):
    photo, _, others = library
    monkeypatch.setattr(steps, "SWEEP_BUDGET", 1000)
    assert "many cameras" not in spn.identify(np.asarray(photo)[:200], others[0]).reason
    assert "many cameras" in spn.identify(np.asarray(photo)[:200], others[:2]).reason


@given(st.lists(st.integers(1, 5), min_size=1, max_size=30))
def test_looks_never_spend_more_than_the_whole_rate(library, sizes):
    _, own, _ = library
    inquiry, spent = Inquiry([own], "auto", 1e-8, None), 0
    for looks in sizes:
        spent += 1 / inquiry.weigh(own, steps.Alignment(TURNS[0], 0, 1, 1), looks).hypotheses
        inquiry.add(own, None, None, looks=looks)
    assert spent == pytest.approx(sum(1 / (n * (n + 1)) for n in range(1, sum(sizes) + 1)))
    assert spent < 1
