"""Simulated tables whose true formula is known, to test a search against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import signature
from math import pi
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

POWER_LAWS: dict[str, Callable[..., Any]] = {
    # One product of whole powers.
    "friction": lambda mu, N: mu * N,
    "current": lambda V, R: V / R,
    "ideal_gas": lambda n, T, V: 8.31 * n * T / V,
    "body_mass_index": lambda weight, height: weight / height**2,
    "spring_energy": lambda k, x: k * x**2 / 2,
    "gravitation": lambda G, m1, m2, r: G * m1 * m2 / r**2,
    "coulomb": lambda q1, q2, epsilon, r: q1 * q2 / (4 * pi * epsilon * r**2),
    "drag": lambda C, rho, A, v: C * rho * A * v**2 / 2,
    "bohr_radius": lambda epsilon, h, m, q: epsilon * h**2 / (pi * m * q**2),
    # High powers.
    "luminosity": lambda sigma, R, T: 4 * pi * sigma * R**2 * T**4,
    "pipe_flow": lambda p, r, eta, L: pi * p * r**4 / (8 * eta * L),
    "beam_deflection": lambda F, L, E, b, h: 4 * F * L**3 / (E * b * h**3),
    "larmor": lambda q, a, epsilon, c: q**2 * a**2 / (6 * pi * epsilon * c**3),
    "hydrogen_level": lambda m, q, epsilon, h, n: -m * q**4 / (8 * epsilon**2 * h**2 * n**2),
    "rayleigh_scattering": lambda alpha, wavelength, r: alpha**2 / (wavelength**4 * r**2),
    "propeller_power": lambda C, rho, n, D: C * rho * n**3 * D**5,
    # Half powers.
    "pendulum": lambda L, g: 2 * pi * (L / g) ** 0.5,
    "resonance": lambda L, C: 1 / (2 * pi * (L * C) ** 0.5),
    "speed_of_sound": lambda gamma, p, rho: (gamma * p / rho) ** 0.5,
    "orbital_period": lambda a, G, M: 2 * pi * (a**3 / (G * M)) ** 0.5,
    "string_pitch": lambda T, mu, L: (T / mu) ** 0.5 / (2 * L),
    "debye_length": lambda epsilon, k, T, n, q: (epsilon * k * T / n) ** 0.5 / q,
    "space_charge": lambda q, m, V, d: 4 / 9 * (2 * q / m) ** 0.5 * V**1.5 / d**2,
    "weir_flow": lambda C, g, H: 8 / 15 * C * (2 * g) ** 0.5 * H**2.5,
    "planck_length": lambda h, G, c: (h * G / c**3) ** 0.5,
    # Two products.
    "distance_travelled": lambda u, a, t: u * t + a * t**2 / 2,
    "thin_lens": lambda d1, d2, n: 1 / d1 + n / d2,
    "heat_conduction": lambda k, A, T1, T2, d: k * A * (T2 - T1) / d,
    "lifting_work": lambda G, m1, m2, r1, r2: G * m1 * m2 * (1 / r1 - 1 / r2),
    "orbital_energy": lambda m, v, G, M, r: m * v**2 / 2 - G * M * m / r,
    "reactance": lambda omega, L, C: omega * L - 1 / (omega * C),
    "field_energy": lambda epsilon, E, B, mu: epsilon * E**2 / 2 + B**2 / (2 * mu),
    "radial_potential": lambda L, m, r, k: L**2 / (2 * m * r**2) - k / r,
    "friedmann": lambda G, rho, k, c, a: 8 * pi * G * rho / 3 - k * c**2 / a**2,
    "diffusion_and_drift": lambda D, t, v: (2 * D * t) ** 0.5 + v * t,
    "ripples": lambda g, k, sigma, rho: g * k + sigma * k**3 / rho,
    # Three and four products.
    "bernoulli": lambda p, rho, v, g, h: p + rho * v**2 / 2 + rho * g * h,
    "kinetic_energy": lambda m, u, v, w: m * (u**2 + v**2 + w**2) / 2,
    "work": lambda Fx, x, Fy, y, Fz, z: Fx * x + Fy * y + Fz * z,
    "three_charges": lambda q1, r1, q2, r2, q3, r3: q1 / r1 + q2 / r2 + q3 / r3,
    "rolling_energy": lambda m, v, J, omega, g, h: m * v**2 / 2 + J * omega**2 / 2 + m * g * h,
    "stretched_spring": lambda k, x, x0: k * (x - x0) ** 2 / 2,
    "circuit_voltage": lambda L, a, R, i, q, C: L * a + R * i + q / C,
    "gibbs_energy": lambda U, p, V, T, S, mu, N: U + p * V - T * S + mu * N,
    "lens_maker": lambda n, R1, R2: (n - 1) * (1 / R1 - 1 / R2),
    "jerk_motion": lambda x0, v, a, j, t: x0 + v * t + a * t**2 / 2 + j * t**3 / 6,
}


def simulate_power_law(
    name: str, rows: int, idle_columns: int | None, noise: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Draw columns from 1 to 5, and the law with a normal error of 1% of its root mean square."""
    law, idle = POWER_LAWS[name], 2 if idle_columns is None else idle_columns
    true_columns = list(signature(law).parameters)
    names = [*true_columns, *(f"idle{number}" for number in range(1, idle + 1))]
    X = pd.DataFrame(rng.uniform(1, 5, (rows, len(names))), columns=names)
    exact = law(*X[true_columns].to_numpy().T)
    return X, _with_errors(exact, noise, rng), true_columns


