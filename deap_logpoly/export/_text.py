"""Formulas as plain text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from ..expression import (
    COMPARISONS,
    Expression,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    Score,
    leaves,
    spell,
)
from ..formula import Formula
from ..polynomial import powers
from ..variables import Variable
from ._rule import Rule, exact, signed_parts

_LINE = 100
_FORMS = {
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


def variable_name(variable: Variable) -> str:
    """Name a variable. A prime marks a transformed column, and brackets a 0/1 indicator."""
    if not variable.inline:
        return f"{quoted(variable.column)}'"
    name = spell(variable.expression(), lambda leaf: _leaf(leaf, bare=True), _FORMS)
    return f"({name})" if getattr(variable.expression(), "name", "") == "subtract" else name


def term_names(formula: Formula) -> list[str]:
    """Name each term."""
    names = [variable_name(variable) for variable in formula.variables]
    return [
        "*".join(names[index] + (f"^{power}" if power > 1 else "") for index, power in powers(term))
        for term in formula.terms
    ]


def event_text(target: str, label: Label) -> str:
    """State an event, such as ``Status = bad``."""
    return f"{quoted(target)} = {quoted(str(label))}"


def formula_text(formula: Formula, left: Sequence[str], whole: bool = False) -> str:
    """Write ``left = polynomial``, on one line if it fits, and define its names.

    Unless it is to be `whole`, steps that changed no training row are left out.
    """
    equations = []
    for name, parts in zip(left, _polynomials(formula), strict=True):
        line = f"{name} = {' '.join(parts)}"
        equations.append(line if len(line) <= _LINE else f"{name} = " + "\n    ".join(parts))
    if len(left) > 1 and any("\n" in equation for equation in equations):
        equations = [
            "Each score is the sum of its coefficients times the terms.",
            _table(formula, left),
        ]
    definitions = [f"  {line}" for line in _definitions(formula, whole)]
    if definitions:
        equations += ["where", *definitions]
    return "\n".join(equations)


def one_line(formula: Formula, left: Sequence[str]) -> str:
    """Write the whole formula for one cell of a table."""
    sides = zip(left, _polynomials(formula), strict=True)
    equations = [f"{name} = {' '.join(parts)}" for name, parts in sides]
    return " | ".join(equations + _definitions(formula, whole=True))


def to_text(rule: Rule) -> str:
    """Write all that is needed to work out a row's scores and probabilities by hand."""

    def leaf(node: Expression) -> str:
        return rule.scores[node.index] if isinstance(node, Score) else _leaf(node)

    lines = [
        f"P({event_text(rule.target, label)}) = {spell(value, leaf, _FORMS)}"
        for label, value in rule.probabilities.items()
    ]
    if rule.mean:
        lines.append(f"{quoted(rule.target)} = {spell(rule.mean, leaf, _FORMS)}")
    lines.append(formula_text(rule.formula, rule.scores, whole=True))
    nodes = [node for v in rule.formula.variables for node in leaves(v.expression())]
    if any(isinstance(node, Number) and node.high < math.inf for node in nodes):
        lines.append("  clip(x, a, b) is x, raised to a or lowered to b if it lies outside them")
    if not all(isinstance(node, Number | float) for node in nodes):
        lines.append("  [...] is 1 if true and otherwise 0, as for an unseen or missing level")
    return "\n".join(lines)


def quoted(text: str) -> str:
    """Quote a name that could pass for part of the formula, and show its control characters."""
    if text and text.replace("_", "a").isalnum():
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def _polynomials(formula: Formula) -> list[list[str]]:
    terms, number = term_names(formula), f"{{:.{formula.digits}g}}".format
    return [signed_parts(row, terms, number, "*") for row in formula.coefficients]


def _table(formula: Formula, scores: Sequence[str]) -> str:
    rows = ["1 (the intercept)", *term_names(formula)]
    table = pd.DataFrame(dict(zip(scores, formula.coefficients, strict=True)), rows)
    return table.to_string(float_format=f" {{:.{formula.digits}g}}".format)


def _definitions(formula: Formula, whole: bool) -> list[str]:
    """Define each primed name, and say once for each column how it is clipped and filled."""

    def leaf(node: Expression) -> str:
        return _leaf(replace(node, clipped=True) if whole and isinstance(node, Number) else node)

    lines: list[str] = []
    for column in formula.columns:
        name, definitions, numbers = quoted(column), [], []
        for variable in (v for v in formula.variables if v.column == column):
            for number in (n for n in leaves(variable.expression()) if isinstance(n, Number)):
                numbers.append(number)
                if not variable.inline:
                    definitions.append(f"{name}' = {spell(variable.expression(), leaf, _FORMS)}")
                elif leaf(number) != name:
                    definitions.append(f"{name} stands for {leaf(number)}")
        if numbers:
            definitions = list(dict.fromkeys(definitions))
            lines += ["; ".join([*definitions[:1], *_fills(numbers[0], whole)]), *definitions[1:]]
    return [line for line in lines if line]


def _fills(number: Number, whole: bool) -> Iterator[str]:
    name, fill = quoted(number.column), exact(number.fill)
    if whole or number.filled:
        yield f"a missing {name} is filled with {fill}"
    if number.codes:
        yield f"outside [...], a code ({', '.join(map(exact, number.codes))}) counts as {fill}"


def _leaf(node: Expression, bare: bool = False) -> str:
    match node:
        case Number(column, _, low, high) if node.clipped and not bare and high < math.inf:
            return f"clip({quoted(column)}, {exact(low)}, {exact(high)})"
        case Number(column, _, low) if node.clipped and not bare and low > -math.inf:
            return f"max({quoted(column)}, {exact(low)})"
        case Number(column):
            return quoted(column)
        case IsLevel(column, level):
            return f"[{quoted(column)} {node.relation} {quoted(level)}]"
        case IsCode(column, code):
            return f"[{quoted(column)} = {exact(code)}]"
        case IsMissing(column):
            return f"[{quoted(column)} is missing]"
    assert isinstance(node, float)
    return exact(node)
