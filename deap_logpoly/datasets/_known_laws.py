"""Simulated tables whose true formula is known, to test a search against."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from ._power_laws import POWER_LAWS, simulate_power_law

Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]


@dataclass(frozen=True)
class Law:
    """How the inputs are drawn, how many there are and count, and what those make of the log-odds.

    `log_odds` takes the true columns, in an array of shape (true columns, rows).
    """

    draw: Draw
    columns: int
    true_columns: int
    log_odds: Callable[[np.ndarray], np.ndarray]


def _bits(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.integers(0, 2, shape)


def _genotypes(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.binomial(2, 0.5, shape)


def _normal(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.standard_normal(shape)


def _skewed(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.lognormal(0, 0.8, shape)


def _measured(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.normal(50, 10, shape)


def _either(is_likely: np.ndarray) -> np.ndarray:
    """Give a probability of 0.9 where a rule holds, and 0.1 elsewhere."""
    return np.where(is_likely, np.log(9), -np.log(9))


def _parity(x: np.ndarray) -> np.ndarray:
    return _either(x.sum(axis=0) % 2 == 1)


def _product(x: np.ndarray) -> np.ndarray:
    return 3 * x.prod(axis=0)


def _multiplexer(x: np.ndarray) -> np.ndarray:
    """The first bits spell the position, among the others, of the bit that decides."""
    address_bits = int(np.log2(len(x)))
    positions = 2 ** np.arange(address_bits) @ x[:address_bits]
    return _either(x[address_bits + positions, np.arange(x.shape[1])] == 1)


def _conjunctions(x: np.ndarray) -> np.ndarray:
    return 3 * np.sum([bits.prod(axis=0) for bits in np.split(x, [2, 5])], axis=0) - 1.5


def _parities(x: np.ndarray) -> np.ndarray:
    return 2 * np.sum([bits.sum(axis=0) % 2 for bits in np.split(x, 3)], axis=0) - 3.0


LAWS = {
    "noise": Law(_normal, 20, 0, lambda x: np.zeros(x.shape[1])),
    "line": Law(_measured, 5, 1, lambda x: 0.15 * (x[0] - 50)),
    "skewed_line": Law(_skewed, 5, 1, lambda x: x[0] - 1.5),
    "logarithm": Law(_skewed, 5, 1, lambda x: 2 * np.log(x[0])),
    "bend": Law(_measured, 5, 1, lambda x: 0.3 * np.maximum(x[0] - 55, 0) - 1),
    "step": Law(_measured, 5, 1, lambda x: 2 * (x[0] > 45) - 1.5),
    "square": Law(_measured, 5, 1, lambda x: 0.01 * (x[0] - 50) ** 2 - 1),
    "centred_product": Law(_measured, 5, 2, lambda x: 0.02 * (x[0] - 50) * (x[1] - 50)),
    "parity2": Law(_bits, 100, 2, _parity),
    "parity3": Law(_bits, 20, 3, _parity),
    "parity4": Law(_bits, 12, 4, _parity),
    "product3": Law(_normal, 30, 3, _product),
    "product4": Law(_normal, 15, 4, _product),
    "genotypes2": Law(_genotypes, 100, 2, _parity),
    "genotypes3": Law(_genotypes, 20, 3, _parity),
    "multiplexer6": Law(_bits, 20, 6, _multiplexer),
    "multiplexer11": Law(_bits, 20, 11, _multiplexer),
    "multiplexer20": Law(_bits, 20, 20, _multiplexer),
    "conjunctions": Law(_bits, 50, 9, _conjunctions),
    "parities": Law(_bits, 40, 9, _parities),
}


def make_known_law(
    name: str,
    n_samples: int,
    *,
    idle_columns: int | None = None,
    noise: float = 1.0,
    random_state: int | np.random.Generator | None = None,
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Simulate two classes or a number that follow a known law, among columns of noise.

    Parameters
    ----------
    name
        ``"noise"`` has no law. These have one term: ``"line"``, ``"skewed_line"``,
        ``"logarithm"``, ``"bend"``, ``"step"``, ``"square"`` and ``"centred_product"``. In these,
        columns act together: ``"parity2"``, ``"parity3"``, ``"parity4"``, ``"product3"``,
        ``"product4"``, ``"genotypes2"``, ``"genotypes3"``, ``"multiplexer6"`` and
        ``"multiplexer11"``. The number is that of the true columns. The hardest have several
        hidden parts: ``"multiplexer20"``, ``"conjunctions"`` (of 2, 3 and 4
        bits among 50) and ``"parities"`` (three of 3 bits among 40).

        Laws of physics give a number, from columns between 1 and 5: ``"ideal_gas"``,
        ``"pendulum"``, ``"bernoulli"`` and more. The error for an unknown name lists them all.
    n_samples
        Rows to draw.
    idle_columns
        How many columns have no effect. Each law has a default of its own.
    noise
        A factor on the law's random error. At 0 the columns decide the target, and at 2 the
        log-odds are halved. A number's error is so many per cent of its root mean square.
    random_state
        Draws the rows. The law and its columns are the same for every seed.

    Returns
    -------
    X : DataFrame
        Independent columns, ``x1``, ``x2`` and so on, or the symbols of a law of physics.
    y : Series of 0 and 1, or of numbers
    true_columns : list of str

    Examples
    --------
    >>> X, y, true_columns = lp.datasets.make_known_law("parity3", 1000, random_state=0)
    >>> X.shape, true_columns
    ((1000, 20), ['x4', 'x11', 'x17'])
    """
    if name not in (names := [*LAWS, *POWER_LAWS]):
        raise ValueError(f"There is no law called {name!r}. Choose from {', '.join(names)}.")
    if n_samples < 1:
        raise ValueError("n_samples must be positive.")
    if not (noise >= 0 and (idle_columns is None or idle_columns >= 0)):
        raise ValueError("noise and idle_columns must be 0 or more.")
    simulate = _simulate_classes if name in LAWS else simulate_power_law
    rng = np.random.default_rng(random_state)
    X, y, true_columns = simulate(name, n_samples, idle_columns, noise, rng)
    return X, pd.Series(y, name="y"), true_columns


def _simulate_classes(
    name: str, rows: int, idle_columns: int | None, noise: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Draw the columns, and a class of 1 where the log-odds exceed a logistic error."""
    law = LAWS[name]
    width = law.columns if idle_columns is None else law.true_columns + idle_columns
    names = [f"x{number}" for number in range(1, width + 1)]
    X = pd.DataFrame(law.draw(rng, (rows, width)), columns=names)
    # The true columns are spread out, so that a search gains nothing by trying the first first.
    shares = [(number + 0.5) / law.true_columns for number in range(law.true_columns)]
    true_columns = [names[int(share * width)] for share in shares]
    log_odds = law.log_odds(X[true_columns].to_numpy().T)
    return X, (log_odds > noise * logit(rng.random(rows))).astype(int), true_columns
