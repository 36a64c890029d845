"""The polynomial search in DEAP's terms: the toolbox and the term operators."""

from ..running import Result, checkpoint_of, evolve
from ._evaluation import TreeEvaluator
from ._exponents import mutExponents
from ._making import make_regression_toolbox, make_toolbox, toolbox_for
from ._operators import (
    cxTerms,
    genTerms,
    mutAddProduct,
    mutAddTerm,
    mutChangeFactor,
    mutDropTerm,
    mutSwapTerm,
    mutTerms,
)
from ._toolbox import Toolbox

__all__ = [
    "Result",
    "Toolbox",
    "TreeEvaluator",
    "checkpoint_of",
    "cxTerms",
    "evolve",
    "genTerms",
    "make_regression_toolbox",
    "make_toolbox",
    "mutAddProduct",
    "mutAddTerm",
    "mutChangeFactor",
    "mutDropTerm",
    "mutExponents",
    "mutSwapTerm",
    "mutTerms",
    "toolbox_for",
]
