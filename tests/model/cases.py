"""Models of known terms, for tests that need no search."""

import numpy as np
import pandas as pd

import deap_logpoly as lp

from ..tables import PLAIN


def regression(X, y, family="gaussian", sample_weight=None, groups=None, **settings):
    """Fit a straight line in each column."""
    settings = lp.Settings(ridge=0, bends=False, **PLAIN | settings)
    terms = {"required_terms": list(X), "max_terms": X.shape[1], "generations": 0, "folds": 0}
    search = lp.PolynomialRegressor(family=family, settings=settings, **terms)
    return search.fit(X, y, sample_weight, groups).model_


def visits(rows=1000, seed=0, spread=0.0):
    """Draw ages from 20 to 69, counts that rise with them, and exposures."""
    rng = np.random.default_rng(seed)
    X, years = pd.DataFrame({"age": rng.integers(20, 70, rows)}), rng.uniform(0.5, 2, rows)
    frailty = rng.gamma(1 / spread, spread, rows) if spread else 1
    return X, rng.poisson(years * frailty * np.exp(0.04 * X["age"])), years
