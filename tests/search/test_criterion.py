"""The penalties of docs/search.md, read off models whose deviance statsmodels gives."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import log_loss

import deap_logpoly as lp
from deap_logpoly.factors import KNOT_COST, POWER_COST, TRANSFORM_COST
from deap_logpoly.search._criterion import _SECOND_FORM as SECOND_FORM
from deap_logpoly.search._criterion import Criterion, Prices

from ..tables import PLAIN, individual, kind_of, model_with, numeric

BIC = math.log(300)


def charge(X, y, terms):
    columns = np.column_stack([X[:, term].prod(axis=1) for term in terms])
    deviance = -2 * sm.Logit(y, sm.add_constant(columns)).fit(disp=False).llf
    return model_with(X, y, terms, ridge=0, **PLAIN).criterion - deviance


def bent_toolbox(X, y):
    return lp.make_toolbox(X, y, lp.Settings(bends=True, ridge=0))


def charge_of_terminals(toolbox, X, y, places):
    """Give what a sum of terminals pays beyond its deviance."""
    factors = [toolbox.problem.data.terminals[place] for place in places]
    columns = np.column_stack([f.values(X[:, int(f.column[1:]) - 1]) for f in factors])
    deviance = -2 * sm.Logit(y, sm.add_constant(columns)).fit(disp=False).llf
    tree = toolbox.guide.nodes(lp.Polynomial((place,) for place in places))
    return toolbox.model(tree).criterion - deviance


@pytest.mark.parametrize(
    ("term", "factors", "powers"),
    [((0,), 0, 0), ((0, 1), 1, 0), ((0, 0), 0, 1), ((0, 1, 1, 2), 2, 1)],
)
def test_further_factors_and_powers(term, factors, powers):
    X, y = numeric(rows=300, columns=4)
    penalty = BIC + factors * (BIC / 2 + 2 * math.log(4)) + powers * POWER_COST * BIC
    assert charge(X, y, [term]) == pytest.approx(penalty)


def test_the_penalties_of_terms_add_up():
    assert charge(*numeric(rows=500), [(0,), (3,)]) == pytest.approx(2 * math.log(500))


@pytest.mark.parametrize(
    ("names", "cost"),
    [
        (["[x1 > 0]"], KNOT_COST),
        (["max(x1, 0)"], KNOT_COST),
        (["ln(x4)"], TRANSFORM_COST),
        (["x2", "max(x1, 0)"], KNOT_COST),
        (["x1", "max(x1, 0)"], KNOT_COST + SECOND_FORM),
    ],
)
def test_a_form_pays_its_cost_and_a_second_form_of_a_column_pays_more(names, cost):
    X, y = numeric(rows=300)
    X[:, 3] = np.exp(X[:, 3])
    toolbox = bent_toolbox(X, y)
    paid = charge_of_terminals(toolbox, X, y, [*map(toolbox.names.index, names)])
    assert paid == pytest.approx(len(names) * BIC + cost * BIC)


def test_a_fine_knot_pays_its_surcharge():
    X, y = numeric(rows=1000)
    toolbox = bent_toolbox(X, y)
    terminals = toolbox.problem.data.terminals
    place = next(i for i, one in enumerate(terminals) if kind_of(one) == "step" and one.surcharge)
    penalty = math.log(1000) * (1 + KNOT_COST + terminals[place].surcharge)
    assert charge_of_terminals(toolbox, X, y, [place]) == pytest.approx(penalty)


@pytest.mark.parametrize(("rows", "wildest"), [(100, 9), (2000, 9), (250, 2)])
def test_a_plain_column_pays_nothing_for_its_outliers(rows, wildest):
    X, y = numeric(rows=rows)
    X[0, 0] = wildest
    assert charge_of_terminals(bent_toolbox(X, y), X, y, [0]) == pytest.approx(math.log(rows))


def test_given_prices_charge_each_column_once():
    data = bent_toolbox(*numeric()).problem.data
    criterion = Criterion(data, 300, 0, 1, {}, Prices(cost=10, factor=100, knot=0, column=1000))
    penalty = 30 + 10 * POWER_COST + 100 + 2000
    assert criterion.penalty([(0,), (0, 0), (0, 1)]) == pytest.approx(penalty)


def test_a_knot_pays_its_own_price_only_in_a_product():
    toolbox = bent_toolbox(*numeric())
    criterion = Criterion(
        toolbox.problem.data, 300, 0, 1, {}, Prices(0, factor=0, knot=7, column=0)
    )
    step = toolbox.names.index("[x1 > 0]")
    assert criterion.term_penalties([(step,), (1, step), (0, 1)]).tolist() == [0, 7, 0]


def test_the_ridge_is_charged_on_standardised_coefficients():
    X, y = numeric()
    model = model_with(X, y, [0], ridge=40, **PLAIN)
    slope = model.coefficient_table()["coefficient"].iloc[1] * X[:, 0].std()
    deviance = -2 * np.log(model.predict_proba(X)[range(300), y]).sum()
    assert model.criterion == pytest.approx(deviance + 40 * slope**2 + math.log(300))


def test_the_papers_front_is_priced_by_bic():
    X, y = numeric(columns=8)
    toolbox = lp.make_toolbox(X, y, lp.Settings.paper(solver="newton", ridge=0))
    for text, terms in (("MULT(a, g)", 1), ("PLUS(MULT(a, g), MULT(d, MULT(d, e)))", 2)):
        model = toolbox.model(individual(toolbox, text))
        deviance = 2 * log_loss(y, model.predict_proba(X), normalize=False)
        assert model.criterion == pytest.approx(deviance + terms * np.log(len(y)))
