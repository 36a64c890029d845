"""The size of survey weights says nothing about the evidence, but that of counts does."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp

from ..tables import PLAIN, model_with
from .cases import regression

SLOPE = 0.8
TASKS = ["binary", "multiclass", "gaussian", "gamma"]


def outcomes(task, rng, z):
    if task in ("gaussian", "gamma"):
        return rng.normal(z) if task == "gaussian" else rng.gamma(3, np.exp(z) / 3)
    events = (rng.random(len(z)) < expit(z)).astype(int)
    return events if task == "binary" else events + (rng.random(len(z)) < 0.4)


def survey(task, whole, seed=0):
    rng = np.random.default_rng(seed)
    X, weights = pd.DataFrame({"x": rng.normal(size=500)}), rng.uniform(1000, 2000, 500)
    return X, outcomes(task, rng, SLOPE * X["x"].to_numpy()), weights.round(0 if whole else 3)


def fit(task, X, y, weights=None):
    if task in ("gaussian", "gamma"):
        return regression(X, y, task, weights)
    return model_with(X, y, list(X), sample_weight=weights, ridge=0, **PLAIN)


def figures(task, model, X, y, weights=None):
    """Give the tables of a fit, and of a refit and a validation of another model."""
    return [
        fit(task, X, y, weights).coefficient_table(),
        model.refit(X, y, weights).coefficient_table(),
        lp.validate(model, X, y, sample_weight=weights).metrics,
    ]


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_only_the_proportions_of_survey_weights_matter(task, whole):
    model, (X, y, weights) = fit(task, *survey(task, whole, seed=1)), survey(task, whole)
    large, small = (figures(task, model, X, y, w) for w in (weights, weights / weights.mean()))
    for found, expected in zip(large, small, strict=True):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6)
    unweighted = fit(task, X, y).coefficient_table()["standard_error"].tolist()
    assert large[0]["standard_error"].tolist() == pytest.approx(unweighted, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "whole"), [("binary", True), ("gaussian", False)])
def test_intervals_under_survey_weights_cover_the_truth(task, whole):
    model, covered = fit(task, *survey(task, whole, seed=1000)), []
    rng = np.random.default_rng(0)
    population = pd.DataFrame({"x": rng.normal(size=400_000)})
    truth = outcomes(task, rng, SLOPE * population["x"].to_numpy())
    measure, value = "auc" if task == "binary" else "r2", model.performance(population, truth)
    for seed in range(300):
        fitted, refitted, metrics = figures(task, model, *survey(task, whole, seed))
        rows = [(fitted.loc["x"], SLOPE), (refitted.loc["x"], SLOPE), (metrics.loc[measure], value)]
        covered.append([row["lower"] < true < row["upper"] for row, true in rows])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.035)


@pytest.mark.parametrize("task", ["binary", "multiclass", "gaussian"])
def test_an_aggregated_table_of_large_counts_equals_its_rows(task):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.integers(0, 4, 20_000) / 2})
    rows["y"] = outcomes(task, rng, SLOPE * rows["x"].to_numpy()).round()
    cells = rows.value_counts().reset_index()
    assert cells["count"].mean() > 400
    model = fit(task, rows[["x"]][:500], rows["y"][:500])
    expanded = figures(task, model, rows[["x"]], rows["y"])
    aggregated = figures(task, model, cells[["x"]], cells["y"], cells["count"])
    for found, expected in zip(aggregated, expanded, strict=True):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6)
