"""From a user's term to its factors. Each part is a column, a level or a piece of arithmetic."""

import ast
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

from ..expression import (
    ADD,
    DIVIDE,
    OPERATORS,
    SUBTRACT,
    Expression,
    Function,
    IsCode,
    IsMissing,
    Number,
    times,
)
from ..factors import Factor, Term, multiplied
from ..functions import FUNCTIONS
from ..tables import find_column, normalised
from ._tokens import NUMBER, Mention, WrittenTerm
from ._vocabulary import Vocabulary


class _Power(NamedTuple):
    """A base that was written at some `node`, with any exponent."""

    base: Expression
    exponent: float
    node: ast.expr


class Parser(WrittenTerm):
    """Turns one written term into factors. Any function of the package's table may be in it."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        super().__init__(text, vocabulary.columns)
        self._vocabulary = vocabulary
        self._floored: set[Expression] = set()

    def term(self) -> Term:
        """Read the whole text."""
        merged: dict[Expression, _Power] = {}
        for base, exponent, node in self._product(self.tree()):
            before = merged.get(base, _Power(base, 0.0, node))
            merged[base] = before._replace(exponent=before.exponent + exponent)
        factors = []
        for base, exponent, node in merged.values():
            if base in self._floored and not exponent % 1:
                raise self.error("under a root that a power undoes, nothing may be negative", node)
            with self.pointing_to(node.args[0] if isinstance(node, ast.Call) else node):
                factors += [self._vocabulary.guarded(Factor(base, exponent))] if exponent else []
        if not factors:
            raise self.error("it is a constant", 0)
        return tuple(factors)

    def _product(self, node: ast.expr) -> list[_Power]:
        match node:
            case ast.Constant(1):
                return []
            case ast.BinOp(left, ast.Mult(), right):
                return self._product(left) + self._product(right)
            case ast.BinOp(left, ast.Div(), right) if _constant(right) is None:
                return self._product(left) + self._raised(right, -1)
            case ast.BinOp(left, ast.Pow(), right):
                if (exponent := _constant(right)) is None:
                    raise self.error("expected a number", right)
                return self._raised(left, exponent)
            case ast.Call(ast.Name("sqrt"), [inner]):
                return self._raised(inner, 0.5)
        if _constant(node) is not None:
            raise self.error("leave out coefficients", node)
        return [_Power(self._expression(node, is_inner=False), 1.0, node)]

    def _raised(self, node: ast.expr, exponent: float) -> list[_Power]:
        """Raise each factor of a product, which for a root is right only if none is negative."""
        powers = self._product(node)
        for base, inner, own_node in powers if exponent % 1 else ():
            with self.pointing_to(own_node):
                if self._vocabulary.least(base) < 0:
                    if len(powers) > 1 or inner != 1 or not isinstance(base, Number):
                        raise ValueError("under a root, only a column by itself may be negative")
                    self._floored.add(base)
        return [power._replace(exponent=power.exponent * exponent) for power in powers]

    def _expression(self, node: ast.expr, is_inner: bool = True) -> Expression:
        if (constant := _constant(node)) is not None:
            return constant
        match node:
            case ast.Name(name) if name in self.mentions:
                return self._mentioned(self.mentions[name])
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                if _constant(left) is None and _constant(right) is None:
                    place = self.place_of((left.end_col_offset or 0) + 1)
                    problem = "a term is one product, so give each part of a sum on its own"
                    raise self.error(problem, place)
                function = ADD if isinstance(sign, ast.Add) else SUBTRACT
                return function(self._expression(left), self._expression(right))
            case ast.BinOp(left, ast.Div(), right) if (scale := _constant(right) or 0) > 0:
                return DIVIDE(self._expression(left), scale)
            case ast.BinOp(left, ast.Mult(), right) if is_inner and _constant(left):
                return times(_constant(left) or 1, self._expression(right))
            case ast.BinOp(left, ast.Mult(), right) if is_inner and _constant(right):
                return times(_constant(right) or 1, self._expression(left))
            case ast.UnaryOp(ast.USub(), operand) if is_inner:
                return times(-1, self._expression(operand))
            case ast.Call(ast.Name(name), arguments, []):
                values = [self._expression(argument) for argument in arguments]
                with self.pointing_to(node):
                    return _called(name, values, self._vocabulary.functions)
        raise self.error("expected one column, moved or scaled by a number, or a function", node)

    def _mentioned(self, mention: Mention) -> Expression:
        vocabulary, (column, place, relation, value, or_missing) = self._vocabulary, mention
        with self.pointing_to(place):
            if relation is None:
                return vocabulary.amount(column)
            if relation == "is missing":
                return IsMissing(column, vocabulary.is_text(column))
            if vocabulary.is_text(column):
                level = vocabulary.level(column, relation, value)
                return replace(level, if_missing=True) if or_missing else level
            if or_missing or not re.fullmatch(f"[-+]?{NUMBER}", value):
                raise ValueError("expected a number")
            if relation == "=":
                is_amount = float(value) not in vocabulary.amount(column).codes
                return IsCode(column, float(value), is_amount)
            return FUNCTIONS[relation](vocabulary.amount(column), float(value))


def _called(name: str, arguments: list[Expression], table: Mapping[str, Function]) -> Expression:
    """Apply a function. A column's own node takes the bounds of ``clip`` and ``max``."""
    match name, arguments:
        case "clip", [Number() as number, float(low), float(high)]:
            return replace(number, low=max(low, number.low), high=min(high, number.high))
        case "max", [Number() as number, float(low)]:
            return replace(number, low=max(low, number.low))
    names = sorted(
        name for name, one in table.items() if name.isidentifier() and one not in OPERATORS
    )
    if name not in names:
        raise ValueError(f"expected clip(column, low, high), sqrt or one of {', '.join(names)}")
    return table[name](*arguments)


