"""The names of variables and terms. Each is the arithmetic itself, so it needs no definition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expression import (
    COMPARISONS,
    Expression,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    Operation,
    leaves,
    spell,
)
from ..formula import Formula
from ..polynomial import Term, powers
from ..variables import Variable
from ._rule import exact

_HUGE = 1e200

FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{}/{}",
    "ln": "ln({})",
    "max": "max({}, {})",
    "asinh": "asinh({})",
    "exp": "exp({})",
    **{relation: f"[{{}} {relation} {{}}]" for relation in COMPARISONS},
    "softmax": "exp({}) / (the sum of exp(z) over all classes)",
    "logistic": "1 / (1 + exp(-{}))",
}


@dataclass(frozen=True)
class Footnotes:
    """What holds for all factors of a column, and so is said once and left out of their names.

    Attributes
    ----------
    bounds
        For each column whose bounds would suit all of its factors, its number with those bounds.
    filled_levels
        The indicators that are 1 in a missing cell. One that also occurs without that is not here.
    """

    bounds: Mapping[str, Number]
    filled_levels: tuple[IsLevel, ...]

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> "Footnotes":
        """Find what the variables of each column share."""
        nodes = [node for variable in variables for node in leaves(variable.expression())]
        columns = dict.fromkeys(variable.column for variable in variables)
        shared = {c: _shared_bounds([v for v in variables if v.column == c]) for c in columns}
        bounds = {column: number for column, number in shared.items() if number}
        levels = dict.fromkeys(node for node in nodes if isinstance(node, IsLevel))
        filled = [x for x in levels if x.if_missing and replace(x, if_missing=False) not in levels]
        return cls(bounds, tuple(filled))

    def shorten(self, node: Expression) -> Expression:
        """Take from a leaf what a footnote says about it."""
        if isinstance(node, Number) and node.column in self.bounds:
            return replace(node, low=-math.inf, high=math.inf)
        if isinstance(node, IsLevel) and node in self.filled_levels:
            return replace(node, if_missing=False)
        return node


def _shared_bounds(variables: Sequence[Variable]) -> Number | None:
    """Find the bounds that each factor of one column has, or that would not change it."""
    numbers = {v: n for v in variables for n in leaves(v.expression()) if isinstance(n, Number)}
    bounded = {v: n for v, n in numbers.items() if (n.low, n.high) != (-math.inf, math.inf)}
    if len({(number.low, number.high) for number in bounded.values()}) != 1:
        return None
    number, extremes = next(iter(bounded.values())), np.array([-_HUGE, _HUGE])
    # Factors are monotone, so one that is the same at a bound and far beyond it is flat between.
    for variable in numbers.keys() - bounded.keys():
        at_bounds = variable.values(extremes.clip(number.low, number.high))
        if not np.array_equal(at_bounds, variable.values(extremes)):
            return None
    return number


def variable_name(variable: Variable, footnotes: Footnotes | None = None) -> str:
    """Name a variable, with its bounds unless the `footnotes` have them."""
    footnotes = footnotes or replace(Footnotes.of([variable]), bounds={})
    expression = variable.expression()
    name = spell(expression, lambda node: leaf_text(footnotes.shorten(node)), FORMS)
    return f"({name})" if needs_brackets(expression) else name


def needs_brackets(factor: Expression) -> bool:
    """Tell whether an expression would fall apart in a product or under a power."""
    return isinstance(factor, Operation) and factor.name in ("add", "subtract", "divide")


def term_names(formula: Formula) -> list[str]:
    """Name each term."""
    footnotes = Footnotes.of(formula.variables)
    names = [variable_name(variable, footnotes) for variable in formula.variables]
    return [term_name(term, names) for term in formula.terms]


def term_name(term: Term, names: Sequence[str]) -> str:
    """Name a term, given the names of the variables."""
    return "*".join(names[i] if power == 1 else f"{names[i]}^{power}" for i, power in powers(term))


def event_text(target: str, label: Label) -> str:
    """State an event, such as ``Status = bad``."""
    return f"{quoted(target)} = {quoted(str(label))}"


def quoted(text: str) -> str:
    """Quote a name that could pass for part of the formula, and show its control characters."""
    if text and text.replace("_", "a").isalnum():
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def column_text(column: str) -> str:
    """Name a column. One that is called 2019 is quoted, as it would pass for a number."""
    return f'"{column}"' if column[:1].isdigit() and quoted(column) == column else quoted(column)


def leaf_text(node: Expression) -> str:
    """Write a column with its bounds, an indicator or a constant."""
    match node:
        case Number(column, _, low, high) if high < math.inf:
            return f"clip({column_text(column)}, {exact(low)}, {exact(high)})"
        case Number(column, _, low) if low > -math.inf:
            return f"max({column_text(column)}, {exact(low)})"
        case Number(column):
            return column_text(column)
        case IsLevel(column, level, _, if_missing, relation):
            ending = " or missing" if if_missing else ""
            return f"[{column_text(column)} {relation} {quoted(level)}{ending}]"
        case IsCode(column, code):
            return f"[{column_text(column)} = {exact(code)}]"
        case IsMissing(column):
            return f"[{column_text(column)} is missing]"
    assert isinstance(node, float | int)
    return exact(node)
