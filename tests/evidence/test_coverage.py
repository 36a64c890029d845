"""The 95% intervals hold the true value in about 95% of simulated studies."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.model_selection import KFold

from deap_logpoly.evidence import ScoredRows, measures_for
from deap_logpoly.evidence._cross_validation import _difference
from deap_logpoly.model import record_of
from deap_logpoly.training import Rows

from .cases import fitted

STUDIES, ROWS = 200, 600


def study(kind, design, rng, rows):
    """Score rows with a model that is somewhat too sure. In a group, rows and errors are alike."""
    groups = np.arange(rows) // (5 if design == "groups" else 1)
    scores, shared = (
        rng.normal(size=(2, 3, rows))[..., groups] + rng.normal(size=(2, 3, rows))
    ) / 1.4
    truth = 0.8 * scores + 0.6 * shared
    if kind == "multiclass":
        y = (rng.random(rows) > softmax(truth, axis=0).cumsum(axis=0)).sum(axis=0)
    else:
        scores = scores[:1]
        y = truth[0] if kind == "regression" else rng.random(rows) < expit(truth[0] - 0.5)
    weights = rng.lognormal(0, 0.5, rows) if design == "weights" else np.ones(rows)
    measures = measures_for(record_of(fitted(kind).model_).task)
    drawn = Rows(
        measures.task,
        1.0 * y,
        weights,
        weights_are="sampling" if design == "weights" else "counts",
        units=None if design == "plain" else groups,
    )
    return measures.estimates(ScoredRows.of(drawn, scores, measures.task.predict(scores)))


def coverage(kind, design, studies=STUDIES):
    rng = np.random.default_rng(0)
    truth = study(kind, "plain", rng, 150_000)
    found = (study(kind, design, rng, ROWS) for _ in range(studies))
    return pd.DataFrame(
        {name: one[name].lower <= truth[name].value <= one[name].upper for name in truth}
        for one in found
    ).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "design"),
    [*product(["binary", "regression"], ["plain", "weights", "groups"]), ("multiclass", "groups")],
)
def test_coverage(kind, design):
    shares = coverage(kind, design)
    assert shares.min() >= 0.89, shares
    assert 0.925 < shares.mean() < 0.975


@pytest.mark.slow
def test_coverage_of_the_difference_between_two_cross_validated_fits():
    """A longer least-squares fit stands in for the search. The truth is the mean of all studies."""
    rng, splits = np.random.default_rng(0), list(KFold(5).split(range(100)))
    measures, found = measures_for(record_of(fitted("regression").model_).task), []
    for _ in range(STUDIES):
        X, rows = rng.normal(size=(100, 12)), []
        y = X[:, 0] + 0.4 * X[:, -1] + rng.normal(size=100)
        for fold, (train, test) in enumerate(splits):
            for name, inputs in {"polynomial": X, "linear": X[:, :2]}.items():
                errors = y[test] - inputs[test] @ np.linalg.lstsq(inputs[train], y[train])[0]
                figures = dict.fromkeys(measures.in_folds, abs(errors).mean())
                rows.append({"model": name, "fold": fold} | figures)
        found.append(_difference(pd.DataFrame(rows), measures, splits).loc["mae"])
    value, lower, upper = np.transpose(found)
    assert 0.92 <= np.mean((lower < value.mean()) & (value.mean() < upper)) < 0.995