def _constant(node: ast.expr) -> float | None:
    """Read a number, with any sign, or a fraction of two."""
    match node:
        case ast.Constant(float(number)):
            return number
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(float(number))):
            return 0.0 - number if isinstance(sign, ast.USub) else number
        case ast.BinOp(above, ast.Div(), ast.Constant(float(below))) if below:
            dividend = _constant(above)
            return None if dividend is None else dividend / below
    return None


def column_name(column: Any, columns: Sequence[str]) -> str:
    """Find a column that is given by its name or by its position."""
    if not isinstance(column, Integral):
        return find_column(str(column), columns)
    if not 0 <= int(column) < len(columns):
        raise ValueError(f"There is no column at position {column}; X has {len(columns)} columns.")
    return columns[int(column)]


def is_arithmetic(factor: Any, columns: Sequence[str]) -> bool:
    """Tell whether a factor is to be parsed. A column or a level that is named so wins."""
    if not re.search(r'[*/^()\[\]<>+"]|\s-|-\s', text := str(factor)) or _level(text, columns):
        return False
    return normalised(text) not in map(normalised, columns)


def columns_in(factor: Any, columns: Sequence[str]) -> list[str]:
    """List the columns that a factor names."""
    if is_arithmetic(factor, columns):
        written = WrittenTerm(factor, columns)
        if not written.mentions:
            raise written.error("it names no column", 0)
        return [mention.column for mention in written.mentions.values()]
    level = _level(str(factor), columns)
    return [level[0] if level else column_name(factor, columns)]


def read_term(term: Sequence[Any], vocabulary: Vocabulary) -> list[Term]:
    """List the products that a term stands for: one, or one for each level of a text column."""
    options = [_options(factor, vocabulary) for factor in term]
    return [multiplied(itertools.chain(*choice)) for choice in itertools.product(*options)]


def _options(factor: Any, vocabulary: Vocabulary) -> list[Term]:
    columns = vocabulary.columns
    if is_arithmetic(factor, columns):
        return [Parser(factor, vocabulary).term()]
    if level := _level(str(factor), columns):
        return [(Factor(vocabulary.level(*level)),)]
    return [(one,) for one in vocabulary.whole(column_name(factor, columns))]


def _level(text: str, columns: Sequence[str]) -> tuple[str, str, str] | None:
    """Split ``Home=rent`` or ``stage>=II`` into the column, the relation and the level."""
    starts = [(c, sign) for c in columns for sign in ("=", ">=") if text.startswith(c + sign)]
    if not starts or text in columns:
        return None
    column, relation = max(starts, key=lambda start: len(start[0]))
    return column, relation, text.removeprefix(column + relation)
