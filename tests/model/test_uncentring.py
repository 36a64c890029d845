"""A model loses its needless centres, and stays the fit that the search made."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.expression import without_centre
from deap_logpoly.model import record_of

from ..tables import changed, model_with

RIDGE = 30


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "bmi": rng.normal(30, 5, 400),
            "smoker": rng.choice(["no", "yes"], 400, p=[0.7, 0.3]),
            "sex": rng.choice(["f", "m"], 400, p=[0.6, 0.4]),
        }
    )
    z = 0.1 * (X["bmi"] - 30) + (X["smoker"] == "yes") * (1 + (X["sex"] == "m"))
    y = rng.random(400) < expit(z)
    return X, y, lp.make_toolbox(X, y, lp.Settings(bends=True, clip=False, ridge=RIDGE)).problem


def is_centred(factor):
    return bool(without_centre(factor.expression)[1])


def centred_terms(problem, terms):
    centred = {
        variable.column: index
        for index, variable in enumerate(problem.data.terminals)
        if is_centred(variable)
    }
    return lp.Polynomial(tuple(sorted(centred[name] for name in term.split())) for term in terms)


def raw_terms(terms, X):
    cells = {name: pd.Categorical(X[name]) for name in X} | {"bmi": X["bmi"].to_numpy()}
    products = [np.prod([factor.values(cells[factor.column]) for factor in t], 0) for t in terms]
    return np.column_stack([np.ones(len(X)), *products])


@pytest.mark.parametrize(
    ("terms", "with_centres"),
    [
        (["bmi"], set()),
        (["bmi", "smoker"], set()),
        (["smoker", "sex", "smoker sex"], set()),
        (["bmi", "bmi bmi"], {"bmi"}),
        (["bmi", "bmi smoker"], {"bmi"}),
        (["bmi", "smoker", "sex", "bmi smoker", "smoker sex"], {"bmi"}),
        (["smoker sex"], {"smoker", "sex"}),
    ],
)
def test_the_restated_model_is_the_ridge_fit_of_the_centred_terms(patients, terms, with_centres):
    X, y, problem = patients
    polynomial = centred_terms(problem, terms)
    model = problem.model(polynomial, len(terms))
    assert {v.column for v in model.variables if is_centred(v)} == with_centres

    centred = raw_terms(map(problem.data.term, polynomial.ordered()), X)
    penalty = RIDGE * np.diag(centred.var(axis=0))
    coefficients = np.zeros(1 + len(terms))
    for _ in range(20):
        p = expit(centred @ coefficients)
        information = centred.T * (p * (1 - p)) @ centred + penalty
        coefficients += np.linalg.solve(information, centred.T @ (y - p) - penalty @ coefficients)
    assert model.decision_function(X) == pytest.approx(centred @ coefficients, abs=1e-5)

    # Restating the terms changes no effect, so it changes no interval of one either.
    terms = tuple(map(problem.data.term, polynomial.ordered()))
    as_centred = changed(model, formula=replace(record_of(model).formula, terms=terms))
    restated, plain = (
        one.refit(X[1:], y[1:]).effects()[["lower", "upper"]] for one in (model, as_centred)
    )
    assert restated.to_numpy() == pytest.approx(plain.to_numpy(), rel=1e-4)


def test_a_centre_far_from_zero_stays(patients):
    X, y, _ = patients
    model = model_with(X.assign(year=1980 + X["bmi"].round()), y, ["year"], clip=False)
    assert model.terms == ["(year - 2010)"]
