"""How long explaining rows takes, against scoring them. The target is at most 20 times."""

import time
from functools import partial
from statistics import median

import numpy as np

import deap_logpoly as lp

_COLUMNS, _TERMS, _REPEATS = 20, 30, 5


def explain(rows: int = 100_000) -> dict[str, float]:
    """Give the ratio for searched models of each task, and for the costliest kind of formula."""
    X, y = lp.datasets.make_two_class(rows, noise=_COLUMNS - 15, correlated=0, random_state=0)
    amount = y + X.iloc[:, 0] * X.iloc[:, 1] + X.iloc[:, 2:8].sum(axis=1)
    thirds = np.digitize(amount, np.quantile(amount, [1 / 3, 2 / 3]))
    rng = np.random.default_rng(0)
    products = [tuple(rng.choice(X.columns, 6, replace=False)) for _ in range(_TERMS)]
    quick = {"folds": 0, "generations": 0, "random_state": 0}  # Any long formula will do.
    classifier = partial(lp.LogisticPolynomialClassifier, **quick)
    cases = {
        "two classes": (classifier(), y, None),
        "three classes": (classifier(), thirds, 0),
        "regression": (lp.PolynomialRegressor(**quick), amount, None),
        "30 products of six columns": (classifier(required_terms=products), y, None),
    }
    ratios = {}
    for name, (search, target, label) in cases.items():
        model = search.fit(X[:2000], target[:2000]).front_[-1]
        ratios[f"explain / predict, {name}"] = median(
            _seconds(model.explain, X, label) / _seconds(model.predict, X) for _ in range(_REPEATS)
        )
    return ratios


def _seconds(work, *arguments) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started
