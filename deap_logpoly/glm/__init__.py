"""Bare numerics: coefficients for given terms, and forecasts of what other terms would gain.

Arrays hold one term a row, with the intercept first, and one table row a column.
"""

from ._design import Design, TermColumns
from ._families import Binomial, Family, Fit, Gaussian
from ._forecast import Forecast, screen_products
from ._separation import diverging
from ._solvers import SOLVERS

__all__ = [
    "SOLVERS",
    "Binomial",
    "Design",
    "Family",
    "Fit",
    "Forecast",
    "Gaussian",
    "TermColumns",
    "diverging",
    "screen_products",
]
