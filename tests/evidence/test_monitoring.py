"""A model is watched on rows without outcomes."""

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..tables import loans, model_with


@pytest.fixture(scope="module")
def model():
    return model_with(*loans(rows=2000), ["Age", "Income", "[Home = rent]"])


def stability_index(before, now, edges):
    then, today = (np.histogram(x, [-np.inf, *edges, np.inf])[0] / len(x) for x in (before, now))
    return np.sum((today - then) * np.log(today / then))


def test_the_index_is_that_of_the_textbook():
    rng = np.random.default_rng(0)
    X, new = (pd.DataFrame({"x": rng.normal(mean, 1, 4000)}) for mean in (0, 0.7))
    model = model_with(X, rng.random(4000) < 0.5 + 0.2 * np.tanh(X["x"]), ["x"], clip=False)
    expected = stability_index(X["x"], new["x"], X["x"].quantile(np.arange(1, 10) / 10))
    found = lp.validate(model, new)
    assert found.shift["stability_index"].to_dict() == pytest.approx(
        {"x": expected, "score": expected}, rel=0.01
    )
    assert len(found.cautions) == 2


def test_outcomes_change_nothing_in_the_shift(model):
    X, y = loans(rows=500, seed=1)
    pd.testing.assert_frame_equal(lp.validate(model, X).shift, lp.validate(model, X, y).shift)
    with pytest.raises(ValueError, match="needs y"):
        lp.validate(model, X, by="Home")


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_rows_like_those_of_training_get_no_caution_however_few(model):
    found = [lp.validate(model, loans(rows=30 + 20 * seed, seed=seed)[0]) for seed in range(1, 21)]
    assert not [text for one in found for text in one.cautions if "far outside" not in text]


def test_a_narrow_middle_of_the_range_gets_a_caution(model):
    X, _ = loans(rows=2000, seed=1)
    found = lp.validate(model, X[X["Age"].between(*X["Age"].quantile([0.4, 0.6]))])
    assert found.shift["stability_index"].idxmax() == "Age"
    assert "The distribution of column 'Age' has moved" in found.summary()


def test_a_column_named_score_keeps_its_row():
    X, y = loans()
    X = X.rename(columns={"Age": "score"})
    index = lp.validate(model_with(X, y, ["score"]), X).shift.index
    assert index.tolist() == ["score", "score of the model"]
