"""The penalties of docs/search.md, read off models whose deviance statsmodels gives."""

import math

import numpy as np
import pytest
import statsmodels.api as sm

import deap_logpoly as lp

from ..tables import PLAIN, model_with, numeric


def charge(X, y, terms):
    columns = np.column_stack([X[:, term].prod(axis=1) for term in terms])
    deviance = -2 * sm.Logit(y, sm.add_constant(columns)).fit(disp=False).llf
    return model_with(X, y, terms, ridge=0, **PLAIN).criterion - deviance


@pytest.mark.parametrize(
    ("term", "columns", "powers"),
    [((0,), 0, 0), ((0, 1), 1, 0), ((0, 0), 0, 1), ((0, 1, 1, 2), 2, 1)],
)
def test_further_variables_and_powers(term, columns, powers):
    X, y = numeric(rows=300, columns=4)
    penalty = math.log(300) + columns * (2 * math.log(4) + 2000 / 300)
    penalty += powers * ((2 if columns else 4) + 2000 / 300)
    assert charge(X, y, [term]) == pytest.approx(penalty)


def test_the_penalties_of_terms_add_up():
    assert charge(*numeric(rows=500), [(0,), (3,)]) == pytest.approx(2 * math.log(500))


def test_a_step_pays_for_its_knot_and_its_jump():
    X, y = numeric(rows=300, columns=3)
    toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True, ridge=0, **PLAIN))
    step = toolbox.names.index("[x1 > 0]")
    tree = toolbox.individual()
    tree[0 : len(tree)] = [toolbox.pset.terminals[object][step]]
    deviance = -2 * sm.Logit(y, sm.add_constant(1.0 * (X[:, 0] > 0))).fit(disp=False).llf
    penalty = math.log(300) + 6 + 2000 / 300
    assert toolbox.model(tree).criterion - deviance == pytest.approx(penalty)


@pytest.mark.parametrize(
    ("rows", "wildest", "risk"), [(100, 9, 10), (250, 9, 8), (2000, 9, 1), (250, 2, 0)]
)
def test_an_unclipped_column_pays_for_outliers_but_less_as_the_rows_grow(rows, wildest, risk):
    X, y = numeric(rows=rows)
    X[0, 0] = wildest
    toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True, ridge=0))
    tree = toolbox.individual()
    tree[0 : len(tree)] = [toolbox.pset.terminals[object][toolbox.names.index("x1")]]
    deviance = -2 * sm.Logit(y, sm.add_constant(X[:, 0])).fit(disp=False).llf
    assert toolbox.model(tree).criterion - deviance == pytest.approx(math.log(rows) + risk)


def test_the_ridge_is_charged_on_standardised_coefficients():
    X, y = numeric()
    model = model_with(X, y, [0], ridge=40, **PLAIN)
    slope = model.coefficient_table()["coefficient"].iloc[1] * X[:, 0].std()
    deviance = -2 * np.log(model.predict_proba(X)[range(300), y]).sum()
    assert model.criterion == pytest.approx(deviance + 40 * slope**2 + math.log(300))
