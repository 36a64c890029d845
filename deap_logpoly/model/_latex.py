"""A model as LaTeX, for a document that loads amsmath."""

from ..polynomial import powers
from ..variables import Level, Missing, Numeric, Variable
from ._record import Record
from ._text import exact, minus, signed_parts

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


def to_latex(record: Record) -> str:
    """Write an ``aligned`` block, to be put in display mathematics."""
    formula, classes = record.formula, record.classes
    names = [_name(variable) for variable in formula.variables]
    terms = [
        r" \cdot ".join(names[i] if n == 1 else f"{{{names[i]}}}^{{{n}}}" for i, n in powers(term))
        for term in formula.terms
    ]
    parts = signed_parts(
        formula, terms, lambda x: _scientific(f"{x:.{formula.digits}g}"), r" \cdot "
    )
    first, *rest = (
        " ".join(parts[start : start + _PARTS_PER_LINE])
        for start in range(0, len(parts), _PARTS_PER_LINE)
    )
    event = f"{_text(classes.name or 'class')} = {_text(str(classes.event))}"
    lines = [rf"P({event}) &= \frac{{1}}{{1 + e^{{-z}}}}", f"z &= {first}"]
    lines += [rf"&\quad {line}" for line in rest]
    lines += [
        _definition(v) for v in formula.variables if isinstance(v, Numeric) and not v.is_plain
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _name(variable: Variable) -> str:
    name = _text(variable.column)
    if isinstance(variable, Level):
        return f"[{name} = {_text(variable.level)}]"
    if isinstance(variable, Missing):
        return rf"[{name}\text{{ is missing}}]"
    return name if variable.is_plain else f"{name}'"


def _definition(variable: Numeric) -> str:
    value = _text(variable.column)
    if variable.low is not None:
        value = rf"\max({value}, {_constant(variable.low)})"
    if variable.high is not None:
        value = rf"\min({value}, {_constant(variable.high)})"
    if variable.log_scale is not None:
        value = rf"\ln(1 + {value} / ({_constant(variable.log_scale)}))"
    value += minus(variable.center, _constant)
    if variable.scale != 1:
        value = f"({value}) / ({_constant(variable.scale)})"
    return rf"{_name(variable)} &= {value} \quad (\text{{fill: }} {_constant(variable.fill)})"


def _constant(number: float) -> str:
    return _scientific(exact(number))


def _scientific(number: str) -> str:
    mantissa, _, exponent = number.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _text(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return rf"\text{{{printable.translate(_ESCAPES)}}}"
