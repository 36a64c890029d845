"""A model as a Python module that needs only the standard library."""

import math

from ..expression import Expression, Highest, IsCode, IsLevel, IsMissing, Number, Score, spell
from ..tables import MISSING_MARKERS
from ._rule import Rule, signed_parts

_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{} / {}",
    "ln": "math.log({})",
    "max": "max({}, {})",
    "asinh": "math.asinh({})",
    "softmax": "_softmax({}, [{rest}])",
    "logistic": "math.exp(min({0}, 0)) / (1 + math.exp(-abs({0})))",
}

_MODULE = '''\
"""A polynomial model, exported by deap_logpoly.

A row is a mapping from column names to raw values, such as csv.DictReader gives.
"""

import math

TARGET = {target!a}
_MISSING = {missing!a}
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


def _text(value):
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip(" ")
    return "".join(letter.lower() if letter.isascii() else letter for letter in text)


def _number(value, fill, codes=()):
    if isinstance(value, str):
        value = value.replace("\\u2212", "-")
    number = fill if _text(value) in _MISSING else float(value)
    if not math.isfinite(number):
        raise ValueError(f"Expected a finite number, not {{value!r}}.")
    return fill if number in codes else number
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

_PROBABILITIES = '''

def predict_proba(row):
    """Return the probability of each class, by label."""
    z = _scores(row)
    return {{
        {items},
    }}


def decision_function(row):
    """Return the score of each class, by label."""
    return dict(zip({labels!a}, _scores(row)))


def _softmax(own, scores):
    return math.exp(own - max(scores)) / sum(math.exp(z - max(scores)) for z in scores)
'''


def to_python(rule: Rule) -> str:
    """Write the module. Users' text enters it only as string literals."""
    formula = rule.formula
    terms = [" * ".join(f"v{index}" for index in term) for term in formula.terms]
    return _MODULE.format(
        target=rule.target,
        missing=(*MISSING_MARKERS, *formula.schema.missing),
        classifier=_classifier(rule),
        prediction=_code(rule.prediction),
        assignments="\n".join(
            f"    v{i} = {_code(v.expression())}" for i, v in enumerate(formula.variables)
        ),
        polynomials=",\n        ".join(
            "\n        ".join(signed_parts(row, terms, repr, " * ")) for row in formula.coefficients
        ),
    )


def _classifier(rule: Rule) -> str:
    values = {label: _code(value) for label, value in rule.probabilities.items()}
    if len(values) > 1:
        items = ",\n        ".join(f"{label!a}: {value}" for label, value in values.items())
        return _PROBABILITIES.format(items=items, labels=tuple(values))
    return "".join(_ONE_PROBABILITY.format(label=k, value=value) for k, value in values.items())


def _code(expression: Expression) -> str:
    return spell(expression, _leaf, _FORMS)


def _leaf(node: Expression) -> str:
    match node:
        case Number(column, fill, low, high, codes):
            value = f"_number(row[{column!a}], fill={fill!r}{f', {codes=}' if codes else ''})"
            value = value if low == -math.inf else f"max({value}, {low!r})"
            return value if high == math.inf else f"min({value}, {high!r})"
        case IsLevel(column, _, spellings):
            return f"float(_text(row[{column!a}]) in {spellings!a})"
        case IsCode(column, code):
            return f"float(_number(row[{column!a}], fill={code + 1!r}) == {code!r})"
        case IsMissing(column):
            return f"float(_text(row[{column!a}]) in _MISSING)"
        case Score(index):
            return f"z[{index}]"
        case Highest(labels, values):
            options = f"zip({labels!a}, [{', '.join(map(_code, values))}])"
            return f"max({options}, key=lambda option: option[1])[0]"
    return repr(node)
