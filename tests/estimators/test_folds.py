"""What a fold may not see, and how its held-out rows count."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss

import deap_logpoly as lp
from deap_logpoly.estimators._folds import plan_folds
from deap_logpoly.search import training_set
from deap_logpoly.tasks import classification_task

from ..tables import numeric


def data_of(X, y, groups=None):
    task = classification_task(y, None)
    return training_set(
        task.rows(X, y, None, groups), task, lp.Settings(bends=True), alternatives=True
    )


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_neither_a_group_nor_the_copies_of_a_row_lie_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    originals = np.r_[np.arange(150), rng.integers(0, 150, 20)]
    X = rng.normal(size=(150, 2))[originals]
    y, groups = rng.integers(0, 2, len(X)), np.arange(len(X)) // 2
    data = data_of(X, y, groups)
    folds = plan_folds(data, np.arange(len(data.rows.y)), 5, seed)
    assert (np.sum(folds, axis=0) == 1).all()
    parts = pd.Series(np.argmax(folds, axis=0)[data.copy_of])
    assert parts.groupby(groups).nunique().max() == parts.groupby(originals).nunique().max() == 1


@pytest.mark.slow
def test_groups_keep_a_search_from_learning_who_is_who():
    rng = np.random.default_rng(0)
    groups = np.arange(480) // 20
    X = rng.normal(size=(24, 6))[groups] + rng.normal(0, 0.01, (480, 6))
    y = (np.arange(24) % 2)[groups]
    search = lp.LogisticPolynomialClassifier(folds=5, generations=0, max_terms=8, random_state=0)
    assert search.fit(X, y).held_out_["score"].iloc[-1] > 0.95
    assert search.fit(X, y, groups=groups).held_out_["score"].iloc[-1] < 0.75


def test_the_terminals_do_not_depend_on_the_target_so_a_fold_may_share_them():
    X, y = numeric(rows=300)
    settings = lp.Settings(bends=True, powers=True)
    first, second = (lp.make_toolbox(np.exp(X), one, settings) for one in (y, X[:, 3] > 1))
    assert first.names == second.names


def test_weights_count_in_the_held_out_loss():
    X, y = numeric(rows=200)
    weights = np.where(y == 1, 5.0, 1.0) + np.arange(200) % 3
    search = lp.LogisticPolynomialClassifier(folds=5, generations=0, max_terms=2, random_state=0)
    shares = np.full(200, np.average(y, weights=weights))
    expected = log_loss(y, shares, sample_weight=weights)
    assert search.fit(X, y, weights).held_out_["loss"][0] == pytest.approx(expected, rel=0.002)
    assert log_loss(y, np.full(200, y.mean())) > 1.05 * expected


def test_the_held_out_loss_of_a_balanced_sample_is_that_of_the_whole_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 3))
    y = rng.random(8000) < 1 / (1 + np.exp(3.5 - 1.2 * X[:, 0]))
    sampled = lp.Settings(search_rows=1000, generations=0, max_terms=2)
    search = lp.LogisticPolynomialClassifier(settings=sampled, random_state=0).fit(X, y)
    losses, probabilities = search.held_out_["loss"], search.predict_proba(X)[:, 1]
    assert losses[0] == pytest.approx(log_loss(y, np.full(8000, y.mean())), rel=0.01)
    assert losses[search.model_.n_terms] == pytest.approx(log_loss(y, probabilities), rel=0.06)
    assert probabilities.mean() == pytest.approx(y.mean(), rel=0.01)


@pytest.mark.parametrize("folds", [-1, 2.5, True, 101, "5"])
def test_a_bad_number_of_folds_is_refused(folds):
    with pytest.raises(ValueError, match="folds must be"):
        lp.LogisticPolynomialClassifier(folds=folds).fit(*numeric())
