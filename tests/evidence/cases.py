"""One small table and one fitted search for each task."""

from functools import cache

import numpy as np
import pandas as pd

import deap_logpoly as lp

from ..tables import loans


def table(kind, rows=600, seed=0):
    X, status = loans(rows, seed)
    noise = np.random.default_rng([seed, 1]).normal(0, 6, rows)
    amount = X["Age"] * (0.3 + 0.5 * X["Records"]) + 8 * (X["Home"] == "rent") + noise
    grade = pd.cut(amount, [-np.inf, 13, 26, np.inf], labels=["low", "mid", "top"]).astype(str)
    targets = {"binary": status, "multiclass": grade, "regression": amount}
    return X, targets[kind].rename("Status")


def search(kind, **options):
    estimator = lp.PolynomialRegressor if kind == "regression" else lp.LogisticPolynomialClassifier
    return estimator(
        **{"generations": 1, "folds": 0, "population_size": 20, "max_terms": 6, "random_state": 0}
        | options
    )


@cache
def fitted(kind):
    return search(kind, required_terms=[("Age", "Records"), "Income", "Home=rent"]).fit(
        *table(kind)
    )
