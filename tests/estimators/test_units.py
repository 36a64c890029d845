"""Groups, copies, weights and dates make one kind of unit, which every part of a fit uses."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.model import record_of
from deap_logpoly.tasks import Binary, Regression

NUMBER = Regression(None, ())


def line(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.normal(50, 10, rows), "b": rng.uniform(1, 10, rows), "c": rng.normal(size=rows)}
    )
    return X, 0.3 * X["a"] + X["b"] + rng.normal(size=rows)


def regressor(**parameters):
    return lp.PolynomialRegressor(**{"random_state": 0, "max_terms": 10} | parameters)


def sites(seed, count=20):
    """Each site has 25 rows, an effect of its own, and six columns that mean nothing."""
    X, y = line(25 * count, seed)
    rng, groups = np.random.default_rng([seed, 1]), np.arange(25 * count) // 25
    X = X.join(pd.DataFrame(rng.normal(size=(count, 6))[groups]).add_prefix("s"))
    return X, y + 2 * rng.normal(size=count)[groups], groups


def walks(seed, rows=300):
    steps = np.random.default_rng(seed).normal(size=(rows, 4))
    table = pd.DataFrame(steps.cumsum(axis=0), columns=list("abcy"))
    return table[list("abc")].assign(day=pd.date_range("2020-01-01", periods=rows)), table["y"]


@pytest.mark.parametrize("folds", [None, 0])
@pytest.mark.parametrize("given", ["groups", "weights", "rows"])
def test_five_copies_of_each_row_give_the_formula_and_the_errors_of_one(given, folds):
    (X, y), rows = line(), np.arange(200).repeat(5)
    fit = {
        "groups": lambda search: search.fit(X.iloc[rows], y.iloc[rows], groups=rows),
        "weights": lambda search: search.fit(X, y, np.full(200, 5)),
        "rows": lambda search: search.fit(X.iloc[rows], y.iloc[rows]),
    }[given]
    model, single = fit(regressor(folds=folds)).model_, regressor(folds=folds).fit(X, y).model_
    assert sorted(model.terms) == ["a", "b"]
    errors = [one.coefficient_table()["standard_error"].sort_index() for one in (model, single)]
    assert errors[0].tolist() == pytest.approx(errors[1].tolist(), rel=0.05)
    assert ("only 200 cases count as independent" in " ".join(model.notices)) == (given != "groups")


def test_declared_weights_take_effect_in_a_fit_a_refit_and_a_validation():
    (X, y), weights = line(), np.full(200, 4)
    model, (new, outcomes) = regressor(folds=0).fit(X, y).model_, line(seed=1)

    def widths(kind):
        fitted = regressor(weights_are=kind, max_terms=2, required_terms=["a", "b"])
        fitted = fitted.fit(X, y, weights).model_
        refitted = model.refit(new, outcomes, weights, weights_are=kind)
        found = lp.validate(model, new, outcomes, sample_weight=weights, weights_are=kind)
        errors = [one.coefficient_table()["standard_error"]["a"] for one in (fitted, refitted)]
        return np.array([*errors, np.ptp(found.metrics.loc["calibration_intercept"])])

    assert widths("sampling") / widths("counts") == pytest.approx([2] * 3, rel=0.03)
    with pytest.raises(ValueError, match="'counts' or 'sampling', not 'survey'"):
        regressor(weights_are="survey").fit(X, y)


def test_equal_inputs_with_other_outcomes_are_no_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (600, 4)))
    for y in (rng.random(600) < 0.2 + 0.5 * X[0], X[0] != X[1]):
        assert Binary.read(y).rows(X, y).units is None


def test_copies_share_a_fold_of_a_cross_validation():
    (X, y), rows = line(100), np.arange(100).repeat(3)
    search = lp.LogisticPolynomialClassifier(folds=0, generations=0, max_terms=2)
    found = lp.cross_validate_search(search, X.iloc[rows], (y > 20).iloc[rows])
    assert (found.predictions["fold"].groupby(rows).nunique() == 1).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_intervals_hold_on_new_sites_without_folds_and_after_a_refit():
    (new, outcomes, _), shares, sizes = sites(99, 200), [], []
    for seed in range(8):
        X, y, groups = sites(seed)
        model = regressor(folds=0, generations=2).fit(X, y, groups=groups).model_
        other = sites(seed + 50)
        both = (
            one.predict_interval(new) for one in (model, model.refit(*other[:2], groups=groups))
        )
        shares.append([outcomes.between(one["lower"], one["upper"]).mean() for one in both])
        sizes.append(model.n_terms)
    assert np.mean(shares, axis=0) == pytest.approx([0.9, 0.9], abs=0.045)
    assert np.mean(sizes) < 2.6


def test_the_indicator_of_one_group_gets_no_interval():
    X, y, groups = sites(0, 12)
    X = X[["a", "b"]].assign(site=[f"s{group}" for group in groups])
    model = regressor(folds=0, forbidden_inputs=["site"]).fit(X[1:], y[1:]).model_
    refit = model.refit(X, y, groups=groups, add=["[site = s3]"])
    lower = refit.coefficient_table()["lower"]
    assert lower.index[lower.isna()].tolist() == ["[site = s3]"]
    assert "No interval is given for [site = s3], which one or two groups decide." in refit.notices


@pytest.mark.slow
def test_unrelated_random_walks_with_dates_give_the_constant():
    fits = [regressor(generations=0).fit(*walks(seed)) for seed in range(12)]
    assert sum(fit.model_.n_terms == 0 for fit in fits) >= 9
    assert sum(record_of(fit.model_).decision.p_value < 0.05 for fit in fits) <= 2
    assert "blocks of time count as independent" in " ".join(fits[0].model_.notices)


@pytest.mark.slow
def test_a_real_effect_among_random_walks_is_found():
    claimed = Counter()
    for seed in range(10):
        X, drift = walks(seed)
        effects = regressor(generations=0).fit(X, 3 * X["a"] + drift).model_.effects()
        claimed.update(set(effects["column"][effects["lower"] * effects["upper"] > 0]))
    assert claimed["a"] == 10
    assert claimed["b"] + claimed["c"] <= 3


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", None])
def test_dates_give_the_same_blocks_in_any_spelling_and_order(spelling):
    X, y = walks(0)
    blocks, order = NUMBER.rows(X, y).units, np.random.default_rng(0).permutation(300)
    X = X.assign(day=X["day"].dt.strftime(spelling)) if spelling else X.set_index("day")
    assert NUMBER.rows(X.iloc[order], y.iloc[order]).units.tolist() == blocks[order].tolist()


def test_dates_without_like_residuals_change_nothing():
    X, _ = walks(0)
    assert NUMBER.rows(X, X["a"] + np.random.default_rng(1).normal(size=300)).units is None


def test_without_a_date_the_order_gets_a_caution():
    X, y = walks(0)
    search = regressor(folds=0, generations=0, max_terms=3)
    assert "each residual resembles the last" in " ".join(search.fit(X[["a"]], y).model_.notices)
    X, y = line()
    order = np.argsort(y)
    assert "resembles" not in " ".join(search.fit(X[["c"]].iloc[order], y[order]).model_.notices)
