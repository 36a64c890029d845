"""A model as a SymPy expression."""

import math
import operator
from functools import partial
from typing import Any

from ..expression import COMPARISONS, Expression, Number, Score, interpret
from ..variables import Variable
from ._names import TEXT, Footnotes
from ._rule import Rule


def to_sympy(rule: Rule) -> Any:
    """Build the probability or the prediction from symbols, without parsing any text."""
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy") from error

    exp = partial(sympy.exp, evaluate=False)

    def step(relation: str, value: Any, threshold: float) -> Any:
        return sympy.Piecewise((1, sympy.Rel(value, threshold, relation)), (0, True))

    operations = {
        "add": operator.add,
        "subtract": operator.sub,
        "divide": operator.truediv,
        "sqrt": sympy.sqrt,
        "ln": sympy.log,
        "max": sympy.Max,
        "asinh": sympy.asinh,
        **{relation: partial(step, relation) for relation in COMPARISONS},
        "exp": exp,
        "logistic": lambda z: 1 / (1 + exp(-z)),
    }

    footnotes = Footnotes.of(rule.formula.variables)

    def factor(variable: Variable) -> Any:
        def leaf(node: Expression) -> Any:
            if isinstance(node, Number):
                value = sympy.Symbol(node.column)
                value = value if node.low == -math.inf else sympy.Max(value, node.low)
                return value if node.high == math.inf else sympy.Min(value, node.high)
            if isinstance(node, float):
                return node
            return sympy.Symbol(TEXT.leaf(footnotes.shorten(node)))

        return interpret(variable.expression(), leaf, operations)

    factors = [factor(variable) for variable in rule.formula.variables]
    terms = [1, *(math.prod(factors[index] for index in term) for term in rule.formula.terms)]

    scores = [sympy.Add(*map(sympy.Mul, row, terms)) for row in rule.formula.coefficients]
    operations["softmax"] = lambda own: exp(own) / sum(map(exp, scores))

    def score(node: Score) -> Any:
        return scores[node.index]

    if rule.per_class:
        return {label: interpret(p, score, operations) for label, p in rule.probabilities.items()}
    first_output, *_ = rule.outputs.values()
    return interpret(first_output, score, operations)
