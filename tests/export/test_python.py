"""The exported module gives what `predict` gives."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from deap_logpoly.expression import IsMissing, Number
from deap_logpoly.model import record_of

from ..tables import loans
from .models import cases, close_to, frame_of, model_of, some_cases


def module_of(model):
    module = {}
    exec(model.to_python(), module)
    return module


def assert_agrees(model, X, rows):
    module, (*probabilities, predicted) = module_of(model), record_of(model).outputs(X).values()
    assert [module["predict"](row) for row in rows] == close_to(predicted)
    if probabilities:
        found = pd.DataFrame([module["predict_proba"](row) for row in rows])
        assert pytest.approx(np.array(probabilities), abs=1e-9) == found.to_numpy().T


@some_cases
@given(cases())
def test_any_model_scores_any_rows_as_predict_does(case):
    model, table = case
    X = frame_of(table)
    assert_agrees(model, X, [{name: X[name].iloc[i] for name in X} for i in range(len(X))])


def test_the_members_of_a_front_score_the_rows_of_a_file(loan_classifier):
    X, y = loans(rows=200, seed=1)
    X.loc[:4, "Home"] = ["RENT", " rent ", "castle", "", "n/a"]
    X.loc[:2, "Income"] = [-5, 1e9, 0]
    for model in loan_classifier.front_:
        model = model.with_threshold(X, y, specificity=0.8)
        assert_agrees(model, X, X.to_dict("records"))
        assert_agrees(model, X, list(csv.DictReader(io.StringIO(X.to_csv()))))


def test_a_numeric_mark_is_missing_in_any_spelling():
    variables = [Number("x", 2.0), IsMissing("x", False)]
    model = model_of(variables, [(0,), (1,)], [[0, 1, 10]], (), missing=("-99", "1e30"))
    cells = [-99, -99.0, "-99.00", np.float32(-99), 1e30, "1E30", pd.NA, np.nan, "\u221299.5"]
    assert [module_of(model)["predict"]({"x": cell}) for cell in cells] == [12] * 8 + [-99.5]


@pytest.mark.parametrize("stray", ["old", "f", "1_000", "inf", "5%"])
def test_a_stray_among_numbers_is_refused(stray):
    model = model_of([Number("Age", 40.0)], [(0,)], [[0, 1]])
    with pytest.raises(ValueError, match=stray):
        module_of(model)["predict"]({"Age": stray})