def _with_errors(exact: np.ndarray, percent: float, rng: np.random.Generator) -> np.ndarray:
    return exact + percent / 100 * np.sqrt(np.mean(exact**2)) * rng.standard_normal(len(exact))


@dataclass(frozen=True)
class Law:
    """How the inputs are drawn, how many there are and count, and what those make of the target.

    `draw` takes a generator and a ``size``. `score` takes the true columns, in an array of shape
    (true columns, rows), and gives the log-odds of two classes or the mean of a number.
    """

    draw: Callable[..., Any]
    columns: int
    true_columns: int
    score: Callable[[np.ndarray], np.ndarray]


_bits = partial(np.random.Generator.integers, low=0, high=2)
_genotypes = partial(np.random.Generator.binomial, n=2, p=0.5)
_normal = np.random.Generator.standard_normal
_skewed = partial(np.random.Generator.lognormal, mean=0, sigma=0.8)
_measured = partial(np.random.Generator.normal, loc=50, scale=10)
_uniform = partial(np.random.Generator.uniform, low=-1, high=1)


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


def _poly10(x: np.ndarray) -> np.ndarray:
    """Give Poli's (2003) polynomial. Its eighth variable has no effect, and is left out."""
    return x[0] * x[1] + x[2] * x[3] + x[4] * x[5] + x[0] * x[6] * x[7] + x[2] * x[5] * x[8]


def _rosenbrock(x: np.ndarray) -> np.ndarray:
    """Give Rosenbrock's valley, with walls of 4 in place of 100 so that every term shows."""
    return np.sum(4 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2, axis=0)


NUMBER_LAWS = {
    "poly10": Law(_uniform, 10, 9, _poly10),
    "rosenbrock": Law(_uniform, 8, 4, _rosenbrock),
}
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

        ``"poly10"`` (five products among 10 columns) and ``"rosenbrock"`` (a quartic of 4 columns
        among 8) are hard problems of regression, with columns between -1 and 1.

        Laws of physics also give a number, from columns between 1 and 5: ``"ideal_gas"``,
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
    if name not in (names := [*LAWS, *NUMBER_LAWS, *POWER_LAWS]):
        raise ValueError(f"There is no law called {name!r}. Choose from {', '.join(names)}.")
    if n_samples < 1:
        raise ValueError("n_samples must be positive.")
    if not (noise >= 0 and (idle_columns is None or idle_columns >= 0)):
        raise ValueError("noise and idle_columns must be 0 or more.")
    simulate = simulate_power_law if name in POWER_LAWS else _simulate
    rng = np.random.default_rng(random_state)
    X, y, true_columns = simulate(name, n_samples, idle_columns, noise, rng)
    return X, pd.Series(y, name="y"), true_columns


def _simulate(
    name: str, rows: int, idle_columns: int | None, noise: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Draw the columns and the target. A class is 1 where the log-odds exceed a logistic error."""
    law = (LAWS | NUMBER_LAWS)[name]
    width = law.columns if idle_columns is None else law.true_columns + idle_columns
    names = [f"x{number}" for number in range(1, width + 1)]
    X = pd.DataFrame(law.draw(rng, size=(rows, width)), columns=names)
    # The true columns are spread out, so that a search gains nothing by trying the first first.
    shares = [(number + 0.5) / law.true_columns for number in range(law.true_columns)]
    true_columns = [names[int(share * width)] for share in shares]
    scores = law.score(X[true_columns].to_numpy().T)
    if name in NUMBER_LAWS:
        return X, _with_errors(scores, noise, rng), true_columns
    return X, (scores > noise * logit(rng.random(rows))).astype(int), true_columns
