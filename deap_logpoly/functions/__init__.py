"""The functions of a formula, and the factors that a search may make from a column.

A file here is all that the package knows about one function. Its `Function` objects join the
table that scoring, the exports, the parser and the files use. Its ``propose(column)``, if it has
one, gives the factors that the search is offered. No other file needs to name it.
"""

import importlib
import pkgutil

from ..expression import OPERATORS, Function
from .curves import CURVES, EXPONENTIAL, WAVES, checked_functions
from .hinge import MAXIMUM
from .indicators import level_indicators
from .knots import fences, roundest
from .linear import first_form, has_long_tail
from .links import EXP, EXP_LIMIT, INVERSE_LINKS, LOGISTIC
from .logarithm import LN, floor_under

_MODULES = [
    importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
]
_FOUND = [value for module in _MODULES for value in vars(module).values()]

FUNCTIONS = {
    function.name: function for function in (*OPERATORS, *_FOUND) if isinstance(function, Function)
}
PROPOSERS = [module.propose for module in _MODULES if hasattr(module, "propose")]
