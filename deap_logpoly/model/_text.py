"""Formulas as plain text."""

from collections.abc import Callable

from scipy.special import expit

from ..polynomial import powers
from ..variables import Level, Missing, Numeric, Variable
from ._record import Formula, Record

_LINE = 100


def term_names(formula: Formula) -> list[str]:
    """Name each term. A prime marks a transformed column, and brackets a 0/1 indicator."""
    names = [variable_name(variable) for variable in formula.variables]
    return [
        "*".join(names[index] + (f"^{power}" if power > 1 else "") for index, power in powers(term))
        for term in formula.terms
    ]


def signed_parts(
    formula: Formula, terms: list[str], number: Callable[[float], str], times: str
) -> list[str]:
    """List the intercept, then each term with its sign and coefficient."""
    return [number(formula.intercept)] + [
        f"{'-' if coefficient < 0 else '+'} {number(abs(coefficient))}{times}{term}"
        for coefficient, term in zip(formula.coefficients, terms, strict=True)
    ]


def formula_text(left: str, formula: Formula, every_fill: bool = False) -> str:
    """Write ``left = polynomial``, on one line if it fits, and define the primed names."""
    parts = signed_parts(formula, term_names(formula), lambda x: f"{x:.{formula.digits}g}", "*")
    equation = f"{left} = {' '.join(parts)}"
    if len(equation) > _LINE:
        equation = f"{left} = " + "\n    ".join(parts)
    numeric = [v for v in formula.variables if isinstance(v, Numeric)]
    definitions = [_definition(v) for v in numeric if every_fill or not v.is_plain]
    return "\n  ".join([f"{equation}\nwhere", *definitions]) if definitions else equation


def event_text(record: Record) -> str:
    """State the event, such as ``Status = bad``."""
    return f"{_quoted(record.classes.name or 'class')} = {_quoted(str(record.classes.event))}"


def scoring_rule(record: Record) -> str:
    """Write all that is needed to score a row by hand."""
    formula, classes = record.formula, record.classes
    lines = [
        f"P({event_text(record)}) = 1 / (1 + exp(-z))    (logistic link; z is the log-odds)",
        formula_text("z", formula, every_fill=True),
    ]
    if any(isinstance(v, Numeric) and v.high is not None for v in formula.variables):
        lines.append("  clip(x, a, b) is x, raised to a or lowered to b if it lies outside them")
    if not all(isinstance(variable, Numeric) for variable in formula.variables):
        lines.append("  [...] is 1 if true and otherwise 0, as for an unseen or missing level")
    lines.append(
        f"Threshold: predict {_quoted(str(classes.event))} if P >= {expit(record.cutoff):.6g} "
        f"(z >= {record.cutoff:.6g}), else {_quoted(str(classes.other))}; {record.cutoff_reason}."
    )
    return "\n".join(lines)


def exact(number: float) -> str:
    """Write a constant in full, without a needless ``.0``."""
    return repr(float(number)).removesuffix(".0")


def minus(number: float, spell: Callable[[float], str] = exact) -> str:
    """Write the subtraction of a constant, or nothing if it is zero."""
    return f" {'+' if number < 0 else '-'} {spell(abs(number))}" if number else ""


def variable_name(variable: Variable) -> str:
    """Name a variable as formulas print it."""
    name = _quoted(variable.column)
    if isinstance(variable, Level):
        return f"[{name} = {_quoted(variable.level)}]"
    if isinstance(variable, Missing):
        return f"[{name} is missing]"
    return name if variable.is_plain else f"{name}'"


def _definition(variable: Numeric) -> str:
    text = name = _quoted(variable.column)
    fill = f"a missing {name} is filled with {exact(variable.fill)}"
    if variable.is_plain:
        return fill
    if variable.low is not None and variable.high is not None:
        text = f"clip({text}, {exact(variable.low)}, {exact(variable.high)})"
    elif variable.low is not None:
        text = f"max({text}, {exact(variable.low)})"
    if variable.log_scale is not None:
        text = f"ln(1 + {text}/{exact(variable.log_scale)})"
    text += minus(variable.center)
    if variable.scale != 1:
        text = f"({text})/{exact(variable.scale)}"
    return f"{name}' = {text}; {fill}"


def _quoted(text: str) -> str:
    """Quote a name that could pass for part of the formula, and show its control characters."""
    if text and text.replace("_", "a").isalnum():
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'
