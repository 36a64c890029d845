"""A model as LaTeX, for a document that loads amsmath."""

import math
from functools import partial

from ..expression import Expression, IsCode, IsLevel, IsMissing, Number, Score, leaves, spell
from ..polynomial import powers
from ..variables import Variable
from ._rule import Rule, exact, signed_parts

_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{} / ({})",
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
_PARTS_PER_LINE = 2


def to_latex(rule: Rule) -> str:
    """Write an ``aligned`` block, to be put in display mathematics."""
    formula, scores = rule.formula, [name if name == "z" else _text(name) for name in rule.scores]
    names = [_name(variable) for variable in formula.variables]
    terms = [
        r" \cdot ".join(names[i] if n == 1 else f"{{{names[i]}}}^{{{n}}}" for i, n in powers(term))
        for term in formula.terms
    ]

    def leaf(node: Expression) -> str:
        return scores[node.index] if isinstance(node, Score) else _leaf(node)

    lines = [
        f"P({_text(rule.target)} = {_text(str(label))}) &= {spell(value, leaf, _FORMS)}"
        for label, value in rule.probabilities.items()
    ]
    if rule.mean:
        lines.append(f"{_text(rule.target)} &= {spell(rule.mean, leaf, _FORMS)}")
    for score, row in zip(scores, formula.coefficients, strict=True):
        parts = signed_parts(
            row, terms, lambda x: _scientific(f"{x:.{formula.digits}g}"), r" \cdot "
        )
        for start in range(0, len(parts), _PARTS_PER_LINE):
            left = r"&\quad" if start else f"{score} &="
            lines.append(" ".join([left, *parts[start : start + _PARTS_PER_LINE]]))
    lines += dict.fromkeys(line for v in formula.variables for line in _definitions(v))
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _name(variable: Variable) -> str:
    if not variable.inline:
        return f"{_text(variable.column)}'"
    return spell(variable.expression(), partial(_leaf, bare=True), _FORMS)


def _definitions(variable: Variable) -> list[str]:
    """Define a primed name, or say what a column stands for in a name that is spelt out."""
    expression, lines = variable.expression(), []
    for number in (node for node in leaves(expression) if isinstance(node, Number)):
        if not variable.inline:
            definition = f"{_name(variable)} &= {spell(expression, _leaf, _FORMS)}"
        elif number.low > -math.inf or number.codes:
            definition = rf"{_text(number.column)} &\leftarrow {_leaf(number)}"
        else:
            continue
        codes = "".join(rf"\text{{, also for }} {_constant(code)}" for code in number.codes)
        lines.append(rf"{definition} \quad (\text{{fill: }} {_constant(number.fill)}{codes})")
    return lines


def _leaf(node: Expression, bare: bool = False) -> str:
    match node:
        case Number(column, _, low, high):
            value = _text(column)
            if low > -math.inf and not bare:
                value = rf"\max({value}, {_constant(low)})"
            return value if bare or high == math.inf else rf"\min({value}, {_constant(high)})"
        case IsLevel(column, level):
            return f"[{_text(column)} = {_text(level)}]"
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
