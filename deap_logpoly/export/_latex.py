"""A model as LaTeX, for a document that loads amsmath."""

import math
from dataclasses import replace

from ..expression import Number
from ._names import Footnotes, Notation, term_names
from ._rule import Rule, exact, signed_parts

_FORMS = {
    "=": "[{} = {}]",
    ">=": r"[{} \geq {}]",
    "softmax": r"e^{{{}}} / \textstyle\sum_k e^{{\text{{z}}[k]}}",
    "floor": r"\max({}, {})",
    "clip": r"\min(\max({}, {}), {})",
    "is missing": r"[{}\text{{ is missing}}]",
    "or missing": r"{}\text{{ or missing}}",
    "sqrt": r"\sqrt{{{}}}",
    "power": "{{{}}}^{{{}}}",
    "quotient": r"\frac{{{}}}{{{}}}",
    "long divisor": "{}",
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
_PARTS_PER_LINE = 2


def to_latex(rule: Rule) -> str:
    """Write an ``aligned`` block, to be put in display mathematics."""
    formula, scores = rule.formula, [name if name == "z" else _text(name) for name in rule.scores]
    terms, lines = term_names(formula, _LATEX), _LATEX.links(rule, scores, " &= ")
    for score, row in zip(scores, formula.coefficients, strict=True):
        parts = signed_parts(row, terms, _constant, _LATEX.times)
        for start in range(0, len(parts), _PARTS_PER_LINE):
            left = r"&\quad" if start else f"{score} &="
            lines.append(" ".join([left, *parts[start : start + _PARTS_PER_LINE]]))
    if formula.floor > -math.inf:
        lines.append(rf"{scores[0]} &\leftarrow \max({scores[0]}, {_constant(formula.floor)})")
    lines += _footnotes(Footnotes.of(formula))
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _footnotes(footnotes: Footnotes) -> list[str]:
    """Say how each column is filled, and give the bounds that all of its factors share."""
    lines = []
    for column, number in footnotes.numbers.items():
        codes = "".join(rf"\text{{ or }} {_constant(code)}" for code in number.codes)
        fill = _constant(number.fill)
        lines.append(rf"{_text(column)} &\leftarrow {fill} \text{{ if it is missing}}{codes}")
        if column in footnotes.bounds:
            lines.append(rf"{_text(column)} &\leftarrow {_LATEX.leaf(footnotes.bounds[column])}")
        for role, floor in footnotes.floors_of(column).items():
            raised = _LATEX.leaf(Number(column, number.fill, floor))
            lines.append(rf"{_text(column)} &\leftarrow {raised} \text{{ {role}}}")
    for level in footnotes.filled_levels:
        indicator = _LATEX.leaf(replace(level, if_missing=False))
        lines.append(rf"{indicator} &= 1 \text{{ if }} {_text(level.column)} \text{{ is missing}}")
    return lines


def _constant(number: float) -> str:
    mantissa, _, exponent = exact(number).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _text(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return rf"\text{{{printable.translate(_ESCAPES)}}}"


_LATEX = Notation("latex", _FORMS, r" \cdot ", _text, _text, _constant)
