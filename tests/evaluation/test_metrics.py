import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from spn.evaluation.metrics import Roc
from spn.evaluation.tables import show_table

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=20)


@given(scores, scores)
def test_auc_is_the_share_of_pairs_in_order(positive, negative):
    expected = np.mean((np.sign(np.subtract.outer(positive, negative)) + 1) / 2)
    assert Roc.of(positive, negative).auc == pytest.approx(expected)


def test_rates_of_two_normal_distributions(rng):
    roc = Roc.of(rng.normal(2, 1, 50_000), rng.normal(0, 1, 50_000))
    assert roc.equal_error_rate == pytest.approx(norm.sf(1), abs=0.01)
    assert roc.detection_at(0.01) == pytest.approx(norm.sf(norm.isf(0.01) - 2), abs=0.02)


def test_names_stay_text(tmp_path, capsys):
    show_table("t", ["name", "score"], [["=1+1 [/b]", -1.5]], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1 [/b],-1.5"
    assert "[/b]" in capsys.readouterr().out
