"""Bare numerics: coefficients for given terms, and forecasts of what other terms would gain.

Arrays hold one term a row, with the intercept first, and one table row a column.
"""

from ._binomial import Binomial
from ._design import Design, TermColumns
from ._family import Family, Fit
from ._forecast import Forecast, screen_products
from ._gaussian import Gaussian
from ._multinomial import Multinomial
from ._separation import separating_terms
from ._signs import fit_with_signs
from ._solvers import SOLVERS
from ._threads import single_threaded

__all__ = [
    "SOLVERS",
    "Binomial",
    "Design",
    "Family",
    "Fit",
    "Forecast",
    "Gaussian",
    "Multinomial",
    "TermColumns",
    "fit_with_signs",
    "screen_products",
    "separating_terms",
    "single_threaded",
]
