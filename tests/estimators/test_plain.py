"""The default formula is plain, and does not depend on how the columns were measured."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp

from ..tables import loans


def regressor(X, y, seed=0):
    return lp.PolynomialRegressor(generations=2, max_terms=6, random_state=seed).fit(X, y).model_


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*far outside")
def test_a_trend_goes_on_past_the_training_years():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"year": rng.integers(2015, 2025, 300), "area": rng.uniform(30, 120, 300)})
        y = 1.5 * (X["year"] - 2015) + 3 * X["area"] + rng.normal(0, 3, 300)
        later = pd.DataFrame({"year": [2035], "area": [80]})
        assert regressor(X, y, seed).predict(later) == pytest.approx([270], abs=3)


@pytest.mark.parametrize("is_typo", [False, True])
def test_one_far_cell_bends_a_line_only_if_its_target_does_not_follow(is_typo):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(50, 10, 300), "b": rng.uniform(1, 10, 300)})
    y = 0.3 * X["a"] + X["b"] + rng.normal(size=300)
    y[0] += 0 if is_typo else 0.3 * (500 - X.loc[0, "a"])
    X.loc[0, "a"] = 500
    model = regressor(X, y)
    with pytest.warns(UserWarning, match="far outside"):
        near, far = model.predict(pd.DataFrame({"a": [60, 200], "b": 5}))
    assert near == pytest.approx(23, abs=0.5)
    assert far < 40 if is_typo else far == pytest.approx(65, abs=1)


@pytest.mark.parametrize("start", [0, 1.7e9, 1.7e12])
def test_a_clock_may_start_anywhere(start):
    rng = np.random.default_rng(0)
    elapsed = rng.uniform(0, 1e5, 400)
    y = 3 + 20 * (elapsed / 1e5) ** 2 + rng.normal(0, 0.2, 400)
    model = regressor(pd.DataFrame({"clock": start + elapsed}), y)
    predicted = model.predict(pd.DataFrame({"clock": [start, start + 5e4, start + 1e5]}))
    assert predicted == pytest.approx([3, 8, 23], abs=0.15)


@pytest.mark.parametrize("unit", [1000, 0.001])
def test_the_unit_of_the_numbers_changes_no_prediction(unit):
    X, y = loans(rows=400)
    other = X.assign(**X.select_dtypes("number") * unit)
    search = lp.LogisticPolynomialClassifier(generations=2, random_state=0)
    first, second = (search.fit(one, y).predict_proba(one) for one in (X, other))
    assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize("threshold", [30, 37])
def test_a_real_threshold_is_found_whether_or_not_it_is_round(threshold):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"bmi": rng.normal(31, 6, 2000).round(), "age": rng.uniform(18, 65, 2000)})
    y = 10 * (X["bmi"] > threshold) + 0.2 * X["age"] + rng.normal(0, 3, 2000)
    assert sorted(regressor(X, y).terms) == [f"[bmi > {threshold}]", "age"]


def test_a_column_of_zeros_and_ones_is_never_compared_by_order():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"female": rng.integers(2, size=1500), "dose": rng.uniform(0, 4, 1500)})
    y = rng.random(1500) < expit((1 - X["female"]) * X["dose"] - 1)
    model = lp.LogisticPolynomialClassifier(generations=2, random_state=0).fit(X, y).model_
    assert model.terms == ["dose*[female = 0]"]
