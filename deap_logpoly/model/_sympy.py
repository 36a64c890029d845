"""A model as a SymPy expression."""

import math
from typing import Any

from ..variables import Numeric
from ._record import Formula
from ._text import variable_name


def to_sympy(formula: Formula) -> Any:
    """Build the probability of the event from symbols, without parsing any text."""
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy") from error

    def expression(variable: Any) -> Any:
        if not isinstance(variable, Numeric):
            return sympy.Symbol(variable_name(variable))
        value = sympy.Symbol(variable.column)
        if variable.low is not None:
            value = sympy.Max(value, variable.low)
        if variable.high is not None:
            value = sympy.Min(value, variable.high)
        if variable.log_scale is not None:
            value = sympy.log(1 + value / variable.log_scale)
        if variable.center:
            value -= variable.center
        return value if variable.scale == 1 else value / variable.scale

    values = [expression(variable) for variable in formula.variables]
    terms = [math.prod(values[index] for index in term) for term in formula.terms]
    z = sympy.Add(formula.intercept, *map(sympy.Mul, formula.coefficients, terms))
    return 1 / (1 + sympy.exp(-z, evaluate=False))
