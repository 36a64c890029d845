"""The names of factors and terms. Each is the arithmetic itself, so it needs no definition."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..expression import (
    OPERATORS,
    Call,
    Expression,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    bracketed,
    interpret,
    is_call,
    nodes_of,
    spell,
)
from ..factors import Factor, Term
from ..formula import Formula
from ._rule import Rule, exact

_HUGE = 1e200
DIVISOR, LOGARITHM = "as a divisor", "in a logarithm"

_FORMS = {
    "=": "[{} = {}]",
    ">=": "[{} >= {}]",
    "softmax": "exp({}) / (the sum of exp(z) over all classes)",
    "floor": "max({}, {})",
    "clip": "clip({}, {}, {})",
    "is missing": "[{} is missing]",
    "or missing": "{} or missing",
    "sqrt": "sqrt({})",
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
        By column and role, the floor of its divisors, of its roots and of its logarithms.
    filled_levels
        The indicators that are 1 in a missing cell. One that also occurs without that is not here.
    """

    numbers: Mapping[str, Number]
    bounds: Mapping[str, Number]
    floors: Mapping[tuple[str, str], float]
    filled_levels: tuple[IsLevel, ...]

    @classmethod
    def of(cls, formula: Formula | Term) -> "Footnotes":
        """Find what the factors of each column share."""
        factors = formula.factors if isinstance(formula, Formula) else formula
        cells = [factor.cell for factor in factors]
        numbers = {cell.column: cell for cell in cells if isinstance(cell, Number)}
        shared = {c: _shared_bounds([f for f in factors if f.column == c]) for c in numbers}
        bounds = {column: number for column, number in shared.items() if number}
        levels = dict.fromkeys(cell for cell in cells if isinstance(cell, IsLevel))
        filled = [x for x in levels if x.if_missing and replace(x, if_missing=False) not in levels]
        roles = defaultdict(list)
        for factor in factors:
            if isinstance(factor.cell, Number) and (role := _role(factor)):
                roles[factor.column, role].append(factor.cell)
        # The lowest floor of a role is true of all its factors. Any higher one stays in its name.
        lowest = {role: min(own, key=lambda number: number.low) for role, own in roles.items()}
        floors = {
            role: number.low
            for role, number in lowest.items()
            if number.low > -math.inf and number.high == math.inf
        }
        return cls(numbers, bounds, floors, tuple(filled))

    def floors_of(self, column: str) -> dict[str, float]:
        """Give the column's floor in each of its roles, unless its bounds say it all."""
        own = {role: low for (name, role), low in self.floors.items() if name == column}
        return {} if column in self.bounds else own

    def shorten(self, node: Expression, role: str = "") -> Expression:
        """Take from a leaf, in a factor of some `role`, what a footnote says about it."""
        if isinstance(node, Number):
            floor = self.floors.get((node.column, role))
            if node.column in self.bounds or (node.low, node.high) == (floor, math.inf):
                return replace(node, low=-math.inf, high=math.inf)
        if isinstance(node, IsLevel) and node in self.filled_levels:
            return replace(node, if_missing=False)
        return node


def has_logarithm(factor: Factor) -> bool:
    """Tell whether a factor has a function that is defined only above 0."""
    calls = (node for node in nodes_of(factor.expression) if isinstance(node, Call))
    return any(call.function.needs_positive for call in calls)


def _role(factor: Factor) -> str:
    """Say why a factor needs a floor, if it does."""
    if factor.is_divisor_or_root:
        return DIVISOR if factor.exponent < 0 else "under a root"
    return LOGARITHM if has_logarithm(factor) else ""


