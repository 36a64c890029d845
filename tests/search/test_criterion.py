"""The charges of docs/search.md, read off models whose deviance statsmodels gives."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from ..tables import PLAIN, model_with, numeric


def charge(X, y, terms):
    columns = np.column_stack([X[:, term].prod(axis=1) for term in terms])
    deviance = -2 * sm.Logit(y, sm.add_constant(columns)).fit(disp=False).llf
    return model_with(X, y, terms, ridge=0, **PLAIN).criterion - deviance


@pytest.mark.parametrize(
    ("term", "choices"), [((0,), 0), ((0, 1), 1), ((0, 0), 0.3), ((0, 1, 1, 2), 2.3)]
)
def test_further_variables_and_powers(term, choices):
    X, y = numeric(rows=300, columns=4)
    assert charge(X, y, [term]) == pytest.approx(0.5 + 300 / 600 + choices * 2 * math.log(4))


def test_on_a_long_table_a_term_costs_what_bic_asks():
    assert charge(*numeric(rows=5500), [(0,), (3,)]) == pytest.approx(2 * math.log(5500))


def test_among_many_idle_inputs_a_term_costs_the_odds_against_it():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 101))
    y = (rng.random(300) < expit(3 * X[:, 0])).astype(int)
    X[:, 1:] -= [X[y == label, 1:].mean(axis=0) for label in y]  # Unrelated to the last digit.
    assert charge(X, y, [(0,)]) == pytest.approx(2 * math.log(100 / 6))


def test_the_ridge_is_charged_on_standardised_coefficients():
    X, y = numeric()
    model = model_with(X, y, [0], ridge=40, **PLAIN)
    slope = model.coefficient_table()["coefficient"].iloc[1] * X[:, 0].std()
    deviance = -2 * np.log(model.predict_proba(X)[range(300), y]).sum()
    assert model.criterion == pytest.approx(deviance + 40 * slope**2 + 1)
