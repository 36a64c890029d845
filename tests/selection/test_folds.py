"""What an island may not see, and how its held-out rows count."""

import numpy as np
import pandas as pd
import pytest
from deap_logpoly.islands import _running
from deap_logpoly.islands._choice import _terms_worth_having
from deap_logpoly.islands._folds import make_folds
from deap_logpoly.islands._island import Island
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss

import deap_logpoly as lp
from deap_logpoly.search import training_set
from deap_logpoly.tasks import classification_task

from ..tables import numeric


def data_of(X, y, weights=None):
    task = classification_task(y, None)
    return training_set(X, y, task, weights, lp.Settings(bends=True), alternatives=True)


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_neither_a_group_nor_the_copies_of_a_row_lie_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    originals = np.r_[np.arange(150), rng.integers(0, 150, 20)]
    X = rng.normal(size=(150, 2))[originals]
    y, groups = rng.integers(0, 2, len(X)), np.arange(len(X)) // 2
    data = data_of(X, y)
    folds = make_folds(data, np.arange(len(data.outcomes.y)), groups, 5, seed)
    assert (np.sum(folds.held_out, axis=0) == 1).all()
    parts = pd.Series(np.argmax(folds.held_out, axis=0)[data.copy_of])
    assert parts.groupby(groups).nunique().max() == parts.groupby(originals).nunique().max() == 1


def test_groups_keep_a_search_from_learning_who_is_who():
    rng = np.random.default_rng(0)
    groups = np.arange(480) // 20
    X = rng.normal(size=(24, 6))[groups] + rng.normal(0, 0.01, (480, 6))
    y = (np.arange(24) % 2)[groups]
    search = lp.LogisticPolynomialClassifier(folds=5, generations=0, max_terms=8, random_state=0)
    assert search.fit(X, y).held_out_["score"][8] > 0.95
    assert search.fit(X, y, groups=groups).held_out_["score"][8] < 0.75


def test_an_islands_variables_do_not_depend_on_the_targets_that_it_holds_out():
    X, y = numeric(rows=300)
    X = np.exp(X)
    found = []
    for is_flipped in (False, True):
        held_out = X[:, 3] > np.quantile(X[:, 3], 0.8)
        data = data_of(X, np.where(held_out & is_flipped, 1 - y, y))
        training = data[np.unique(data.copy_of[~held_out])].relearnt()
        found.append([v for v in training.variables if v.kind in ("numeric", "bend")])
        whole = [v for v in data.variables if v.kind in ("numeric", "bend")]
        assert found[-1] != whole
    assert set(found[0]) == set(found[1])


def test_weights_count_in_the_held_out_loss(monkeypatch):
    X, y = numeric(rows=200)
    weights = np.where(y == 1, 9.0, 1.0) + np.arange(200) % 3
    islands, run = [], Island.run
    monkeypatch.setattr(_running.Island, "run", lambda one: islands.append(one) or run(one))
    search = lp.LogisticPolynomialClassifier(folds=5, generations=0, max_terms=2, random_state=0)
    search.fit(X, y, sample_weight=weights)
    outcomes = islands[0].data.outcomes
    shares = np.empty(200)
    for island in islands:
        training = outcomes[~island.held_out]
        shares[island.held_out] = np.average(training.y, weights=training.weights)
    expected = log_loss(outcomes.y, shares, sample_weight=outcomes.weights)
    assert sorted(outcomes.weights) == sorted(weights)
    assert search.held_out_["loss"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("losses", "bic_price", "terms"),
    [
        ([100, 50, 49.8, 49.7], 5, 1),
        ([100, 50, 49.8, 49.7], 0.15, 2),
        ([100, 90, 89.99, 70, 71], 5, 3),
        ([100, 101, 103], 5, 0),
    ],
)
def test_a_term_must_matter_beside_the_others_or_else_earn_the_price_of_bic(
    losses, bic_price, terms
):
    assert _terms_worth_having(np.array(losses, dtype=float), bic_price, 0) == terms


@pytest.mark.parametrize("folds", [-1, 2.5, True, 101, "5"])
def test_a_bad_number_of_folds_is_refused(folds):
    with pytest.raises(ValueError, match="folds must be"):
        lp.LogisticPolynomialClassifier(folds=folds).fit(*numeric())
