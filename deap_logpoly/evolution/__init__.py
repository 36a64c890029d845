"""The polynomial search in DEAP's terms: the toolbox and the term operators."""

from ._evaluation import TreeEvaluator
from ._operators import (
    better_law,
    cxTerms,
    forward_selection,
    genTerms,
    mutAddProduct,
    mutAddTerm,
    mutChangeFactor,
    mutDropTerm,
    mutExponents,
    mutSwapTerm,
    mutTerms,
)
from ._start import stepwise_population
from ._toolbox import Toolbox, make_regression_toolbox, make_toolbox
