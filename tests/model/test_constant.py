"""The model without terms works wherever another does."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import deap_logpoly as lp
from deap_logpoly.model import record_of
from deap_logpoly.tasks import classification_task, regression_task

from ..tables import problem_of

X = pd.DataFrame({"a": np.arange(60.0), "kind": ["p", "q", "r"] * 20})
y = pd.Series([0, 1, 1, 1, 2, 4] * 10, name="y")
TASKS = {
    "binary": (classification_task(y.clip(0, 1)), y.clip(0, 1), 1),
    "multiclass": (classification_task(y), y, 1),
    "regression": (regression_task(y, "gaussian"), y, 1.5),
    "poisson": (regression_task(y, "poisson"), y, 1.5),
}


@pytest.mark.parametrize("name", TASKS)
def test_the_constant_model(name, tmp_path):
    task, target, prediction = TASKS[name]
    model = problem_of(X, target, task).model(lp.Polynomial(), 0)
    expected = pytest.approx([prediction] * 60)
    assert (model.n_terms, model.columns) == (0, ())
    for rows in (X, X[[]], X.rename(columns=str.title).add_prefix("other "), X.to_numpy()):
        assert model.predict(rows).tolist() == expected
    assert model.refit(X[:30], target[:30]).predict(X).tolist() == expected
    assert "no terms" in model.summary()
    assert list(model.explain(X, task.scored_labels[0])) == ["baseline"]
    assert (model.explain(X, reasons=2) == "").all(axis=None)
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == model

    module, database = {}, sqlite3.connect(":memory:")
    exec(model.to_python(), module)
    assert module["predict"]({}) == pytest.approx(prediction)
    X.to_sql("t", database)
    assert (
        pd.read_sql(model.to_sql("sqlite", table="t"), database)["prediction"].tolist() == expected
    )
    assert "aligned" in model.to_latex()
    formulas = model.to_sympy()
    first = next(iter(formulas.values())) if name == "multiclass" else formulas
    assert float(first) == pytest.approx(next(iter(record_of(model).outputs(X).values()))[0])

    found = lp.validate(model, X, target, by="kind")
    assert found.metrics["value"].iloc[0] == pytest.approx(task.chance)
    assert "Performance" in found.summary()
    assert "no terms" in lp.html_report([model], model, X, target, validation=found)
    assert lp.plots.plot_explanation(model, X, ax=Figure().subplots()).get_title()
    if name == "binary":
        assert model.with_threshold(X, target, sensitivity=0.9).predict(X).all()


@pytest.mark.parametrize("name", TASKS)
def test_a_search_that_finds_nothing_can_be_cross_validated(name):
    task, target, _ = TASKS[name]

    class FindsNothing(lp.LogisticPolynomialClassifier):
        def read_task(self, y):
            return task

        def fit(self, X, y, sample_weight=None):
            self.model_ = problem_of(X, y, task).model(lp.Polynomial(), 0)
            self.stop_reason_ = "generations"
            return self

    folds = lp.cross_validate_search(FindsNothing(), X, target, cv=2)
    assert folds.summary().loc["polynomial", "terms"] == 0
    model = FindsNothing().fit(X, target).model_
    assert "Cross-validated" in lp.html_report([model], model, X, target, validation=folds)
