"""Formulas as plain text."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ..expression import EXP_LIMIT, Expression, IsLevel, Number, Score, leaves, spell
from ..formula import Formula
from ..variables import Logarithm
from ._names import FORMS, TEXT, Footnotes, column_text, event_text, leaf_text, quoted, term_names
from ._rule import Rule, exact, scaled, signed_parts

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
    polynomials = [_parts(row, terms) for row in rows]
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
    used = (formula.variables[i].column for place in layout.order for i in formula.terms[place])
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

    def leaf(node: Expression) -> str:
        return rule.scores[node.index] if isinstance(node, Score) else leaf_text(node)

    lines = [
        f"P({event_text(rule.target, label)}) = {spell(value, leaf, FORMS)}"
        for label, value in rule.probabilities.items()
    ]
    if rule.mean:
        lines.append(f"{quoted(rule.target)} = {spell(rule.mean, leaf, FORMS)}")
    lines.append(formula_text(rule.formula, rule.scores, layout))
    variables, footnotes = rule.formula.variables, Footnotes.of(rule.formula.variables)
    nodes = [footnotes.shorten(node) for v in variables for node in leaves(v.expression())]
    if any(isinstance(node, Number) and node.high < math.inf for node in nodes):
        lines.append("  clip(x, a, b) is x, raised to a or lowered to b if it lies outside them")
    if any(variable.text for variable in variables):
        lines.append("  [...] is 1 if true and otherwise 0, as for an unseen level")
    elif not all(isinstance(node, Number | float) for node in nodes):
        lines.append("  [...] is 1 if true and otherwise 0")
    return "\n".join(lines)


def _parts(coefficients: Sequence[float], terms: Sequence[str]) -> list[str]:
    """List a polynomial's parts as a person writes them: no intercept of 0, and no ``1*``."""
    intercept, *slopes = coefficients
    parts = [exact(intercept)] if intercept or not terms else []
    for slope, term in zip(slopes, terms, strict=True):
        product = term if abs(slope) == 1 else scaled(exact(abs(slope)), "*", term)
        if parts:
            parts.append(f"- {product}" if slope < 0 else f"+ {product}")
        else:
            parts.append(f"-{product}" if slope < 0 else product)
    return parts


def _power_law(formula: Formula, layout: Layout) -> list[str]:
    """Write the exponential of a sum of logarithms as the product of powers that it is."""
    (intercept, *slopes), footnotes = layout.coefficients[0], Footnotes.of(formula.variables)
    terms = [(formula.factors[place], slopes[place]) for place in layout.order]
    powers = [
        (leaf_text(footnotes.shorten(factors[0].source.number())), slope)
        for factors, slope in terms
        if len(factors) == 1 and isinstance(factors[0], Logarithm)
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
    footnotes, lines = Footnotes.of(formula.variables), []
    nodes = [node for variable in formula.variables for node in leaves(variable.expression())]
    for column in columns:
        name, notes = column_text(column), []
        if column in footnotes.bounds:
            notes.append(_bounds_text(footnotes.bounds[column]))
        for role, floor in footnotes.floors_of(column).items():
            notes.append(f"{role}, {name} is raised to at least {exact(floor)}")
        number = next((n for n in nodes if isinstance(n, Number) and n.column == column), None)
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
    return leaf_text(replace(level, if_missing=False))
