"""Formulas as plain text."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ..expression import IsLevel, Number
from ..factors import Factor
from ..formula import Formula
from ..functions import EXP_LIMIT, LN
from ._names import DIVISOR, LOGARITHM, TEXT, Footnotes, column_text, term_names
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
    reach
        By column, the least and greatest value that a bound could change. A bound that does not
        cut into them is left out, unless it guards a divisor.
    is_packed
        Whether a long formula fills its lines, and does not give each term or footnote its own.
    wrapper
        The template of what the polynomial stands in, such as ``1/({})``.
    """

    coefficients: Sequence[Sequence[float]]
    order: Sequence[int]
    filled: Collection[str]
    exponential: str | None = None
    fills: Mapping[str, float] = field(default_factory=dict)
    reach: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    is_packed: bool = False
    wrapper: str = "{}"


def formula_text(
    formula: Formula, left: Sequence[str], layout: Layout, link_note: str | None = None
) -> str:
    """Write ``left = polynomial``, on one line if it fits, with its footnotes."""
    names = term_names(formula)
    terms = [names[place] for place in layout.order]
    rows = [[row[0], *(row[1 + place] for place in layout.order)] for row in layout.coefficients]
    polynomials = [signed_parts(row, terms, exact, "*") for row in rows]
    opening, closing = layout.wrapper.split("{}")
    polynomials[0][0] = opening + polynomials[0][0]
    polynomials[0][-1] += closing
    lines = [f"{name} = {' '.join(parts)}" for name, parts in zip(left, polynomials, strict=True)]
    if max(map(len, lines)) > _LINE and len(left) == 1:
        first, *others = polynomials[0]
        parts = [f"{left[0]} = {first}", *others]
        lines = ["\n    ".join(_packed(parts, " ") if layout.is_packed else parts)]
    elif max(map(len, lines)) > _LINE:
        table = pd.DataFrame(dict(zip(left, rows, strict=True)), ["1 (the intercept)", *terms])
        lines = [
            "Each score is the sum of its coefficients times the terms.",
            table.to_string(float_format=lambda number: f" {exact(number)}"),
        ]
    lines += _power_law(formula, layout)
    notes = [
        *filter(None, [link_note]),
        *_footnotes(formula, layout),
        *_floor(formula, left[0], layout),
    ]
    if notes and layout.is_packed:
        lines.append("\n  ".join(_packed([f"where {notes[0]}", *notes[1:]], "; ")))
    elif notes:
        lines.append("\n  ".join(["where", *notes]))
    return "\n".join(lines)


def _packed(parts: Sequence[str], separator: str) -> list[str]:
    """Join some parts into lines that leave room for an indent, and never split a part."""
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1] + separator + part) <= _LINE - 4:
            lines[-1] += separator + part
        else:
            lines.append(part)
    return lines


def one_line(formula: Formula, left: Sequence[str], wrapper: str) -> str:
    """Write the whole formula for one cell of a table."""
    terms = term_names(formula)
    number: Callable[[float], str] = f"{{:.{formula.digits}g}}".format
    equations = [
        f"{name} = {wrapper.format(' '.join(signed_parts(row, terms, number, '*')))}"
        for name, row in zip(left, formula.coefficients, strict=True)
    ]
    layout = Layout(formula.coefficients, range(len(terms)), formula.columns, wrapper=wrapper)
    return " | ".join(equations + _footnotes(formula, layout) + _floor(formula, left[0], layout))


def _floor(formula: Formula, left: str, layout: Layout) -> list[str]:
    name = left if layout.wrapper == "{}" else "the sum in the brackets"
    return _bounds_text(name, formula.floor, math.inf)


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
        (TEXT.leaf(footnotes.shorten(factors[0].cell, LOGARITHM)), slope)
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


def _footnotes(formula: Formula, layout: Layout) -> list[str]:
    """Say in one line for each column how it is clipped and filled."""
    footnotes, lines, filled = Footnotes.of(formula), [], layout.filled
    used = (factor.column for place in layout.order for factor in formula.terms[place])
    for column in dict.fromkeys(used):
        name, notes = column_text(column), []
        least, greatest = layout.reach.get(column, (-math.inf, math.inf))
        if bounds := footnotes.bounds.get(column):
            divides = any(factor.exponent < 0 for factor in formula.factors_of(column))
            low = bounds.low if divides or least < bounds.low else -math.inf
            notes += _bounds_text(name, low, bounds.high if bounds.high < greatest else math.inf)
        for role, floor in footnotes.floors_of(column).items():
            if role == DIVISOR or least < floor:
                notes.append(f"{role}, {name} is raised to at least {exact(floor)}")
        number = footnotes.numbers.get(column)
        fill = number and exact(layout.fills.get(column, number.fill))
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


def _bounds_text(name: str, low: float, high: float) -> list[str]:
    if high == math.inf:
        return [f"{name} is raised to at least {exact(low)}"] if low > -math.inf else []
    if low == -math.inf:
        return [f"{name} is lowered to at most {exact(high)}"]
    return [f"{name} is clipped to between {exact(low)} and {exact(high)}"]


def _level_text(level: IsLevel) -> str:
    return TEXT.leaf(replace(level, if_missing=False))
