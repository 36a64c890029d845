"""The level at which a signal counts, and what a term must be worth."""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri

from ..search import Prices

LEVEL = 0.15
"""Above this p-value the answer is the constant. Missing a faint signal costs more than usual."""
_LEAST_SHARE = 1 / 4
"""Near the level the likelihood says 0, but most real tables there do have a faint signal."""
_CERTAIN = 0.002
"""A thousand permutations cannot tell smaller p-values apart."""
_NOISE_PRICE = 0.8
"""The share of BIC's price that a term pays for the noise that comes back with the target."""
_SHARE = 0.05
"""A term that covers this share of the whole distance is worth having, however faint the signal."""


def prices_against(
    distance: float, trust: float, rows: float, coefficients: int, chance: float
) -> Prices:
    """Give what each part of a formula must save of its deviance from the reference.

    A term must save 1, and more as the target's noise comes back with the `trust` in it. A new
    column must also save that share of what one gains by `chance`, and so must each knot of a
    product. The shortest formula has the whole `distance`, and a term has so many `coefficients`.
    """
    noise, column = _NOISE_PRICE * trust**2 * math.log(rows), trust * chance
    scale = min(1, _SHARE * distance / (coefficients * (1 + noise) + column))
    # A faint signal lowers the prices, but not under what the target's noise would gain.
    term, column = scale + noise, max(scale, trust) * column
    return Prices(cost=term, factor=term, knot=column, column=column)


def surviving_share(p_value: float) -> float:
    """Estimate the share of a signal that is no chance, given that its p-value passed the `LEVEL`.

    The estimate maximises the likelihood of the test's normal score under that condition, as for
    the winner's curse (Zhong and Prentice, 2008). Far from the level it is 1.
    """
    observed, bar = -ndtri(max(p_value, 1e-12)), -ndtri(LEVEL)
    shares = np.linspace(0, 1, 201)
    likelihoods = -((observed * (1 - shares)) ** 2) / 2 - log_ndtr(observed * shares - bar)
    return max(float(shares[likelihoods.argmax()]), _LEAST_SHARE) if p_value > _CERTAIN else 1.0
