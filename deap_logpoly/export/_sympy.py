"""A model as a SymPy expression."""

import math
import operator
from typing import Any

from ..expression import Expression, Number, Score, interpret
from ..variables import Variable
from ._rule import Rule
from ._text import variable_name


def to_sympy(rule: Rule) -> Any:
    """Build the probability or the prediction from symbols, without parsing any text."""
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy") from error

    operations = {
        "add": operator.add,
        "subtract": operator.sub,
        "divide": operator.truediv,
        "ln": sympy.log,
        "logistic": lambda z: 1 / (1 + sympy.exp(-z, evaluate=False)),
    }

    def factor(variable: Variable) -> Any:
        def leaf(node: Expression) -> Any:
            if isinstance(node, Number):
                value = sympy.Symbol(node.column)
                value = value if node.low == -math.inf else sympy.Max(value, node.low)
                return value if node.high == math.inf else sympy.Min(value, node.high)
            return node if isinstance(node, float) else sympy.Symbol(variable_name(variable))

        return interpret(variable.expression(), leaf, operations)

    factors = [factor(variable) for variable in rule.formula.variables]
    terms = [1, *(math.prod(factors[index] for index in term) for term in rule.formula.terms)]

    def score(node: Score) -> Any:
        return sympy.Add(*map(sympy.Mul, rule.formula.coefficients[node.index], terms))

    return interpret(next(iter(rule.outputs.values())), score, operations)
