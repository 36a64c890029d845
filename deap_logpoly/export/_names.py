"""The names of variables and terms. Each is the arithmetic itself, so it needs no definition."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expression import (
    COMPARISONS,
    Expression,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    Score,
    as_factor,
    spell,
)
from ..formula import Formula
from ..variables import Power, Variable
from ._rule import Rule, exact

_HUGE = 1e200
_ROLES = {-1: "as a divisor", 1: "under a root"}

_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{}/{}",
    "sqrt": "sqrt({})",
    "ln": "ln({})",
    "max": "max({}, {})",
    "asinh": "asinh({})",
    "exp": "exp({})",
    **{relation: f"[{{}} {relation} {{}}]" for relation in ("=", *COMPARISONS)},
    "softmax": "exp({}) / (the sum of exp(z) over all classes)",
    "logistic": "1 / (1 + exp(-{}))",
    "clip": "clip({}, {}, {})",
    "is missing": "[{} is missing]",
    "or missing": "{} or missing",
    "power": "{}^{}",
    "quotient": "{}/{}",
    "long divisor": "({})",
}


@dataclass(frozen=True)
class Footnotes:
    """What holds for all factors of a column, and so is said once and left out of their names.

    Attributes
    ----------
    numbers
        A leaf for each column that is read as an amount. All of them fill it alike.
    bounds
        For each column whose bounds would suit all of its factors, its number with those bounds.
    floors
        The divisors and roots, less any whose column has another floor in the same role.
    filled_levels
        The indicators that are 1 in a missing cell. One that also occurs without that is not here.
    """

    numbers: Mapping[str, Number]
    bounds: Mapping[str, Number]
    floors: tuple[Power, ...]
    filled_levels: tuple[IsLevel, ...]

    @classmethod
    def of(cls, variables: Sequence[Variable]) -> "Footnotes":
        """Find what the variables of each column share."""
        nodes = [variable.leaf for variable in variables]
        numbers = {node.column: node for node in nodes if isinstance(node, Number)}
        shared = {c: _shared_bounds([v for v in variables if v.column == c]) for c in numbers}
        bounds = {column: number for column, number in shared.items() if number}
        levels = dict.fromkeys(node for node in nodes if isinstance(node, IsLevel))
        filled = [x for x in levels if x.if_missing and replace(x, if_missing=False) not in levels]
        roles = defaultdict(list)
        for power in (variable for variable in variables if isinstance(variable, Power)):
            roles[power.column, power.direction].append(power)
        agreed = [own for own in roles.values() if len({power.source for power in own}) == 1]
        return cls(numbers, bounds, tuple(power for own in agreed for power in own), tuple(filled))

    def floors_of(self, column: str) -> dict[str, float]:
        """Give the column's floor as a divisor and under a root, unless its bounds say it all."""
        own = [p for p in self.floors if p.column == column and column not in self.bounds]
        return {_ROLES[power.direction]: power.source.limits[0] for power in own}

    def shorten(self, node: Expression) -> Expression:
        """Take from a leaf what a footnote says about it."""
        if isinstance(node, Number) and node.column in self.bounds:
            return replace(node, low=-math.inf, high=math.inf)
        if isinstance(node, IsLevel) and node in self.filled_levels:
            return replace(node, if_missing=False)
        return node


def _shared_bounds(variables: Sequence[Variable]) -> Number | None:
    """Find the bounds that each factor of one column has, or that would not change it."""
    numbers = {v: v.leaf for v in variables if isinstance(v.leaf, Number)}
    bounded = {v: n for v, n in numbers.items() if (n.low, n.high) != (-math.inf, math.inf)}
    if len({(number.low, number.high) for number in bounded.values()}) != 1:
        return None
    number, extremes = next(iter(bounded.values())), np.array([-_HUGE, _HUGE])
    # Factors are monotone, so one that is the same at a bound and far beyond it is flat between.
    for variable in numbers.keys() - bounded.keys():
        at_bounds = variable.values(extremes.clip(number.low, number.high))
        if not np.array_equal(at_bounds, variable.values(extremes)):
            return None
    return number


