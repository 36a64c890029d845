"""The polynomial search: settings, evaluation, guided operators, the toolbox and `evolve`."""

from ._evolve import Result, evolve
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
from ._settings import Settings
from ._toolbox import make_regression_toolbox, make_toolbox, training_set

__all__ = [
    "Result",
    "Settings",
    "cxTerms",
    "evolve",
    "genTerms",
    "identity_of",
    "make_regression_toolbox",
    "make_toolbox",
    "mutAddTerm",
    "mutChangeFactor",
    "mutDropTerm",
    "mutSwapTerm",
    "mutTerms",
    "training_set",
]