def _shared_bounds(factors: Sequence[Factor]) -> Number | None:
    """Find the bounds that each factor of one column has, or that would not change it."""
    numbers = {f: f.cell for f in factors if isinstance(f.cell, Number)}
    bounded = {f: n for f, n in numbers.items() if (n.low, n.high) != (-math.inf, math.inf)}
    if len({(number.low, number.high) for number in bounded.values()}) != 1:
        return None
    number, extremes = next(iter(bounded.values())), np.array([-_HUGE, _HUGE])
    # A monotone factor that is the same at a bound and far beyond it is flat in between.
    for factor in numbers.keys() - bounded.keys():
        base = Factor(factor.expression)
        at_bounds = base.values(extremes.clip(number.low, number.high))
        if not (base.interval.direction and np.array_equal(at_bounds, base.values(extremes))):
            return None
    return number


@dataclass(frozen=True)
class Notation:
    """How one language for readers writes a formula.

    Attributes
    ----------
    language, forms
        Which of a function's templates it takes, and its own for leaves and products.
    column, label, number
        Write a column's name, any other text of the user's, and a constant.
    """

    language: str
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
                return forms["floor"].format(name(column), number(low))
            case Number(column):
                return name(column)
            case IsLevel(column, level, _, if_missing):
                form = forms["or missing"] if if_missing else "{}"
                return forms[node.relation].format(name(column), form.format(self.label(level)))
            case IsCode(column, code):
                return forms["="].format(name(column), number(code))
            case IsMissing(column):
                return forms["is missing"].format(name(column))
        assert isinstance(node, float | int)
        return number(node)

    def links(self, rule: Rule, scores: Sequence[str], equals: str) -> list[str]:
        """Write how each probability, or the mean, follows from the scores of these names."""
        target = self.label(rule.target)
        left = [f"P({target} = {self.label(str(label))})" for label in rule.scored_labels]
        if rule.per_class:
            right = [self.forms["softmax"].format(score) for score in scores]
        else:
            right = [rule.linked(scores[0], self.language)] if rule.link else []
        return [equals.join(sides) for sides in zip(left or [target], right, strict=False)]

    def term(self, factors: Term, footnotes: Footnotes) -> str:
        """Write a product with its divisors last, and its square roots under one sign."""
        powers = [(self._base(factor, footnotes), factor.exponent) for factor in factors]
        others = [(base, exponent) for base, exponent in powers if abs(exponent) != 0.5]
        if under_root := [
            (base, 2 * exponent) for base, exponent in powers if abs(exponent) == 0.5
        ]:
            sign = max(exponent for _, exponent in under_root)
            root = self.product([(base, sign * exponent) for base, exponent in under_root])
            others.append((self.forms["sqrt"].format(root), sign))
        return self.product(others)

    def _base(self, factor: Factor, footnotes: Footnotes) -> str:
        def leaf(node: Expression) -> str:
            return self.leaf(footnotes.shorten(node, _role(factor)))

        return bracketed(factor.expression, spell(factor.expression, leaf, self.language))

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


def term_name(term: Term) -> str:
    """Name one term on its own. The name has the bounds of any clipping."""
    return TEXT.term(term, replace(Footnotes.of(term), bounds={}))


def term_names(formula: Formula, notation: Notation | None = None) -> list[str]:
    """Name each term, by default in plain text."""
    footnotes = Footnotes.of(formula)
    return [(notation or TEXT).term(term, footnotes) for term in formula.terms]


def symbol_count(formula: Formula) -> int:
    """Count the columns, numbers and functions of a formula. Signs and footnotes are free."""

    def of_call(node: Call, counts: list[int]) -> int:
        is_sign = node.function.is_comparison or is_call(node, *OPERATORS)
        is_hinge = node.function.name == "max" and node.arguments[-1] == 0
        return sum(counts) + (not is_sign) - is_hinge  # A reader takes in "max(..., 0)" as one.

    factors = [factor for term in formula.terms for factor in term]
    trees = [
        interpret(f.expression, lambda leaf: 1 + isinstance(leaf, IsCode), of_call) for f in factors
    ]
    exponents = sum(abs(factor.exponent) != 1 for factor in factors)
    return int(np.size(formula.coefficients)) + sum(trees) + exponents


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


TEXT = Notation("text", _FORMS, "*", column_text, quoted, exact)
