"""Weights, offsets and long tables change a model only as they should."""

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.tasks import classification_task, regression_task

from ..tables import cautions_of, problem_of

TERMS = lp.Polynomial([(0,), (1,)])


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, X.a + 2 * X.b + rng.normal(size=rows) / 3


def fitted(X, y, task=None, weights=None, **settings):
    task = task or regression_task(y, "gaussian")
    return problem_of(X, y, task, lp.Settings(clip=False, log=False, **settings), weights).model(
        TERMS, 2
    )


@pytest.mark.parametrize("weight", [1 / 300, 0.1])
def test_small_weights_mean_the_same_in_fit_refit_and_validate(weight):
    (X, y), weights = table(300), np.full(300, weight)
    plain, weighted = fitted(X, y, ridge=0), fitted(X, y, weights=weights, ridge=0)
    for model in (weighted, weighted.refit(X, y, weights)):
        pd.testing.assert_frame_equal(model.coefficient_table(), plain.coefficient_table())
        assert "Rows 300," in model.summary()
    found = lp.validate(plain, X, y, sample_weight=weights)
    pd.testing.assert_frame_equal(found.metrics, lp.validate(plain, X, y).metrics)


def test_a_refit_has_its_own_criterion_and_says_whose_the_notices_are():
    X, y = table(300)
    model = fitted(X.assign(flat=1), y)
    refit = model.refit(*table(200, seed=1))
    variance = refit.training_error / table(200, seed=1)[1].var(ddof=0)
    assert refit.criterion == pytest.approx(200 * np.log(variance) + 3 * np.log(200))
    assert refit.notices == (f"In the search's rows, not the refit's: {model.notices[0]}",)


def test_a_huge_offset_changes_only_the_intercept():
    X, y = table(300)
    assert fitted(X, y + 1e12).performance() == pytest.approx(fitted(X, y).performance(), abs=1e-4)


@pytest.mark.parametrize("cuts", [[4], [-2, 0, 4]])
def test_a_start_from_the_sample_leads_to_the_same_model(cuts):
    X, score = table(8000)
    y = np.digitize(score + np.random.default_rng(1).logistic(size=8000), cuts)
    warm, cold = (fitted(X, y, classification_task(y), search_rows=n) for n in (500, None))
    pd.testing.assert_frame_equal(
        warm.coefficient_table(), cold.coefficient_table(), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("exceptions", [0, 1])
def test_separation_in_a_long_table_is_judged_on_all_rows(exceptions):
    X, score = table(9000)
    X["b"] = np.arange(9000) % 1500 == 1
    y = (score > 0) | X["b"]
    y[1] = not exceptions
    model = fitted(X, y, classification_task(y)).refit(X, y)
    assert any("Separation" in caution for caution in cautions_of(model)) == (not exceptions)
