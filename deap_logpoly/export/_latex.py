"""A model as LaTeX, for a document that loads amsmath."""

import math
from dataclasses import replace

from ..expression import Expression, IsCode, IsLevel, IsMissing, Number, Score, leaves, spell
from ..formula import Formula
from ._names import Footnotes, Notation, term_names
from ._rule import Rule, exact, signed_parts

_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{} / ({})",
    "sqrt": r"\sqrt{{{}}}",
    "ln": r"\ln({})",
    "max": r"\max({}, {})",
    "asinh": r"\operatorname{{asinh}}({})",
    ">": "[{} > {}]",
    ">=": r"[{} \geq {}]",
    "<": "[{} < {}]",
    "<=": r"[{} \leq {}]",
    "exp": "e^{{{}}}",
    "softmax": r"e^{{{}}} / \textstyle\sum_k e^{{\text{{z}}[k]}}",
    "logistic": r"\frac{{1}}{{1 + e^{{-{}}}}}",
}
_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_RELATIONS = {"=": "=", ">=": r"\geq"}
_PARTS_PER_LINE = 2


def to_latex(rule: Rule) -> str:
    """Write an ``aligned`` block, to be put in display mathematics."""
    formula, scores = rule.formula, [name if name == "z" else _text(name) for name in rule.scores]
    notation = Notation(_leaf, _FORMS, r" \cdot ", "{{{}}}^{{{}}}", r"\frac{{{}}}{{{}}}", "{}")
    terms = term_names(formula, notation)

    def leaf(node: Expression) -> str:
        return scores[node.index] if isinstance(node, Score) else _leaf(node)

    lines = [
        f"P({_text(rule.target)} = {_text(str(label))}) &= {spell(value, leaf, _FORMS)}"
        for label, value in rule.probabilities.items()
    ]
    if rule.mean:
        lines.append(f"{_text(rule.target)} &= {spell(rule.mean, leaf, _FORMS)}")
    for score, row in zip(scores, formula.coefficients, strict=True):
        parts = signed_parts(row, terms, _constant, r" \cdot ")
        for start in range(0, len(parts), _PARTS_PER_LINE):
            left = r"&\quad" if start else f"{score} &="
            lines.append(" ".join([left, *parts[start : start + _PARTS_PER_LINE]]))
    lines += _footnotes(formula)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _footnotes(formula: Formula) -> list[str]:
    """Say how each column is filled, and give the bounds that all of its factors share."""
    nodes = [node for variable in formula.variables for node in leaves(variable.expression())]
    numbers = {node.column: node for node in nodes if isinstance(node, Number)}
    footnotes, lines = Footnotes.of(formula.variables), []
    for column, number in numbers.items():
        codes = "".join(rf"\text{{ or }} {_constant(code)}" for code in number.codes)
        fill = _constant(number.fill)
        lines.append(rf"{_text(column)} &\leftarrow {fill} \text{{ if it is missing}}{codes}")
        if column in footnotes.bounds:
            lines.append(rf"{_text(column)} &\leftarrow {_leaf(footnotes.bounds[column])}")
        for role, floor in footnotes.floors_of(column).items():
            raised = _leaf(Number(column, number.fill, floor))
            lines.append(rf"{_text(column)} &\leftarrow {raised} \text{{ {role}}}")
    for level in footnotes.filled_levels:
        indicator = _leaf(replace(level, if_missing=False))
        lines.append(rf"{indicator} &= 1 \text{{ if }} {_text(level.column)} \text{{ is missing}}")
    return lines


def _leaf(node: Expression) -> str:
    match node:
        case Number(column, _, low, high):
            value = _text(column)
            if low > -math.inf:
                value = rf"\max({value}, {_constant(low)})"
            return value if high == math.inf else rf"\min({value}, {_constant(high)})"
        case IsLevel(column, level, _, if_missing, relation):
            ending = r"\text{ or missing}" if if_missing else ""
            return f"[{_text(column)} {_RELATIONS[relation]} {_text(level)}{ending}]"
        case IsCode(column, code):
            return f"[{_text(column)} = {_constant(code)}]"
        case IsMissing(column):
            return rf"[{_text(column)}\text{{ is missing}}]"
    assert isinstance(node, float)
    return _constant(node)


def _constant(number: float) -> str:
    return _scientific(exact(number))


def _scientific(number: str) -> str:
    mantissa, _, exponent = number.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _text(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return rf"\text{{{printable.translate(_ESCAPES)}}}"
