"""Bare numerics: coefficients for given terms, and tests of what other terms would gain.

Arrays hold one term a row, with the intercept first, and one table row a column.
"""

from ._binomial import Binomial
from ._design import Design, TermColumns
from ._family import Family, Fit
from ._gaussian import Gaussian
from ._multinomial import Multinomial
from ._ridge import Ridge, tune_ridge
from ._score_test import ScoreTest, screen_products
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
    "Gaussian",
    "Multinomial",
    "Ridge",
    "ScoreTest",
    "TermColumns",
    "fit_with_signs",
    "screen_products",
    "separating_terms",
    "single_threaded",
    "tune_ridge",
]
