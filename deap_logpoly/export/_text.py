"""Formulas as plain text."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ..expression import IsLevel, Number
from ..factors import Factor
from ..formula import Formula
from ..functions import EXP_LIMIT, LN
from ._names import TEXT, Footnotes, column_text, term_names
from ._rule import Rule, exact, signed_parts

_LINE = 100


@dataclass(frozen=True)
class Layout:
    """How a formula is set out for a reader.

    Attributes
    ----------
    coefficients
        The numbers to print, shaped like the formula's own.
    order
        The positions of the terms, in the order in which they are printed.
    filled
        The columns for which the footnotes give the rule for a missing cell.
    exponential
        What the exponential of the polynomial is called, under a log link.
    fills
        Rounded fills, to print in place of the exact ones.
    """

    coefficients: Sequence[Sequence[float]]
    order: Sequence[int]
    filled: Collection[str]
    exponential: str | None = None
    fills: Mapping[str, float] = field(default_factory=dict)


def formula_text(
    formula: Formula, left: Sequence[str], layout: Layout, link_note: str | None = None
) -> str:
    """Write ``left = polynomial``, on one line if it fits, with its footnotes."""
    names = term_names(formula)
    terms = [names[place] for place in layout.order]
    rows = [[row[0], *(row[1 + place] for place in layout.order)] for row in layout.coefficients]
    polynomials = [signed_parts(row, terms, exact, "*") for row in rows]
    lines = [f"{name} = {' '.join(parts)}" for name, parts in zip(left, polynomials, strict=True)]
    if max(map(len, lines)) > _LINE and len(left) == 1:
        lines = [f"{left[0]} = " + "\n    ".join(polynomials[0])]
    elif max(map(len, lines)) > _LINE:
        table = pd.DataFrame(dict(zip(left, rows, strict=True)), ["1 (the intercept)", *terms])
        lines = [
            "Each score is the sum of its coefficients times the terms.",
            table.to_string(float_format=lambda number: f" {exact(number)}"),
        ]
    lines += _power_law(formula, layout)
    used = (factor.column for place in layout.order for factor in formula.terms[place])
    notes = _footnotes(formula, list(dict.fromkeys(used)), layout.filled, layout.fills)
    if link_note:
        notes.insert(0, link_note)
    if notes:
        lines += ["where", *(f"  {note}" for note in notes)]
    return "\n".join(lines)


def one_line(formula: Formula, left: Sequence[str]) -> str:
    """Write the whole formula for one cell of a table."""
    terms, columns = term_names(formula), formula.columns
    number: Callable[[float], str] = f"{{:.{formula.digits}g}}".format
    equations = [
        f"{name} = {' '.join(signed_parts(row, terms, number, '*'))}"
        for name, row in zip(left, formula.coefficients, strict=True)
    ]
    return " | ".join(equations + _footnotes(formula, columns, columns, {}))


def to_text(rule: Rule, layout: Layout) -> str:
    """Write all that is needed to work out a row's scores and probabilities by hand."""
    lines = [*TEXT.links(rule, rule.scores, " = "), formula_text(rule.formula, rule.scores, layout)]
    factors, footnotes = rule.formula.factors, Footnotes.of(rule.formula)
    nodes = [footnotes.shorten(factor.cell) for factor in factors]
    if any(isinstance(node, Number) and node.high < math.inf for node in nodes):
        lines.append("  clip(x, a, b) is x, raised to a or lowered to b if it lies outside them")
    if any(factor.is_text for factor in factors):
        lines.append("  [...] is 1 if true and otherwise 0, as for an unseen level")
    elif not all(isinstance(node, Number) for node in nodes):
        lines.append("  [...] is 1 if true and otherwise 0")
    return "\n".join(lines)


def _power_law(formula: Formula, layout: Layout) -> list[str]:
    """Write the exponential of a sum of logarithms as the product of powers that it is."""
    (intercept, *slopes), footnotes = layout.coefficients[0], Footnotes.of(formula)
    terms = [(formula.terms[place], slopes[place]) for place in layout.order]
    powers = [
        (TEXT.leaf(footnotes.shorten(factors[0].cell)), slope)
        for factors, slope in terms
        if factors == (Factor(LN(factors[0].cell)),)
    ]
    if not (layout.exponential and powers and abs(intercept) < EXP_LIMIT):
        return []
    # An error of d in the intercept is a relative error of d in its exponential.
    digits = max(3, 1 + len(exact(intercept).partition(".")[2]))
    scale = float(f"{math.exp(intercept):.{digits}g}")
    factors = powers if scale == 1 else [(exact(scale), 1.0), *powers]
    others = "*exp(the other terms)" if len(powers) < len(terms) else ""
    return [f"that is, {layout.exponential} = {TEXT.product(factors)}{others}"]


def _footnotes(
    formula: Formula, columns: Sequence[str], filled: Collection[str], fills: Mapping[str, float]
) -> list[str]:
    """Say in one line for each column how it is clipped and filled."""
    footnotes, lines = Footnotes.of(formula), []
    for column in columns:
        name, notes = column_text(column), []
        if column in footnotes.bounds:
            notes.append(_bounds_text(footnotes.bounds[column]))
        for role, floor in footnotes.floors_of(column).items():
            notes.append(f"{role}, {name} is raised to at least {exact(floor)}")
        number = footnotes.numbers.get(column)
        fill = number and exact(fills.get(column, number.fill))
        if number and column in filled:
            notes.append(f"a missing {name} is filled with {fill}")
        if number and number.codes:
            codes = ", ".join(map(exact, number.codes))
            notes.append(f"except in [{name} = ...], a code ({codes}) counts as {fill}")
        levels = [level for level in footnotes.filled_levels if level.column == column]
        if levels and column in filled:
            notes.append(f"a missing {name} counts as {' and '.join(map(_level_text, levels))}")
        if notes:
            lines.append("; ".join(notes))
    return lines


def _bounds_text(number: Number) -> str:
    name = column_text(number.column)
    if number.high == math.inf:
        return f"{name} is raised to at least {exact(number.low)}"
    return f"{name} is clipped to between {exact(number.low)} and {exact(number.high)}"


def _level_text(level: IsLevel) -> str:
    return TEXT.leaf(replace(level, if_missing=False))
