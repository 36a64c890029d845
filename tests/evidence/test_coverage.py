"""The 95% intervals hold the true value in about 95% of simulated studies."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from deap_logpoly.evidence import Rows, Sample, yardstick_for
from deap_logpoly.model import task_of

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
    yardstick = yardstick_for(task_of(fitted(kind).model_))
    drawn = Rows(yardstick.task, None, 1.0 * y, weights, groups if design == "groups" else None, "")
    return yardstick.estimates(Sample.of(drawn, scores, yardstick.decide(scores)))


def coverage(kind, design, studies=STUDIES):
    rng = np.random.default_rng(0)
    truth = study(kind, "plain", rng, 150_000)
    found = (study(kind, design, rng, ROWS) for _ in range(studies))
    return pd.DataFrame(
        {name: one[name].lower <= truth[name].value <= one[name].upper for name in truth}
        for one in found
    ).mean()


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
def test_coverage(kind, design):
    shares = coverage(kind, design)
    assert shares.min() >= 0.89, shares
    assert 0.925 < shares.mean() < 0.975
