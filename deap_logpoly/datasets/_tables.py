"""The paper's table, and the simulated table of the post on feature selection."""

from importlib import resources

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz
from scipy.special import expit

_LINEAR_EFFECTS = (0.0, -2.5, 2.25, -2.0, 1.75, -1.5, 1.25, -1.0, 0.75, -0.5)
_LINEAR = [f"Linear{number:02}" for number in range(1, 11)]


def load_ionosphere() -> tuple[pd.DataFrame, pd.Series]:
    """Load 351 radar returns from the ionosphere.

    The data come from the Space Physics Group of Johns Hopkins APL (V. Sigillito), by way of the
    UCI Machine Learning Repository.

    Returns
    -------
    X : DataFrame of shape (351, 34)
        Columns ``x1`` to ``x34``. ``x1`` is binary and ``x2`` is zero throughout.
    y : Series named ``good``
        1 for a good return and 0 for a bad one.
    """
    with resources.files(__package__).joinpath("ionosphere.csv").open("rb") as file:
        table = pd.read_csv(file)
    good = table.pop("class").eq("good").astype(int).rename("good")
    return table, good


def make_two_class(
    n_samples: int,
    *,
    noise: int = 100,
    correlated: int = 100,
    random_state: int | np.random.Generator | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Simulate two classes whose log-odds have linear, interaction and non-linear parts.

    Parameters
    ----------
    n_samples
        Rows to draw.
    noise
        Irrelevant ``Noise`` columns: independent and standard normal.
    correlated
        Irrelevant ``Corr`` columns: standard normal, with correlation ``0.75 ** |i - j|``.

    Returns
    -------
    X : DataFrame of shape (n_samples, 15 + noise + correlated)
        Of the first 15 columns, all but ``Linear01`` carry signal.
    y : Series of 0 and 1
        Drawn with the probabilities of `two_class_probability`.
    """
    if n_samples < 1 or noise < 0 or correlated < 0:
        raise ValueError("n_samples must be positive, and noise and correlated at least 0.")
    rng = np.random.default_rng(random_state)

    def normal(covariance: np.ndarray) -> np.ndarray:
        return rng.standard_normal((n_samples, len(covariance))) @ np.linalg.cholesky(covariance).T

    values = [
        normal(np.array([[2.0, 1.3], [1.3, 2.0]])),
        rng.standard_normal((n_samples, len(_LINEAR))),
        rng.uniform([-1, 0, 0], 1, (n_samples, 3)),
        rng.standard_normal((n_samples, noise)),
        normal(toeplitz(0.75 ** np.arange(correlated))),
    ]
    names = ["TwoFactor1", "TwoFactor2", *_LINEAR, "Nonlinear1", "Nonlinear2", "Nonlinear3"]
    names += [f"Noise{number:03}" for number in range(1, noise + 1)]
    names += [f"Corr{number:03}" for number in range(1, correlated + 1)]
    X = pd.DataFrame(np.hstack(values), columns=names)
    events = rng.random(n_samples) < two_class_probability(X)
    return X, pd.Series(events.astype(int), name="Class")


def two_class_probability(X: pd.DataFrame) -> np.ndarray:
    """Return the true probability of class 1 for rows from `make_two_class`."""
    a, b = X["TwoFactor1"], X["TwoFactor2"]
    u, v, w = X["Nonlinear1"], X["Nonlinear2"], X["Nonlinear3"]
    interaction = -4 * a + 4 * b + 2 * a * b
    bends = u**3 + 2 * np.exp(-6 * (u - 0.3) ** 2) + 2 * np.sin(np.pi * v * w) + 0.25 * u
    return expit(np.asarray(-5 + interaction + bends + X[_LINEAR] @ np.array(_LINEAR_EFFECTS)))
