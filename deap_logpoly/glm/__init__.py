"""Bare numerics: coefficients for given terms, and tests of what other terms would gain.

Arrays hold one term a row, with the intercept first, and one table row a column.
"""

from ._constrained import Ridge, fit_with_signs, tune_ridge
from ._design import Design, TermColumns
from ._family import Family, Fit
from ._gaussian import Gaussian
from ._linked import LinkedGaussian
from ._logistic import Binomial, Multinomial
from ._quasi_likelihood import QuasiLikelihood
from ._score_test import ScoreTest, screen_products
from ._solvers import single_threaded
