"""The grammar of a term, which is that of a printed formula.

product := power (("*" | "/") power)*
power   := factor ("^" number)?
factor  := "1" | amount | bend | logarithm | "[" condition "]" | "sqrt(" product ")"
           | "(" product ")" | "(" factor ("+" | "-") number ")"
amount  := column | "clip(" column "," number "," number ")" | "max(" column "," number ")"
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ..expression import COMPARISONS
from ..polynomial import HIGHEST_DEGREE
from ..variables import (
    Bend,
    Code,
    Contrast,
    Level,
    Logarithm,
    Missing,
    Numeric,
    Power,
    Step,
    Variable,
)
from ._tokens import Tokens
from ._vocabulary import Vocabulary

_FUNCTIONS = ("max", "clip", "ln", "asinh", "sqrt")


class _Factor(NamedTuple):
    variable: Variable
    exponent: float
    place: int


class Parser:
    """Turns one written term into variables, by recursive descent."""

    def __init__(self, tokens: Tokens, vocabulary: Vocabulary) -> None:
        self._tokens, self._vocabulary = tokens, vocabulary

    def term(self) -> tuple[Variable, ...]:
        """Read the whole text. A variable that has a power is repeated."""
        merged: dict[Variable, _Factor] = {}
        for factor in self._product():
            before = merged.get(factor.variable, factor._replace(exponent=0.0))
            merged[factor.variable] = before._replace(exponent=before.exponent + factor.exponent)
        if self._tokens.peek().kind in ("+", "-"):
            raise self._tokens.error("a term is one product, so give each part of a sum on its own")
        self._tokens.need("*", "/", "end")
        variables = [variable for factor in merged.values() for variable in self._repeated(factor)]
        if not variables:
            raise self._tokens.error("it is a constant", 0)
        return tuple(variables)

    def _repeated(self, factor: _Factor) -> list[Variable]:
        variable, exponent, place = factor
        if 2 * exponent % 1 or abs(exponent) > HIGHEST_DEGREE:
            raise self._tokens.error(f"an exponent goes by halves, up to {HIGHEST_DEGREE}", place)
        if exponent >= 0 and not exponent % 1:
            return [variable] * int(exponent)
        if not isinstance(variable, Numeric) or variable.center or variable.log_scale:
            raise self._tokens.error("only a column can be a divisor or have a root", place)
        step = 0.5 if exponent % 1 else 1.0
        if exponent < 0:
            source = self._at(place, self._vocabulary.positive, variable)
        else:
            source = replace(variable, low=max(variable.limits[0], 0.0))
        power = Power(variable.column, source, step if exponent > 0 else -step)
        return [power] * int(abs(exponent) / step)

    def _product(self) -> list[_Factor]:
        factors = self._power()
        while sign := self._tokens.take("*", "/"):
            if sign.kind == "/" and self._tokens.peek().kind == "number":
                factors = self._changed(factors, "scale", self._tokens.number(), sign.place)
            else:
                factors += _raised(self._power(), 1 if sign.kind == "*" else -1)
        return factors

    def _power(self) -> list[_Factor]:
        tokens, factors = self._tokens, self._factor()
        if not tokens.take("^"):
            return factors
        if not tokens.take("("):
            return _raised(factors, tokens.number())
        exponent = tokens.number()
        if slash := tokens.take("/"):
            if tokens.number() != 2:
                raise tokens.error("an exponent goes by halves", slash.place)
            exponent /= 2
        tokens.need(")")
        return _raised(factors, exponent)

    def _factor(self) -> list[_Factor]:
        tokens, first = self._tokens, self._tokens.peek()
        if tokens.take("number"):
            if first.text != "1":
                raise tokens.error("leave out coefficients", first.place)
            return []
        if first.kind in ("(", "sqrt"):
            tokens.take("sqrt")
            tokens.need("(")
            factors = self._product()
            if (sign := tokens.peek()).kind in ("+", "-"):
                factors = self._changed(factors, "center", -self._addend(), sign.place)
            tokens.need(")")
            return _raised(factors, 0.5 if first.kind == "sqrt" else 1)
        if first.kind not in ("column", "[", *_FUNCTIONS):
            raise tokens.error(f"expected a column, '[', '(' or one of {', '.join(_FUNCTIONS)}")
        readers = {"[": self._condition, "max": self._maximum, "ln": self._logarithm}
        readers["asinh"] = self._logarithm
        return [_Factor(readers.get(first.kind, self._amount)(), 1.0, first.place)]

    def _changed(self, factors: list[_Factor], field: str, by: float, place: int) -> list[_Factor]:
        """Give a single factor a centre or a scale."""
        match factors:
            case [(Numeric(scale=1) as old, 1, start)] if field == "scale" or not old.center:
                return [_Factor(self._at(place, replace, old, **{field: by}), 1.0, start)]
            case [(Level() | Code() as level, 1, start)] if field == "center":
                return [_Factor(Contrast(level.column, level, by), 1.0, start)]
        raise self._tokens.error("only a column can be moved or scaled by a number", place)

    def _addend(self) -> float:
        """Read what is added, or nothing."""
        sign = self._tokens.take("+", "-")
        if not sign:
            return 0.0
        return self._tokens.number() * (1 if sign.kind == "+" else -1)

    def _amount(self) -> Numeric:
        tokens = self._tokens
        function = tokens.take("clip", "max")
        if function:
            tokens.need("(")
        column = tokens.need("column")
        amount = self._at(column.place, self._vocabulary.amount, column.text)
        if not function:
            return amount
        bounds = {}
        for name in ("low", "high") if function.kind == "clip" else ("low",):
            tokens.need(",")
            bounds[name] = tokens.number()
        tokens.need(")")
        return self._at(function.place, replace, amount, clipped=True, **bounds)

    def _maximum(self) -> Variable:
        """Read ``max(x - knot, 0)``, ``max(knot - x, 0)`` or the amount ``max(x, floor)``."""
        tokens = self._tokens
        if (tokens.peek(2).kind, tokens.peek(3).kind) == ("column", ","):
            return self._amount()
        tokens.need("max")
        tokens.need("(")
        if above := tokens.peek().kind not in ("number", "-"):
            source, knot = self._amount(), 0.0 - self._addend()
        else:
            knot = tokens.number()
            tokens.need("-")
            source = self._amount()
        tokens.need(",")
        place = tokens.peek().place
        if tokens.number():
            raise tokens.error("expected 0, as in max(age - 40, 0)", place)
        tokens.need(")")
        return Bend(source.column, knot, above, source)

    def _logarithm(self) -> Variable:
        """Read ``ln(x)``, ``ln(1 + x/c)`` or ``asinh(x/c)``."""
        tokens = self._tokens
        signed = tokens.need("ln", "asinh").kind == "asinh"
        tokens.need("(")
        is_shifted = not signed and tokens.peek().text == "1" and tokens.take("number")
        if is_shifted:
            tokens.need("+")
        place, source = tokens.peek().place, self._amount()
        if not (signed or is_shifted):
            tokens.need(")")
            return Logarithm(source.column, self._at(place, self._vocabulary.positive, source))
        scale = tokens.number() if tokens.take("/") else 1.0
        tokens.need(")")
        low = source.low if signed else source.low or 0.0
        return self._at(place, replace, source, log_scale=scale, signed=signed, low=low)

    def _condition(self) -> Variable:
        tokens, vocabulary = self._tokens, self._vocabulary
        tokens.need("[")
        column, relation = tokens.need("column"), tokens.need("=", *COMPARISONS, "is missing")
        is_text = self._at(column.place, vocabulary.is_text, column.text)
        variable: Variable
        if relation.kind == "is missing":
            variable = Missing(column.text, is_text)
        elif is_text:
            if relation.kind not in ("=", ">="):
                raise tokens.error("a level follows '=' or '>='", relation.place)
            text = tokens.need("level")
            level = self._at(text.place, vocabulary.level, column.text, relation.kind, text.text)
            variable = replace(level, if_missing=True) if tokens.take("or missing") else level
        else:
            variable = self._comparison(column.text, relation.kind)
        tokens.need("]")
        return variable

    def _comparison(self, column: str, relation: Any) -> Variable:
        if relation == "=":
            return Code(column, self._tokens.number())
        return Step(column, relation, self._tokens.number(), self._vocabulary.amount(column))

    def _at(self, place: int, function: Callable[..., Any], /, *arguments: Any, **more: Any) -> Any:
        """Call a function, and point its complaint to a place in the text."""
        try:
            return function(*arguments, **more)
        except ValueError as error:
            raise self._tokens.error(str(error), place) from None


def _raised(factors: list[_Factor], exponent: float) -> list[_Factor]:
    return [factor._replace(exponent=factor.exponent * exponent) for factor in factors]
