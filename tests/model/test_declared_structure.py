"""Main effects, ordered levels and monotone steps, from the options to the stored front."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.model import record_of

GRADES = ["poor", "fair", "good", "excellent"]
QUICK = {"max_terms": 6, "generations": 2, "random_state": 0}


@pytest.fixture(scope="module")
def houses():
    """Prices with a pure product and a step, where poor houses happen to outsell fair ones."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 2)).round(2), columns=["a", "b"])
    X["area"], X["grade"] = rng.integers(50, 150, 400), rng.choice(GRADES, 400)
    by_grade = X["grade"].map(dict(zip(GRADES, [1, 0, 3, 5], strict=True)))
    price = 3 * X["a"] * X["b"] + 4 * (X["area"] > 100) + by_grade + rng.normal(size=400) / 2
    return X, price.rename("price")


def has_main_effects(model):
    columns = [[factor.column for factor in term] for term in record_of(model).formula.terms]
    return {term[0] for term in columns if len(term) == 1} == set(model.columns)


def rises_with(model, X, column, values):
    predictions = [model.predict(X.assign(**{column: value})) for value in values]
    return np.diff(predictions, axis=0).min() >= 0


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_hierarchy_keeps_the_main_effects_in_every_member(houses, classes):
    X, y = houses[0], pd.qcut(houses[1], classes, labels=False) if classes else houses[1]
    estimator = lp.LogisticPolynomialClassifier if classes else lp.PolynomialRegressor
    front = estimator(hierarchy=True, folds=2, **QUICK).fit(X, y).front_
    assert any(model.degree > 1 for model in front)
    assert all(map(has_main_effects, front))


def test_without_declarations_the_rows_have_their_way(houses):
    X, y = houses
    model = lp.PolynomialRegressor(folds=0, **QUICK).fit(X, y).model_
    assert not has_main_effects(model)
    assert not rises_with(model, X, "grade", GRADES)


def test_the_commands_and_exports_carry_the_declarations(houses, tmp_path, monkeypatch):
    X, y = houses
    monkeypatch.chdir(tmp_path)
    X.join(y).to_csv("houses.csv", index=False)
    options = f"--ordered grade={','.join(GRADES)} --increasing grade --increasing area --hierarchy"
    limits = "--max-terms 7 --generations 2 --folds 0 --no-cv --quiet"
    assert main(f"fit houses.csv --target price --out . {options} {limits}".split()) == 0
    command = "refit model.json houses.csv --target price --add grade --out edited.json"
    assert main(command.split()) == 0

    database = sqlite3.connect(":memory:")
    X.to_sql("houses", database)
    for model in map(lp.load, ["model.json", "edited.json"]):
        assert "[grade >= good]" in model.terms
        assert any(term.startswith("[area ") for term in model.terms)
        assert has_main_effects(model)
        assert rises_with(model, X, "grade", GRADES)
        assert rises_with(model, X, "area", range(0, 200, 10))
        scored = pd.read_sql(model.to_sql("sqlite", table="houses"), database)
        assert scored["prediction"].tolist() == pytest.approx(model.predict(X))
        module = {}
        exec(model.to_python(), module)
        assert list(map(module["predict"], X.to_dict("records"))) == pytest.approx(model.predict(X))
