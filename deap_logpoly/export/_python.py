"""A model as a Python module that needs only the standard library."""

import math

import numpy as np
import pandas as pd

from ..expression import Expression, IsCode, IsLevel, IsMissing, Number, spell
from ..factors import Factor
from ..tables import BOOLEANS, MISSING_MARKERS, parse_numbers, stored_forms
from ._rule import Rule, signed_parts

_MODULE = '''\
"""A polynomial model, exported by deap_logpoly.

A row is a mapping from column names to raw values, such as csv.DictReader gives.
"""

import math

TARGET = {target!a}
_MISSING = frozenset({missing!a})
_BOOLEANS = {booleans!a}
{classifier}

def predict(row):
    """Return the predicted TARGET."""
    z = _scores(row)
    return {prediction}


def _scores(row):
{assignments}
    return [
        {polynomials},
    ]


def _power(base, exponent):
    step = math.sqrt(base) if exponent % 1 else base
    count = round(abs(exponent) * (2 if exponent % 1 else 1))
    return math.prod([1 / step if exponent < 0 else step] * count)


def _text(value):
    if hasattr(value, "is_integer") and value.is_integer() and not isinstance(value, bool):
        value = int(value)
    elif hasattr(value, "as_tuple"):  # A Decimal.
        value = format(value, "f")
    text = "" if value is None else str(value).strip(" ")
    return "".join(letter.lower() if letter.isascii() else letter for letter in text)


def _is_missing(value):
    return value in _MISSING or _text(value) in _MISSING


def _number(value, fill=None, codes=()):
    if _is_missing(value):
        return fill
    # Among ages, say, the letter f is a mistake and not a boolean.
    if _text(value) in _BOOLEANS and 0 <= (fill or 0) <= 1:
        value = _BOOLEANS[_text(value)]
    number = float(value.replace("\\u2212", "-") if isinstance(value, str) else value)
    if not math.isfinite(number) or "_" in str(value):
        raise ValueError(f"Expected a finite number, not {{value!r}}.")
    return fill if _is_code(value, number, codes) else number


def _is_code(value, number, codes):
    # NumPy compares a narrow float in its own precision, and so finds a code that it rounded.
    return number in codes or value in codes
'''

_ONE_PROBABILITY = '''\
EVENT = {label!a}


def predict_proba(row):
    """Return the probability of EVENT."""
    z = _scores(row)
    return {value}


def decision_function(row):
    """Return the log-odds of EVENT."""
    return _scores(row)[0]
'''

_PROBABILITIES = '''\
CLASSES = {labels!a}


def predict_proba(row):
    """Return the probability of each class, by label."""
    z = _scores(row)
    odds = [math.exp(own - max(z)) for own in z]
    return {{label: own / sum(odds) for label, own in zip(CLASSES, odds)}}


def decision_function(row):
    """Return the score of each class, by label."""
    return dict(zip(CLASSES, _scores(row)))
'''


def to_python(rule: Rule) -> str:
    """Write the module. Users' text enters it only as string literals."""
    formula, marks = rule.formula, rule.formula.schema.missing_spellings
    numbers, _ = parse_numbers(pd.Series(marks, dtype=object))
    terms = [" * ".join(f"v{place}" for place in term) for term in formula.positions]
    score = "z[0]" if formula.floor == -math.inf else f"max(z[0], {formula.floor!r})"
    classifier, prediction = "", rule.linked(score, "python")
    if rule.per_class:
        classifier, prediction = (
            _PROBABILITIES.format(labels=rule.labels),
            "CLASSES[z.index(max(z))]",
        )
    elif rule.labels:
        other, event = rule.labels
        classifier = _ONE_PROBABILITY.format(label=event, value=prediction)
        prediction = f"EVENT if z[0] >= {rule.cutoff!r} else {other!a}"
    return _MODULE.format(
        target=rule.target,
        missing=(*MISSING_MARKERS, *marks, *dict.fromkeys(numbers[np.isfinite(numbers)].tolist())),
        booleans=BOOLEANS,
        classifier=classifier,
        prediction=prediction,
        assignments="\n".join(
            f"    v{i} = {_code(factor)}" for i, factor in enumerate(formula.factors)
        ),
        polynomials=",\n        ".join(
            "\n        ".join(signed_parts(row, terms, repr, " * ")) for row in formula.coefficients
        ),
    )


def _code(factor: Factor) -> str:
    base = spell(factor.expression, _leaf, "python")
    # Python's own power raises an error where a product would become infinite.
    return base if factor.exponent == 1 else f"_power({base}, {factor.exponent!r})"


def _leaf(node: Expression) -> str:
    match node:
        case Number(column, fill, low, high, codes):
            codes = tuple(form for code in codes for form in stored_forms(code))
            value = f"_number(row[{column!a}], fill={fill!r}{f', {codes=}' if codes else ''})"
            value = value if low == -math.inf else f"max({value}, {low!r})"
            return value if high == math.inf else f"min({value}, {high!r})"
        case IsLevel(column, _, spellings, if_missing=True):
            cell = f"row[{column!a}]"
            return f"float(_text({cell}) in {spellings!a} or _is_missing({cell}))"
        case IsLevel(column, _, spellings):
            return f"float(_text(row[{column!a}]) in {spellings!a})"
        case IsCode(column, code):
            cell = f"row[{column!a}]"
            return f"float(_is_code({cell}, _number({cell}), {stored_forms(code)!r}))"
        case IsMissing(column):
            return f"float(_is_missing(row[{column!a}]))"
    return repr(node)
