"""A model as a Python module that needs only the standard library."""

from ..tables import MISSING_MARKERS
from ..variables import Level, Missing, Variable
from ._record import Record
from ._text import minus, signed_parts

_MODULE = '''\
"""A logistic polynomial classifier, exported by deap_logpoly.

A row is a mapping from column names to raw values, such as csv.DictReader gives.
"""

import math

EVENT, OTHER = {event!a}, {other!a}
CUTOFF = {cutoff!r}  # on the log-odds

_MISSING = {missing!a}


def predict_proba(row):
    """Return the probability of EVENT."""
    z = decision_function(row)
    return 1 / (1 + math.exp(-z)) if z >= 0 else math.exp(z) / (1 + math.exp(z))


def predict(row):
    """Return EVENT or OTHER."""
    return EVENT if decision_function(row) >= CUTOFF else OTHER


def decision_function(row):
    """Return the log-odds of EVENT."""
{assignments}
    return (
        {polynomial}
    )


def _text(value):
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip(" ")
    return "".join(letter.lower() if letter.isascii() else letter for letter in text)


def _number(value, fill):
    if isinstance(value, str):
        value = value.replace("\\u2212", "-")
    number = fill if _text(value) in _MISSING else float(value)
    if not math.isfinite(number):
        raise ValueError(f"Expected a finite number, not {{value!r}}.")
    return number
'''


def to_python(record: Record) -> str:
    """Write the module. Users' text enters it only as string literals."""
    formula = record.formula
    terms = [" * ".join(f"v{index}" for index in term) for term in formula.terms]
    return _MODULE.format(
        event=record.classes.event,
        other=record.classes.other,
        cutoff=record.cutoff,
        missing=MISSING_MARKERS,
        assignments="\n".join(
            f"    v{i} = {_variable(v)}" for i, v in enumerate(formula.variables)
        ),
        polynomial="\n        ".join(signed_parts(formula, terms, repr, " * ")),
    )


def _variable(variable: Variable) -> str:
    cell = f"row[{variable.column!a}]"
    if isinstance(variable, Missing):
        return f"float(_text({cell}) in _MISSING)"
    if isinstance(variable, Level):
        return f"float(_text({cell}) in {variable.spellings!a})"
    value = f"_number({cell}, fill={variable.fill!r})"
    if variable.low is not None:
        value = f"max({value}, {variable.low!r})"
    if variable.high is not None:
        value = f"min({value}, {variable.high!r})"
    if variable.log_scale is not None:
        value = f"math.log(1 + {value} / {variable.log_scale!r})"
    value += minus(variable.center)
    return value if variable.scale == 1 else f"({value}) / {variable.scale!r}"
