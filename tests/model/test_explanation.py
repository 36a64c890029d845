"""`explain` against Shapley's definition, worked out over all sets of columns."""

import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_logpoly as lp

from ..evidence.cases import fitted, table
from ..tables import PLAIN, model_with, numeric

SAMPLES = Path(__file__).parent.parent / "samples"


def check(model, X, label=None):
    found, count = model.explain(X, label), len(model.columns)
    reference = pd.Series(found.attrs["reference"], dtype=object)[list(model.columns)]
    sets = np.array(list(product([False, True], repeat=count)))
    sizes = sets.sum(axis=1)
    for (_, row), explained in zip(X[list(model.columns)].iterrows(), found.values, strict=True):
        mixed = pd.DataFrame(np.where(sets, row.astype(object), reference), columns=model.columns)
        scores = getattr(model, "decision_function", model.predict)(mixed)
        scores = scores if label is None else scores[:, model.classes.index(label)]
        expected = [scores[0]]
        for has in sets.T:
            weights = [1 / (count * math.comb(count - 1, size)) for size in sizes[~has]]
            expected.append(weights @ (scores[has] - scores[~has]))
        assert explained == pytest.approx(expected, abs=1e-9)
        assert explained.sum() == pytest.approx(scores[-1])
    assert (found.columns.tolist(), found.index.tolist()) == (
        ["baseline", *model.columns],
        [*X.index],
    )


def odd_rows():
    X = table("binary", 12, seed=3)[0].set_axis(range(50, 62))
    X.loc[50, ["Home", "Income", "Age"]] = ["castle", np.nan, 200]
    X.loc[51, ["Home", "Age"]] = [None, -7]
    return X


@pytest.mark.parametrize(
    ("kind", "label"), [("binary", None), ("regression", None), ("multiclass", "mid")]
)
def test_each_task(kind, label):
    check(fitted(kind).model_, odd_rows(), label)


def test_bends_codes_and_missing_cells():
    X, y = table("regression")
    X.loc[:59, "Age"] = -7
    y += 3 * (X["Age"] - 45).clip(0) * (X["Home"] == "rent") + 40 * (X["Age"] < 0)
    y += 30 * X["Income"].isna()
    search = lp.PolynomialRegressor(special_values=[-7], generations=3, max_terms=9, random_state=0)
    model = search.fit(X, y).model_
    assert all(part in str(model) for part in ("max(", "[Age = -7]", "[Income is missing]"))
    check(model, odd_rows())


@pytest.mark.parametrize("name", ["ab170ff/credit.model.json", "model-1.json"])
def test_stored_models_of_the_release(name):
    rows = {"model-1.json": "model-1-rows.csv"}.get(name, "ab170ff/credit.rows.csv")
    check(lp.load(SAMPLES / name), pd.read_csv(SAMPLES / rows)[:8])


@settings(max_examples=20)
@given(
    st.sets(
        st.lists(st.integers(0, 6), min_size=1, max_size=7).map(sorted).map(tuple),
        min_size=1,
        max_size=4,
    )
)
def test_any_polynomial(terms):
    X, y = numeric(columns=7)
    X = pd.DataFrame(X + 1, columns=list("abcdefg"))
    check(model_with(X, y, sorted(terms), max_degree=7, **PLAIN), X[:2])


def test_the_reference_row_has_the_medians_and_no_contributions():
    (X, _), model = table("binary"), fitted("binary").model_
    reference = model.explain(X).attrs["reference"]
    assert reference["Income"] == pytest.approx(X["Income"].median(), rel=0.01)
    assert not model.explain(pd.DataFrame([reference])).iloc[0, 1:].any()


@pytest.mark.parametrize(("kind", "label"), [("binary", "bad"), ("multiclass", None)])
def test_a_label_goes_with_three_or_more_classes(kind, label):
    with pytest.raises(ValueError, match="label"):
        fitted(kind).model_.explain(odd_rows(), label)
