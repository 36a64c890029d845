"""The polynomial search in DEAP's terms: the toolbox, the term operators and `evolve`."""

from ._evolve import Result, evolve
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
from ._resuming import identity_of

__all__ = [
    "Result",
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
    "toolbox_for",
]
