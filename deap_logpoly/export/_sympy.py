"""A model as a SymPy expression."""

import math
from typing import Any

from ..expression import Expression, Function, Number, interpret
from ..factors import Factor
from ._names import TEXT, Footnotes
from ._rule import Rule


def to_sympy(rule: Rule) -> Any:
    """Build the probability or the prediction from symbols, and never from a user's text."""
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy") from error

    formula, footnotes = rule.formula, Footnotes.of(rule.formula)

    def leaf(node: Expression) -> Any:
        if isinstance(node, Number):
            value = sympy.Symbol(node.column)
            value = value if node.low == -math.inf else sympy.Max(value, node.low)
            return value if node.high == math.inf else sympy.Min(value, node.high)
        if isinstance(node, float):
            return sympy.Float(node)
        return sympy.Symbol(TEXT.leaf(footnotes.shorten(node)))

    def applied(function: Function, arguments: list[Any]) -> Any:
        """Only the function's own template is parsed, with stand-ins for its arguments."""
        stand_ins = {f"x{place}": sympy.Dummy() for place in range(len(arguments))}
        tree = sympy.parse_expr(function.template("sympy").format(*stand_ins), stand_ins.copy())
        return tree.xreplace(dict(zip(stand_ins.values(), arguments, strict=True)))

    def power(factor: Factor) -> Any:
        base = interpret(factor.expression, leaf, lambda node, own: applied(node.function, own))
        return base ** sympy.Rational(factor.exponent)

    terms = [1, *(math.prod(map(power, term)) for term in formula.terms)]
    scores = [sympy.Add(*map(sympy.Mul, row, terms)) for row in formula.coefficients]
    if rule.per_class:
        odds = [sympy.exp(score, evaluate=False) for score in scores]
        return {label: own / sum(odds) for label, own in zip(rule.labels, odds, strict=True)}
    return applied(rule.link, scores) if rule.link else scores[0]