@dataclass(frozen=True)
class Notation:
    """How one language for readers writes a formula.

    Attributes
    ----------
    forms
        A format for each operation, and for the parts of leaves and of products.
    column, label, number
        Write a column's name, any other text of the user's, and a constant.
    """

    forms: Mapping[str, str]
    times: str
    column: Callable[[str], str]
    label: Callable[[str], str]
    number: Callable[[float], str]

    def leaf(self, node: Expression) -> str:
        """Write a column with its bounds, an indicator or a constant."""
        forms, name, number = self.forms, self.column, self.number
        match node:
            case Number(column, _, low, high) if high < math.inf:
                return forms["clip"].format(name(column), number(low), number(high))
            case Number(column, _, low) if low > -math.inf:
                return forms["max"].format(name(column), number(low))
            case Number(column):
                return name(column)
            case IsLevel(column, level, _, if_missing, relation):
                form = forms["or missing"] if if_missing else "{}"
                return forms[relation].format(name(column), form.format(self.label(level)))
            case IsCode(column, code):
                return forms["="].format(name(column), number(code))
            case IsMissing(column):
                return forms["is missing"].format(name(column))
        assert isinstance(node, float | int)
        return number(node)

    def links(self, rule: Rule, scores: Sequence[str], equals: str) -> list[str]:
        """Write how each probability, or the mean, follows from the scores of these names."""

        def leaf(node: Expression) -> str:
            return scores[node.index] if isinstance(node, Score) else self.leaf(node)

        target = self.label(rule.target)
        sides = [(f"P({target} = {self.label(str(k))})", p) for k, p in rule.probabilities.items()]
        if rule.mean:
            sides.append((target, rule.mean))
        return [left + equals + spell(value, leaf, self.forms) for left, value in sides]

    def term(self, factors: Sequence[Variable], footnotes: Footnotes) -> str:
        """Write a product with its divisors last, and its square roots under one sign."""
        under_root, others = [], []
        for variable, count in Counter(factors).items():
            exponent = count * variable.exponent
            base = self._base(variable, exponent, footnotes)
            if abs(exponent) == 0.5:
                under_root.append((base, 2 * exponent))
            else:
                others.append((base, exponent))
        if under_root:
            sign = max(exponent for _, exponent in under_root)
            root = self.product([(base, sign * exponent) for base, exponent in under_root])
            others.append((self.forms["sqrt"].format(root), sign))
        return self.product(others)

    def _base(self, variable: Variable, exponent: float, footnotes: Footnotes) -> str:
        if isinstance(variable, Power):
            # A root that is squared shows no root, so that footnote would not seem to apply.
            is_noted = variable in footnotes.floors and (exponent < 0 or exponent % 1)
            variable = replace(variable.source, low=None) if is_noted else variable.source
        expression = variable.expression()
        name = spell(expression, lambda node: self.leaf(footnotes.shorten(node)), self.forms)
        return as_factor(expression, name)

    def product(self, factors: Sequence[tuple[str, float]]) -> str:
        """Multiply some written bases, each with its exponent."""
        above, below = list[str](), list[str]()
        for base, exponent in factors:
            power = self.forms["power"].format(base, exact(abs(exponent)))
            (below if exponent < 0 else above).append(base if abs(exponent) == 1 else power)
        dividend, divisor = self.times.join(above) or "1", self.times.join(below)
        if len(below) > 1:
            divisor = self.forms["long divisor"].format(divisor)
        return self.forms["quotient"].format(dividend, divisor) if below else dividend


def term_name(factors: Sequence[Variable]) -> str:
    """Name one term, or one variable, on its own. The name has the bounds of any clipping."""
    return TEXT.term(factors, replace(Footnotes.of(factors), bounds={}))


def variable_name(variable: Variable) -> str:
    """Name a variable on its own."""
    return term_name([variable])


def term_names(formula: Formula, notation: Notation | None = None) -> list[str]:
    """Name each term, by default in plain text."""
    footnotes = Footnotes.of(formula.variables)
    return [(notation or TEXT).term(factors, footnotes) for factors in formula.factors]


def event_text(target: str, label: Label) -> str:
    """State an event, such as ``Status = bad``."""
    return f"{quoted(target)} = {quoted(str(label))}"


def quoted(text: str) -> str:
    """Quote a name that could pass for part of the formula, and show its control characters."""
    if text and text.replace("_", "a").isalnum():
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def column_text(column: str) -> str:
    """Name a column. One that is called 2019 is quoted, as it would pass for a number."""
    return f'"{column}"' if column[:1].isdigit() and quoted(column) == column else quoted(column)


TEXT = Notation(_FORMS, "*", column_text, quoted, exact)
