"""The rows that are mixed from neighbours, and what a formula learns from them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import deap_logpoly as lp
from deap_logpoly.estimators import _sample
from deap_logpoly.estimators._sample import Sample

from ..tables import PLAIN, loans, numeric


def mixed(X, y, **settings):
    problem = lp.make_toolbox(X, y, lp.Settings(**settings)).problem
    return problem, _sample.mixed_table(problem, seed=0)


def test_each_cell_is_one_of_a_parent_with_texts_and_gaps_too():
    problem, table = mixed(*loans(rows=150))
    real, made = pd.DataFrame(problem.data.cells), pd.DataFrame(table.data.cells)
    assert len(made) == 1000
    pd.testing.assert_frame_equal(made[: len(real)], real)
    first, second = (real.iloc[rows].astype(str).fillna("").to_numpy() for rows in table.parents)
    cells = made.astype(str).fillna("").to_numpy()
    assert ((cells == first) | (cells == second)).all()
    assert len(made.drop_duplicates()) > 3 * len(real)


def test_the_second_parent_is_one_of_the_five_nearest_rows():
    problem, table = mixed(*numeric(rows=100), **PLAIN)
    real = pd.DataFrame(problem.data.cells)
    _, nearest = NearestNeighbors(n_neighbors=5).fit(real / real.std()).kneighbors()
    assert all(second in nearest[first] for first, second in table.parents.T[100:])


def test_a_long_table_gets_no_mixed_rows():
    _, table = mixed(*numeric(rows=1200))
    assert table.parents.tolist() == [list(range(1200))] * 2


def test_a_fold_sees_no_cell_of_its_held_out_rows():
    problem, table = mixed(*numeric(rows=100))
    held_out = np.arange(100) % 5 == 0
    fold = Sample(problem, table, held_out)
    assert len(fold.seen) > 500
    for name, cells in table.data.cells.items():
        assert not np.isin(cells[fold.seen], problem.data.cells[name][held_out]).any()


@pytest.mark.slow
def test_mixed_rows_help_where_a_short_table_has_a_curved_boundary(monkeypatch):
    X, y = (np.asarray(part) for part in lp.datasets.load_ionosphere())

    def mean_auc():
        scores = []
        for seed in range(4):
            train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [150])
            search = lp.LogisticPolynomialClassifier(generations=0, random_state=0)
            search.fit(X[train], y[train])
            scores.append(roc_auc_score(y[test], search.decision_function(X[test])))
        return np.mean(scores)

    with_mixed_rows = mean_auc()
    monkeypatch.setattr(_sample, "ENOUGH_ROWS", 0)
    assert with_mixed_rows > mean_auc() + 0.005
