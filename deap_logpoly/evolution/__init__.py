"""The polynomial search in DEAP's terms: the toolbox, the term operators and `evolve`."""

from ._evolve import Evolution, evolve
from ._front import front_members
from ._making import make_regression_toolbox, make_toolbox, toolbox_for
from ._operators import (
    cxTerms,
    genTerms,
    mutAddTerm,
    mutChangeFactor,
    mutDropTerm,
    mutSwapTerm,
    mutTerms,
)
from ._planning import plan_for, require
from ._result import Result
from ._resuming import checkpoint_of, identity_of

__all__ = [
    "Evolution",
    "Result",
    "checkpoint_of",
    "cxTerms",
    "evolve",
    "front_members",
    "genTerms",
    "identity_of",
    "make_regression_toolbox",
    "make_toolbox",
    "mutAddTerm",
    "mutChangeFactor",
    "mutDropTerm",
    "mutSwapTerm",
    "mutTerms",
    "plan_for",
    "require",
    "toolbox_for",
]
