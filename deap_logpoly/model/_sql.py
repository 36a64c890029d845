"""A model as one SQL expression."""

import math

import numpy as np

from ..polynomial import powers
from ..tables import MISSING_MARKERS
from ..variables import Level, Missing, Numeric, Variable
from ._record import Formula
from ._text import minus, signed_parts

_EXP_LIMIT = 700
"""Some engines raise an error where EXP leaves the range of doubles."""


def to_sql(formula: Formula) -> str:
    """Write the probability of the event, over columns with the training names."""
    variables = [_variable(variable) for variable in formula.variables]
    terms = [
        " * ".join(
            variables[i] if n == 1 else f"POWER({variables[i]}, {n})" for i, n in powers(term)
        )
        for term in formula.terms
    ]
    z = "(\n  " + "\n  ".join(signed_parts(formula, terms, _number, " * ")) + "\n)"
    probability = f"1e0 / (1e0 + EXP(-{z}))"
    if _bound(formula) < _EXP_LIMIT:
        return probability
    return f"CASE WHEN ABS{z} < {_EXP_LIMIT} THEN {probability} WHEN {z} > 0 THEN 1e0 ELSE 0e0 END"


def _variable(variable: Variable) -> str:
    column = _quote(variable.column, '"')
    text = f"LOWER(TRIM(CAST({column} AS VARCHAR)))"
    missing = f"COALESCE({text}, '') IN ({', '.join(map(_literal, MISSING_MARKERS))})"
    if isinstance(variable, Missing):
        return f"(CASE WHEN {missing} THEN 1 ELSE 0 END)"
    if isinstance(variable, Level):
        spellings = ", ".join(map(_literal, variable.spellings))
        return f"(CASE WHEN {text} IN ({spellings}) THEN 1 ELSE 0 END)"

    number = f"CAST({column} AS DOUBLE PRECISION)"
    fill = float(np.clip(variable.fill, *variable.limits))
    cases = [f"WHEN {missing} THEN {_number(fill)}"]
    for bound, beyond in ((variable.low, "<"), (variable.high, ">")):
        if bound is not None:
            cases.append(f"WHEN {number} {beyond} {_number(bound)} THEN {_number(bound)}")
    value = f"CASE {' '.join(cases)} ELSE {number} END"
    if variable.log_scale is not None:
        value = f"LN(1 + {value} / {_number(variable.log_scale)})"
    value = f"({value}{minus(variable.center, _number)})"
    return value if variable.scale == 1 else f"({value} / {_number(variable.scale)})"


def _bound(formula: Formula) -> float:
    """Bound the size of the log-odds over all possible rows."""
    peaks = [
        float(abs(v.values(np.array(v.limits))).max()) if isinstance(v, Numeric) else 1.0
        for v in formula.variables
    ]
    return abs(formula.intercept) + sum(
        abs(coefficient) * math.prod(peaks[index] for index in term)
        for coefficient, term in zip(formula.coefficients, formula.terms, strict=True)
    )


def _number(number: float) -> str:
    """An exponent makes a literal a double, where engines would read a decimal or an integer."""
    text = repr(float(number))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _literal(text: str) -> str:
    # Engines differ in what LOWER does beyond A to Z, so there it is applied to both sides.
    return _quote(text, "'") if text.isascii() else f"LOWER({_quote(text, chr(39))})"


def _quote(text: str, mark: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot spell the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
