"""A model as one SQL expression."""

import math

from ..expression import Expression, IsLevel, IsMissing, Number, Score, spell
from ..polynomial import powers
from ..tables import MISSING_MARKERS
from ._rule import Rule, signed_parts

_FORMS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "divide": "({} / {})",
    "max": "(CASE WHEN {0} > {1} THEN {0} ELSE {1} END)",
    "asinh": "(SIGN({0}) * LN(ABS({0}) + SQRT({0} * {0} + 1)))",
    "ln": "LN({})",
    # Some engines raise an error where EXP leaves the range of doubles.
    "logistic": "CASE WHEN ABS{0} < 700 THEN 1e0 / (1e0 + EXP(-{0})) "
    "WHEN {0} > 0 THEN 1e0 ELSE 0e0 END",
}


def to_sql(rule: Rule, dialect: str | None = None, table: str | None = None) -> str:
    """Write the first of a rule's outputs, over columns with the training names."""
    if dialect is not None or table is not None:
        raise ValueError("SQL is written only as one expression, in the standard dialect.")
    variables = [spell(v.expression(), _leaf, _FORMS) for v in rule.formula.variables]
    terms = [
        " * ".join(
            variables[i] if n == 1 else f"POWER({variables[i]}, {n})" for i, n in powers(term)
        )
        for term in rule.formula.terms
    ]

    def score(node: Score) -> str:
        parts = signed_parts(rule.formula.coefficients[node.index], terms, _number, " * ")
        return "(\n  " + "\n  ".join(parts) + "\n)"

    return spell(next(iter(rule.outputs.values())), score, _FORMS)


def _leaf(node: Expression) -> str:
    if isinstance(node, float):
        return _number(node)
    assert isinstance(node, Number | IsLevel | IsMissing)
    column = _quote(node.column, '"')
    text = f"LOWER(TRIM(CAST({column} AS VARCHAR)))"
    missing = f"COALESCE({text}, '') IN ({', '.join(map(_literal, MISSING_MARKERS))})"
    if isinstance(node, IsMissing):
        return f"(CASE WHEN {missing} THEN 1 ELSE 0 END)"
    if isinstance(node, IsLevel):
        return (
            f"(CASE WHEN {text} IN ({', '.join(map(_literal, node.spellings))}) THEN 1 ELSE 0 END)"
        )
    number = f"CAST({column} AS DOUBLE PRECISION)"
    cases = [f"WHEN {missing} THEN {_number(min(max(node.fill, node.low), node.high))}"]
    for bound, beyond in ((node.low, "<"), (node.high, ">")):
        if math.isfinite(bound):
            cases.append(f"WHEN {number} {beyond} {_number(bound)} THEN {_number(bound)}")
    return f"CASE {' '.join(cases)} ELSE {number} END"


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
