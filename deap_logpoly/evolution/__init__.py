"""The polynomial search in DEAP's terms: the toolbox, the term operators and `evolve`."""

from ._budget import genes_text
from ._evaluation import evaluator_of
from ._evolve import Evolution, evolve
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
from ._planning import new_population, plan_for
from ._result import Result
from ._resuming import checkpoint_of, identity_of
from ._toolbox import Toolbox

__all__ = [
    "Evolution",
    "Result",
    "Toolbox",
    "checkpoint_of",
    "cxTerms",
    "evaluator_of",
    "evolve",
    "genTerms",
    "genes_text",
    "identity_of",
    "make_regression_toolbox",
    "make_toolbox",
    "mutAddProduct",
    "mutAddTerm",
    "mutChangeFactor",
    "mutDropTerm",
    "mutExponents",
    "mutSwapTerm",
    "mutTerms",
    "new_population",
    "plan_for",
    "toolbox_for",
]
