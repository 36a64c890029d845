"""Which rows a fold holds, and what their weights mean there."""

import numpy as np
import pytest

import deap_logpoly as lp
from deap_logpoly.folds import splits_of
from deap_logpoly.model import record_of
from deap_logpoly.tasks import classification_task

QUICK = {"generations": 0, "folds": 0, "max_terms": 2, "population_size": 10, "random_state": 0}


def rows_of(y, weights=None, groups=None):
    return classification_task(y, None).rows(np.zeros((len(y), 1)), y, weights, groups)


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 30, 200)
    splits = splits_of(rows_of(rng.integers(0, 2, 200), groups=groups), 4, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == [*range(200)]
    for train, test in splits:
        assert len(train) + len(test) == 200
        assert not {*groups[train]} & {*groups[test]}


@pytest.mark.parametrize("folds", [2, 3, 5, 7])
@pytest.mark.parametrize(("classes", "rare"), [(2, 0), (2, 1), (3, 1)])
def test_a_class_with_as_many_rows_as_folds_reaches_them_all(folds, classes, rare):
    y = np.repeat(range(classes), [folds if code == rare else 53 for code in range(classes)])
    for seed in range(5):
        splits = splits_of(rows_of(y), folds, seed)
        assert [np.sum(y[test] == rare) for _, test in splits] == [1] * folds


@pytest.mark.parametrize("cv", [3, [(np.arange(30), np.arange(30, 60))]])
def test_rows_without_a_target_or_a_weight_are_in_no_fold(cv):
    rows = np.arange(60)
    y, weights = np.where(rows % 7, rows % 2, np.nan), rows % 5
    counted = [row for row in rows if row % 7 and row % 5]
    for train, test in splits_of(rows_of(y, weights), cv, 0):
        assert sorted([*train, *test]) == counted


@pytest.mark.parametrize("seed", range(3))
def test_a_few_claims_can_be_cross_validated(seed):
    X, claims = np.random.default_rng(seed).normal(size=(500, 2)), 1 * (np.arange(500) < 8)
    search = lp.PolynomialRegressor(family="poisson", **QUICK)
    found = lp.cross_validate_search(search, X, claims, random_state=seed)
    assert found.predictions.groupby("fold")["observed"].sum().min() >= 1
    assert np.isfinite(found.summary().iloc[:, 0]).all()


@pytest.mark.parametrize(("last", "meaning"), [(10, "copies of its row"), (110, "a survey")])
def test_weights_mean_in_every_fold_what_they_mean_in_the_whole_table(last, meaning):
    """Their mean is at the limit for counts, so some folds are on its other side."""
    notices = []

    class Recording(lp.PolynomialRegressor):
        def fit(self, X, y, sample_weight=None):
            notices.append(" ".join(record_of(super().fit(X, y, sample_weight).model_).notices))
            return self

    X, y = np.split(np.random.default_rng(0).normal(size=(101, 3)), [2], axis=1)
    weights = np.r_[[9] * 50, [11] * 50, last]
    pairs = [(np.r_[:60], np.r_[60:101]), (np.r_[40:101], np.r_[:40])]
    lp.cross_validate_search(Recording(**QUICK), X, y[:, 0], cv=pairs, sample_weight=weights)
    assert [meaning in notice for notice in notices] == [True, True]
