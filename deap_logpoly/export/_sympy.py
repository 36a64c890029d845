"""A model as a SymPy expression."""

import math
from typing import Any

from ..expression import Expression, Function, Number, interpret
from ..factors import Factor
from ._names import TEXT, Footnotes
from ._rule import Rule


def to_sympy(rule: Rule, guards: bool) -> Any:
    """Build the probability or the prediction from symbols, and never from a user's text."""
    try:
        import sympy
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: pip install sympy") from error

    formula, footnotes = rule.formula, Footnotes.of(rule.formula)

    def bounded(value: Any, low: float, high: float = math.inf) -> Any:
        value = (
            sympy.Max(value, low, evaluate=value.is_Symbol) if guards and low > -math.inf else value
        )
        return sympy.Min(value, high) if guards and high < math.inf else value

    def leaf(node: Expression) -> Any:
        if isinstance(node, Number):
            value = sympy.Symbol(node.column)
            return bounded(value, node.low, node.high)
        if isinstance(node, float):
            return sympy.Float(node)
        return sympy.Symbol(TEXT.leaf(footnotes.shorten(node)))

    def applied(function: Function, arguments: list[Any]) -> Any:
        """Only the function's own template is parsed, with stand-ins for its arguments."""
        stand_ins = {f"x{place}": sympy.Dummy() for place in range(len(arguments))}
        tree = sympy.parse_expr(function.printed(list(stand_ins), "sympy"), stand_ins.copy())
        return tree.xreplace(dict(zip(stand_ins.values(), arguments, strict=True)))

    def power(factor: Factor) -> Any:
        base = interpret(factor.expression, leaf, lambda node, own: applied(node.function, own))
        return base ** sympy.Rational(factor.exponent)

    terms = [1, *(math.prod(map(power, term)) for term in formula.terms)]
    scores = [sympy.Add(*map(sympy.Mul, row, terms)) for row in formula.coefficients]
    if rule.per_class:
        odds = [sympy.exp(score, evaluate=False) for score in scores]
        return {label: own / sum(odds) for label, own in zip(rule.labels, odds, strict=True)}
    score = bounded(scores[0], formula.floor)
    return applied(rule.link, [score]) if rule.link else score
