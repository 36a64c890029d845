"""The reasons for each row's score, as SQL. It follows `model.explain` step by step."""

import math
from collections.abc import Sequence

from ...formula import Formula
from .._reasons import Reasons
from ._dialects import Dialect, constant, first_of
from ._printer import Printer, at_highest


def write_reasons(
    reasons: Reasons, formula: Formula, printer: Printer, dialect: Dialect
) -> dict[str, str]:
    """Add the steps that rank the columns to a stepwise printer, and give the output columns."""
    ranks: list[str] = []
    if formula.terms:
        (unit,) = printer.share("unit", [_unit(reasons, formula, printer)])
        parts = _contributions(reasons, formula, printer)
        rounded = printer.share("part", [f"FLOOR(({part}) / {unit} + 5e-1)" for part in parts])
        ranks = printer.share("rank", [_rank(place, rounded) for place in range(len(rounded))])
    outputs = {}
    for place, heading in enumerate(reasons.names, start=1):
        pairs = zip(ranks, formula.columns, strict=True) if place <= len(ranks) else ()
        cases = [(f"{rank} = {place}", dialect.string(column)) for rank, column in pairs]
        outputs[heading] = first_of(cases, dialect.string(""))
    return outputs


def _unit(reasons: Reasons, formula: Formula, printer: Printer) -> str:
    """Write the unit to which a row's contributions are rounded."""
    sizes = [
        f"(ABS({factor}) + {constant(abs(reference))})"
        for factor, reference in zip(printer.factors, reasons.reference, strict=True)
    ]
    terms = [
        " * ".join([constant(coefficient), *(sizes[index] for index in term)])
        for coefficient, term in zip(
            reasons.unit_coefficients(formula), formula.positions, strict=True
        )
    ]
    return "\n    + ".join([constant(reasons.smallest_unit), *terms])


def _contributions(reasons: Reasons, formula: Formula, printer: Printer) -> list[str]:
    """Write each column's Shapley value: its change, times the mean product of the others."""
    parts: list[list[str]] = [[] for _ in formula.columns]
    factors, terms = printer.factors, reasons.factors(formula)
    for coefficient, term in zip(_coefficients(formula, printer), terms, strict=True):
        starts, changes = {}, {}
        for column, indices in term.items():
            starts[column] = constant(math.prod(reasons.reference[i] for i in indices))
            changes[column] = f"({' * '.join(factors[i] for i in indices)} - {starts[column]})"
        for column, change in changes.items():
            products = []
            for step, weight in reasons.quadrature(len(changes)):
                others = [
                    f"({starts[other]} + {constant(step)} * {changes[other]})"
                    for other in changes
                    if other != column
                ]
                products.append(" * ".join([constant(weight), *others]))
            parts[column].append(f"{coefficient} * ({' + '.join(products)}) * {change}")
    return ["\n    + ".join(summands) for summands in parts]


def _coefficients(formula: Formula, printer: Printer) -> list[str]:
    """Write each term's coefficient. With several scores it is that of the row's highest."""
    _, *by_term = zip(*formula.coefficients, strict=True)
    if len(formula.coefficients) == 1:
        return [constant(coefficient) for (coefficient,) in by_term]
    places = [str(place) for place in range(len(printer.scores))]
    (highest,) = printer.share("class", [at_highest(places, printer.scores)])
    choices = [
        " ".join(f"WHEN {score} THEN {constant(value)}" for score, value in enumerate(values))
        for values in by_term
    ]
    return printer.share("slope", [f"CASE {highest} {cases} END" for cases in choices])


def _rank(place: int, parts: Sequence[str]) -> str:
    """Count the columns that come before one, and add 1. One that raises nothing has rank 0."""
    own = parts[place]
    before = [f"{other} >= {own}" for other in parts[:place]]
    before += [f"{other} > {own}" for other in parts[place + 1 :]]
    count = " + ".join(["1", *(f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in before)])
    return f"CASE WHEN {own} > 0 THEN {count} ELSE 0 END"
