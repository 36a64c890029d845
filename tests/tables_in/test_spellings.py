"""One value has one meaning, however it was stored."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.tables import widen

from ..tables import loans, model_with

BOOLEANS = [
    [True, False],
    ["t", "f"],
    ["TRUE", "FALSE"],
    [1, 0],
    ["1.0", "0.0"],
    np.array([True, False], dtype=object),
]


def trained_on(values, term, dtype=None, **options):
    """Fit one term to a column in which the first value raises the odds."""
    place = np.arange(300) % 7 % len(values)
    X = pd.DataFrame({"x": pd.Series(values).take(place).to_numpy()})
    y = np.arange(300) % 5 < 1 + 3 * (place == 0)
    return model_with(X.astype(dtype) if dtype else X, y, [term], **options)


def scores(model, values):
    X = pd.DataFrame({"x": values})
    assert not model.unseen_levels(X)
    return model.predict_proba(X)[:, 1].round(2).tolist()


@pytest.mark.parametrize(
    ("values", "term"), [(BOOLEANS[0], "x=True"), (BOOLEANS[1], "x=f"), (BOOLEANS[3], "x")]
)
def test_booleans_score_the_same_in_each_spelling(values, term):
    model = trained_on(values, term)
    high, low = scores(model, values)
    assert high > 0.7 > 0.3 > low
    assert [scores(model, other) for other in BOOLEANS] == [[high, low]] * len(BOOLEANS)


def test_f_beside_m_is_a_letter():
    model = trained_on(["m", "f"], "x=f")
    assert model.unseen_levels(pd.DataFrame({"x": [False]})) == {"x": {"False": 1}}


@pytest.mark.parametrize("trained", [np.float32, np.float64])
def test_number_levels_score_the_same_in_each_type(trained):
    values = [0.1, 0.2, 2.0]
    model = trained_on(np.array(values, dtype=trained), "x=0.1", "category")
    single = np.array(values, dtype=np.float32)
    forms = [single, single.astype(float), pd.array(single), pd.Categorical(single)]
    forms += [["0.10", "0.200", "2.00"], [Decimal(f"{value:.2f}") for value in values]]
    expected = scores(model, values)
    assert expected[0] > 0.7 > expected[1] == expected[2]
    assert [scores(model, form) for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["2", "2.0", "2.00", "3", "4"], 3),
        (["t", "True", "1", "f", "false", "maybe"], 3),
        (["1.1", "1.10", "01", "1"], 4),
    ],
)
def test_training_merges_only_the_spellings_that_cannot_be_codes(values, levels):
    X = pd.DataFrame({"x": values * 10}, dtype="category")
    assert len(lp.make_toolbox(X, np.arange(len(X)) % 7 < 3).names) == levels


NUMBERS = st.tuples(
    st.sampled_from(["", "0", "-", "-0"]),
    st.sampled_from("012"),
    st.sampled_from(["", ".0", ".00", ".000", ".1", ".10", ".100"]),
).map("".join)


@given(st.sets(NUMBERS | st.sampled_from(["t", "f", "true", "false", "m"])))
def test_no_cell_can_match_two_levels(known):
    widened = [text for level in widen([[text] for text in known], known) for text in level]
    assert len(widened) == len(set(widened))
    assert known <= set(widened)


@pytest.mark.parametrize(
    ("stored", "others", "cell"),
    [
        ("t", ["f"], True),
        ("true", ["false"], "t"),
        ("0.1", ["0.2"], np.float32(0.1)),
        ("0.10000000149011612", ["0.5"], 0.1),
        ("2", ["3"], "2.00"),
    ],
)
def test_a_released_model_learns_the_other_spellings(stored, others, cell, tmp_path):
    samples = Path(__file__).parents[1] / "samples" / "ab170ff"
    file = json.loads((samples / "credit.model.json").read_text())
    (content,) = file["content"]
    level = next(v for v in content["formula"]["variables"] if v.get("column") == "Records")
    level["spellings"], content["levels"]["Records"] = [stored], [stored, *others]
    (tmp_path / "model.json").write_text(json.dumps(file))
    model, rows = lp.load(tmp_path / "model.json"), pd.read_csv(samples / "credit.rows.csv")
    same, other, spelt = (
        model.decision_function(rows.assign(Records=value)) for value in (stored, others[0], cell)
    )
    assert same.tolist() == spelt.tolist() != other.tolist()


def test_a_model_remembers_the_marks_for_a_missing_cell(tmp_path):
    model = trained_on([-999, 1, 2, 3], "x", missing_marks=["-999", "."])
    model.save(tmp_path / "model.json")
    model = lp.load(tmp_path / "model.json")
    expected = scores(model, [np.nan, 3])
    for marked in ([-999, 3], [-999.0, 3], ["-999.00", "3"], [" . ", "3"], [".", 3]):
        assert scores(model, marked) == expected != scores(model, [1, 3])


@pytest.mark.slow
@pytest.mark.parametrize("library", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_tables_keep_their_names_and_types(library):
    X, y = loans(200)
    X["Zone"] = pd.Categorical((X["Age"] % 3).astype(str))
    X["Records"] = X["Records"].astype(object).mask(X.index < 8, None)
    table, target = library(X), library(y.to_frame())
    search = lp.LogisticPolynomialClassifier(
        folds=2, generations=1, max_terms=5, required_terms=["Zone=1"], random_state=0
    )
    expected = search.fit(X, y).model_
    assert search.fit(table, target).model_ == expected
    assert search.feature_names_in_.tolist() == list(X)
    backwards = table.select(list(X)[::-1])
    assert search.predict_proba(backwards).tolist() == expected.predict_proba(X).tolist()
    assert expected.roc(backwards, target["Status"]).auc == expected.roc(X, y).auc
    assert expected.explain(backwards).equals(expected.explain(X))
    regressor = lp.PolynomialRegressor(
        folds=2, generations=0, max_terms=3, forbidden_inputs=["Age"], random_state=0
    )
    predicted = regressor.fit(X, X["Age"]).predict(X).tolist()
    assert regressor.fit(table, table["Age"]).predict(table).tolist() == predicted
