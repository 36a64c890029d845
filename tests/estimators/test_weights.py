"""A weight means the same to `fit` and to `refit`."""

import numpy as np
import pytest

import deap_logpoly as lp

from ..tables import PLAIN, numeric


@pytest.mark.parametrize("weight", [0.1, 0.5, 0.9])
def test_small_weights_of_duplicate_rows_are_scaled_to_a_mean_of_one(weight):
    X, y = numeric(rows=100)
    X, y, weights = np.tile(X, (3, 1)), np.tile(y, 3), np.full(300, weight)
    settings = lp.Settings(required_terms=[0], max_terms=1, generations=0, ridge=0, **PLAIN)
    classifier = lp.LogisticPolynomialClassifier(settings=settings, folds=0)
    expected = classifier.fit(X, y).model_.coefficient_table()["standard_error"].tolist()
    weighted = classifier.fit(X, y, weights).model_
    for model in (weighted, weighted.refit(X, y, weights)):
        assert model.coefficient_table()["standard_error"].tolist() == pytest.approx(expected)
        assert "Rows 300" in model.summary()
