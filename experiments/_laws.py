"""Training and test rows of known laws: simulated whole, or planted on real inputs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.datasets._known_laws import LAWS

TEST_ROWS = 5000
SHAPES = ("line", "skewed_line", "logarithm", "bend", "step", "square", "centred_product")
HARD = ("multiplexer20", "conjunctions", "parities")
INTERACTIONS = tuple(name for name in LAWS if name not in ("noise", *SHAPES, *HARD))
PLANTED = {
    "noise": (0, lambda z: np.zeros(z.shape[1])),
    "two lines": (2, lambda z: z[0] - 0.8 * z[1]),
    "line and step": (2, lambda z: z[0] + 1.6 * (z[1] > np.median(z[1])) - 0.8),
    "line and product": (3, lambda z: z[0] + z[1] * z[2]),
}
"""For each law, the number of its columns, and the log-odds given their standardised values."""
EXACT = {
    "product": (2, lambda a, b: 1 + 2 * a * b),
    "cubic": (1, lambda a: a**3 + a**2 + a),
    "quintic": (1, lambda a: a**5 + a**4 + a**3 + a**2 + a),
    "sum": (3, lambda a, b, c: 3 * a - b**2 + 0.5 * a * b * c),
    "faint term": (3, lambda a, b, c: 100 * a + 10 * b + 0.1 * c),
}
"""For each law of a number, the number of its columns, and its value."""


class Case(NamedTuple):
    """`true_scores` are the true log-odds of the test rows."""

    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    true_scores: np.ndarray
    true_columns: list[str]


def simulated(name: str, rows: int, seed: int) -> Case:
    X, y, columns = lp.datasets.make_known_law(name, rows + TEST_ROWS, random_state=seed)
    y, test = y.to_numpy(), X.iloc[rows:]
    true_scores = LAWS[name].score(test[columns].to_numpy().T)
    return Case(X.iloc[:rows], y[:rows], test, y[rows:], true_scores, columns)


def planted(name: str, X: pd.DataFrame, seed: int) -> Case:
    """Plant a law on random columns. The test rows are the same inputs with fresh targets."""
    rng = np.random.default_rng([seed, X.shape[1], list(PLANTED).index(name)])
    count, log_odds = PLANTED[name]
    numbers = X.select_dtypes("number")
    columns = rng.choice(numbers.columns[numbers.nunique() > 10], count, replace=False).tolist()
    standardised = (X[columns] - X[columns].mean()) / X[columns].std()
    scores = log_odds(standardised.to_numpy().T)
    again = np.arange(TEST_ROWS) % len(X)
    y, y_test = ((rng.random(len(s)) < expit(s)).astype(int) for s in (scores, scores[again]))
    return Case(X, y, X.iloc[again], y_test, scores[again], columns)


def beside_a_line(name: str, rows: int, seed: int) -> Case:
    """Add a column with a plain effect, which a search finds first and may be content with."""
    rng = np.random.default_rng([seed, rows])
    X, _, columns = lp.datasets.make_known_law(name, rows + TEST_ROWS, random_state=seed)
    X["line"] = rng.standard_normal(len(X))
    scores = LAWS[name].score(X[columns].to_numpy().T) + X["line"].to_numpy()
    y = (rng.random(len(X)) < expit(scores)).astype(int)
    return Case(X[:rows], y[:rows], X[rows:], y[rows:], scores[rows:], [*columns, "line"])


def exact(name: str, rows: int, seed: int) -> Case:
    """Draw a number that follows a polynomial without any noise, beside two idle columns."""
    count, law = EXACT[name]
    values = np.random.default_rng(seed).uniform(-2, 3, (count + 2, rows + TEST_ROWS))
    X, y = pd.DataFrame(values.T).add_prefix("x"), law(*values[:count])
    return Case(X[:rows], y[:rows], X[rows:], y[rows:], y[rows:], list(X.columns[:count]))
