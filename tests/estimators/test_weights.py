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


@pytest.mark.parametrize("kind", [lp.LogisticPolynomialClassifier, lp.PolynomialRegressor])
@pytest.mark.filterwarnings("ignore")
def test_one_huge_weight_still_gives_a_model(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, 0] + rng.normal(size=200)
    target = y if kind is lp.PolynomialRegressor else y > 0
    model = kind(random_state=0).fit(X, target, np.r_[1e5, np.ones(199)]).model_
    assert np.isfinite(model.predict(X).astype(float)).all()
