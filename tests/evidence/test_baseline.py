"""The tuned baseline against scikit-learn's own fits."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import (
    GammaRegressor,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeCV,
)
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.preprocessing import StandardScaler

import deap_logpoly as lp
from deap_logpoly.evidence import Baseline
from deap_logpoly.evidence._comparison import _verdict
from deap_logpoly.model import record_of
from deap_logpoly.tables import as_frame

from .cases import fitted, search, table


def baseline_of(estimator, X, y, weights=None, groups=None):
    return Baseline(estimator, estimator.read_task(y).rows(as_frame(X), y, weights, groups))


@pytest.mark.parametrize("columns", [3, 210])
@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression", "poisson", "gamma"])
def test_it_is_scikit_learns_model_at_its_penalty(kind, columns):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, columns)), rng.integers(1, 4, 200)
    z = X[:, 0] + rng.normal(size=200)
    y = {"binary": z > 0, "multiclass": np.digitize(z, [-1, 1]), "regression": z}.get(kind, z**2)
    estimator = search("regression", family=kind) if kind in ("poisson", "gamma") else search(kind)
    baseline = baseline_of(estimator, X, y, weights)
    total = baseline.penalty * weights.sum()
    oracle = {
        "regression": Ridge(total),
        "poisson": PoissonRegressor(alpha=baseline.penalty * np.average(y, weights=weights)),
        "gamma": GammaRegressor(alpha=baseline.penalty, tol=1e-8),
    }.get(kind, LogisticRegression(C=1 / total, tol=1e-8))
    scaled = StandardScaler().fit_transform(X, sample_weight=weights)
    oracle.fit(scaled, y, weights)
    expected = np.atleast_2d(oracle.coef_) @ scaled.T + np.reshape(oracle.intercept_, (-1, 1))
    assert baseline.scores(as_frame(X)) == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("unit", [1, 100.5])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 7}])
def test_class_weights_multiply_counts_and_sampling_weights(class_weight, unit):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 3)), unit * rng.integers(1, 4, 300)
    y = (X[:, 0] + rng.normal(size=300) > 1).astype(int)
    baseline = baseline_of(search("binary", class_weight=class_weight), X, y, weights)
    by_class = 1 / np.bincount(y, weights) if class_weight == "balanced" else np.array([1, 7])
    shares = weights * by_class[y] / (weights @ by_class[y])
    scaled = StandardScaler().fit_transform(X, sample_weight=shares)
    oracle = LogisticRegression(C=1 / baseline.penalty, tol=1e-8).fit(scaled, y, shares)
    expected = oracle.decision_function(scaled)
    assert baseline.scores(as_frame(X))[0] == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma"])
def test_the_targets_unit_changes_only_the_unit_of_its_predictions(family):
    rng = np.random.default_rng(0)
    X = as_frame(rng.normal(size=(200, 3)))
    y, estimator = rng.gamma(3, np.exp(X.iloc[:, 0] / 2)), search("regression", family=family)
    predict = estimator.read_task(y).predict
    usual, tiny = (predict(baseline_of(estimator, X, y * u).scores(X)) / u for u in (1, 1e-9))
    assert tiny == pytest.approx(usual)


@pytest.mark.parametrize("noise", [0.1, 8])
def test_it_does_as_well_as_ridge_cv(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2150, 60))
    y = X.sum(axis=1) + noise * rng.normal(size=2150)
    ours = baseline_of(search("regression"), X[:150], y[:150]).scores(as_frame(X[150:]))[0]
    theirs = RidgeCV(np.logspace(-3, 4, 30)).fit(X[:150], y[:150]).score(X[150:], y[150:])
    assert r2_score(y[150:], ours) > theirs - 0.02


def test_rows_of_one_group_do_not_talk_it_into_a_weak_penalty():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    X = rng.normal(size=(40, 30))[groups] + rng.normal(0, 0.01, (200, 30))
    y = rng.normal(size=40)[groups]
    alone, grouped = (baseline_of(search("regression"), X, y, groups=g) for g in (None, groups))
    assert grouped.penalty > 30 * alone.penalty


def test_the_difference_on_test_rows_has_delongs_paired_interval():
    (X, y), model = table("binary", seed=1), fitted("binary").model_
    baseline = baseline_of(search("binary"), *table("binary"))
    found = lp.validate(model, X, y).beside(baseline, record_of(model).task.rows(X, y)).baseline
    events, other = (y == "good").to_numpy(), baseline.scores(X)[0]
    own_wins, other_wins = (
        (np.sign(z[events][:, None] - z[~events]) + 1) / 2
        for z in (model.decision_function(X), other)
    )
    gains = own_wins - other_wins
    error = np.sqrt(sum(gains.mean(axis).var(ddof=1) / gains.shape[1 - axis] for axis in (0, 1)))
    assert found.value == pytest.approx(roc_auc_score(events, expit(other)))
    assert [*found.difference] == pytest.approx(gains.mean() + 1.959964 * error * np.r_[0, -1, 1])


@pytest.mark.parametrize(
    ("difference", "opening"),
    [
        ((0.05, 0.01, 0.09), "The formula wins."),
        ((0.06, -0.01, 0.13), "These rows cannot tell"),
        ((0.01, -0.01, 0.03), "A linear model does about as well."),
        ((0.004, 0.001, 0.007), "A linear model does about as well."),
        ((-0.02, -0.14, 0.1), "These rows cannot tell"),
        ((-0.04, -0.06, -0.02), "A linear model wins."),
    ],
)
def test_the_verdict_claims_no_more_than_the_interval_shows(difference, opening):
    task = record_of(fitted("binary").model_).task
    assert _verdict(task, (0.8 + difference[0], 0.8), difference).startswith(opening)


def test_a_baseline_that_is_worse_than_a_guess_gives_the_formula_no_lead():
    task, difference = record_of(fitted("binary").model_).task, (0.04, -0.2, 0.3)
    assert _verdict(task, (0.5, 0.46), difference).startswith("Neither model beats a blind guess.")
    assert _verdict(task, (0.51, 0.47), difference).startswith("These rows cannot tell")
