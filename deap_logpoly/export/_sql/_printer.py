"""A rule's factors, scores and outputs, as SQL."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...expression import (
    ADD,
    SUBTRACT,
    Call,
    Expression,
    Function,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    bracketed,
    minus,
    spell,
    without_centre,
)
from ...factors import Factor
from ...formula import Formula
from ...functions import EXP_LIMIT
from ...tables import MISSING_MARKERS
from .._rule import Rule, signed_parts
from ._cells import Cell, TypedCell
from ._dialects import Dialect, constant, first_of

_INDICATOR = "CASE WHEN {} THEN 1e0 ELSE 0e0 END"
_RELATIVE_ODDS = f"CASE WHEN {{0}} - {{1}} < -{EXP_LIMIT} THEN 0e0 ELSE EXP({{0}} - {{1}}) END"


class Printer:
    """Prints the `factors`, `scores` and `outputs` of a rule. `prefix` qualifies each column.

    One score is written out wherever it is used. Several would each be needed for every class, so
    they and what they share are worked out once, in `steps`, which the statement has to supply.
    A printer that is told to go `stepwise` does that for one score too. A `typed` one trusts the
    columns' types, and writes a score once in each output.
    """

    def __init__(
        self, rule: Rule, dialect: Dialect, prefix: str, typed: bool, stepwise: bool = False
    ) -> None:
        self.steps: dict[str, dict[str, str]] = {}
        self._rule, self._dialect, self._stepwise = rule, dialect, stepwise or rule.per_class
        self._typed, formula = typed, rule.formula
        missing = (*MISSING_MARKERS, *formula.schema.missing_spellings)
        kind = TypedCell if typed else Cell
        self._cells = {name: kind(dialect, name, prefix, missing) for name in formula.columns}
        self.factors = self.share("v", map(self._factor, formula.factors))
        terms = [" * ".join(self.factors[place] for place in term) for term in formula.positions]
        self.scores = self.share("z", (self._sum(row, terms) for row in formula.coefficients))
        self.outputs = self._softmax() if rule.per_class else [self._linked(self.scores[0])]
        if rule.labels:
            cutoff = [] if rule.per_class else [constant(rule.cutoff)]
            self.outputs.append(self.label([*self.scores, *cutoff]))

    def label(self, values: Sequence[str]) -> str:
        """Choose the class with the highest value. Of two classes, the event's comes first."""
        labels = self._rule.labels if self._rule.per_class else self._rule.labels[::-1]
        is_mixed = len(set(map(type, labels))) > 1  # A column has one type.
        return at_highest([self._literal(str(x) if is_mixed else x) for x in labels], values)

    def share(self, step: str, values: Iterable[str]) -> list[str]:
        """Have values worked out once if the printer goes stepwise, and return their stand-ins."""
        named = {f"{step}{place}": value for place, value in enumerate(values, start=1)}
        if not (self._stepwise and named):
            return list(named.values())
        self.steps[step] = named
        return [f"{step}_.{name}" if self._dialect.lateral else f"s.{name}" for name in named]

    def _leaf(self, node: Expression) -> str:
        match node:
            case Number(column):
                return self._cells[column].number(node)
            case IsCode(column, code):
                return self._cells[column].is_code(code)
            case IsLevel(column):
                return _INDICATOR.format(self._cells[column].is_level(node))
            case IsMissing(column):
                return _INDICATOR.format(self._cells[column].is_missing())
        assert isinstance(node, float)
        return constant(node)

    def _literal(self, label: Label) -> str:
        if isinstance(label, bool):
            return self._dialect.booleans[label]
        if isinstance(label, str):
            return self._dialect.string(label)
        return str(label) if isinstance(label, int) else constant(label)

    def _factor(self, factor: Factor) -> str:
        tree, size = _without_maximum(factor.expression), abs(factor.exponent)
        if self._dialect.underflow_fails and not self._typed and isinstance(factor.cell, Number):
            tree = minus(ADD(tree, 1e-30), 1e-30) if factor.exponent > 0 else tree  # 1e-46 gives 0.
        value = bracketed(tree, spell(tree, self._leaf, "sql", self._dialect.name))
        if factor.exponent < 0:
            value = f"(1e0 / {value})"
        return value if size == 1 else f"POWER({value}, {constant(size)})"

    def _softmax(self) -> list[str]:
        (top,) = self.share("top", [at_highest(self.scores, self.scores)])
        odds = [_RELATIVE_ODDS.format(score, top) for score in self.scores]
        (total,) = self.share("total", [" + ".join(odds)])
        return [f"{own} / {total}" for own in odds]

    def _linked(self, score: str) -> str:
        """Apply the link, to a score that is kept small enough for EXP and is written once."""
        rule, limit = self._rule, constant(EXP_LIMIT)
        if rule.link is None or _largest_score(rule.formula) < EXP_LIMIT:
            return rule.linked(score, "sql")
        if self._dialect.extremes:
            return rule.linked(self._dialect.clipped(score, -EXP_LIMIT, EXP_LIMIT), "sql")
        z = "logpoly_z" if self._typed and not self._stepwise else score
        bounds = [(f"{z} < -{limit}", f"-{limit}"), (f"{z} > {limit}", limit)]
        value = rule.linked(first_of(bounds, z), "sql")
        return value if z == score else f"(SELECT {value} FROM (SELECT {score} AS {z}) AS z)"

    def _sum(self, coefficients: Sequence[float], terms: Sequence[str]) -> str:
        first, *parts = signed_parts(coefficients, terms, constant, " * ")
        # PostgreSQL's literals are decimals, and without a double their sum would be one too.
        return "(\n    " + "\n    ".join([self._dialect.as_double(first), *parts]) + "\n  )"


def at_highest(results: Sequence[str], values: Sequence[str]) -> str:
    """Choose the result that goes with the first of the highest values."""
    cases = [
        (" AND ".join(f"{value} >= {later}" for later in values[place + 1 :]), results[place])
        for place, value in enumerate(values[:-1])
    ]
    return first_of(cases, results[-1])


def _without_maximum(value: Expression) -> Expression:
    """Write max(x - k, 0) as max(x, k) - k, which reads the cell half as often."""
    match value:
        case Call(Function("max"), (Call(Function("subtract"), (float(k), Number() as x)), 0.0)):
            return SUBTRACT(k, replace(x, low=min(x.low, k), high=min(x.high, k)))
        case Call(Function("max"), (shifted, 0.0)):
            number, k = without_centre(shifted)
            if isinstance(number, Number):
                return minus(replace(number, low=max(number.low, k), high=max(number.high, k)), k)
    return value


def _largest_score(formula: Formula) -> float:
    """Bound the scores of all possible rows."""
    sizes = [1.0, *(math.prod(factor.largest for factor in term) for term in formula.terms)]
    return max(sum(map(operator.mul, map(abs, row), sizes)) for row in formula.coefficients)
