"""How often the default regressor finds a law of physics that is a sum of products of powers.

It trains on 500 rows from 1 to 5, with two idle columns. A law is found if the formula has the true
columns, at most one term too many, and an R squared over 0.999 on exact values from 0.5 to 10.
"""

import itertools
import time
from inspect import signature

import numpy as np
import pandas as pd
import sympy
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import deap_logpoly as lp
from deap_logpoly.datasets._known_laws import POWER_LAWS

from ._results import parser_for, save_table, show

ROWS, TEST_ROWS, TEST_BOUNDS, ENOUGH = 500, 2000, (0.5, 10), 0.999


def true_terms(name: str) -> int:
    """Count the products of a law, once it is multiplied out."""
    law = POWER_LAWS[name]
    symbols = sympy.symbols(list(signature(law).parameters), positive=True)
    return len(sympy.expand(law(*symbols)).as_ordered_terms())


def score(name: str, noise: float, seed: int) -> dict:
    """Fit one law. `on_front` tells a law that the search missed from one that was not chosen."""
    X, y, columns = lp.datasets.make_known_law(name, ROWS, noise=100 * noise, random_state=seed)
    values = np.random.default_rng(99).uniform(*TEST_BOUNDS, (TEST_ROWS, X.shape[1]))
    wide = pd.DataFrame(values, columns=X.columns)
    test = wide, POWER_LAWS[name](**wide[columns])
    started, terms = time.process_time(), true_terms(name)
    with threadpool_limits(1):
        fitted = lp.PolynomialRegressor(random_state=seed).fit(X, y)
    seconds, model = time.process_time() - started, fitted.model_

    def is_law(model) -> bool:
        is_short = set(model.columns) == set(columns) and model.n_terms <= terms + 1
        return is_short and model.performance(*test) > ENOUGH

    return {
        "law": name,
        "products": terms,
        "noise": noise,
        "seed": seed,
        "found": is_law(model),
        "on_front": any(map(is_law, fitted.front_)),
        "r2": model.performance(*test),
        "seconds": seconds,
        "terms": " + ".join(model.terms),
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--laws", nargs="+", choices=POWER_LAWS, default=POWER_LAWS, metavar="NAME")
    parser.add_argument("--noise", nargs="+", type=float, default=[0.01, 0.1])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "powers.csv"
    if not arguments.redraw:
        runs = itertools.product(arguments.laws, arguments.noise, arguments.seeds)
        save_table(pd.DataFrame(Parallel(arguments.jobs)(delayed(score)(*r) for r in runs)), path)
    results, means = pd.read_csv(path), ["found", "on_front", "seconds"]
    show("Laws found", results.groupby("noise")[means].mean())
    show("By their number of products", results.groupby(["noise", "products"])[means].mean())
    show("Missed", results.query("not found")[["law", "noise", "on_front", "r2", "terms"]], 4)


if __name__ == "__main__":
    main()
