"""A rule's variables, scores and outputs, as SQL."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...expression import (
    COMPARISONS,
    EXP_LIMIT,
    Expression,
    Highest,
    IsCode,
    IsLevel,
    IsMissing,
    Label,
    Number,
    Operation,
    Score,
    apply,
    as_factor,
    minus,
    spell,
)
from ...formula import Formula
from ...polynomial import powers
from ...tables import MISSING_MARKERS
from ...variables import Variable
from .._rule import signed_parts
from ._cells import Cell, TypedCell
from ._dialects import Dialect, constant, first_of

_INDICATOR = "CASE WHEN {} THEN 1e0 ELSE 0e0 END"
_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "divide": "{} / {}",
    "max": "CASE WHEN {0} < {1} THEN {1} ELSE {0} END",
    **{relation: _INDICATOR.format(f"{{}} {relation} {{}}") for relation in COMPARISONS},
    "sqrt": "SQRT({})",
}
_LINKS = {"logistic": "(1e0 / (1e0 + EXP(-{0})))", "exp": "EXP({0})"}
_GUARDED_LINKS = {
    "logistic": f"CASE WHEN {{0}} < -{EXP_LIMIT} THEN 0e0 WHEN {{0}} > {EXP_LIMIT} THEN 1e0 "
    f"ELSE {_LINKS['logistic']} END",
    "exp": f"EXP(CASE WHEN {{0}} < -{EXP_LIMIT} THEN -{EXP_LIMIT}e0 WHEN {{0}} > {EXP_LIMIT} "
    f"THEN {EXP_LIMIT}e0 ELSE {{0}} END)",
}
_RELATIVE_ODDS = f"CASE WHEN {{0}} - {{1}} < -{EXP_LIMIT} THEN 0e0 ELSE EXP({{0}} - {{1}}) END"


class Printer:
    """Prints expressions of a formula's scores. `prefix` goes before each column's name.

    One score is written out wherever it is used. Several would each be needed for every class, so
    they and what they share are worked out once, in `steps`, which the statement has to supply.
    A printer that is told to go `stepwise` does that for one score too. A `typed` one trusts the
    columns' types, and writes a score once in each output.
    """

    def __init__(
        self, formula: Formula, dialect: Dialect, prefix: str, typed: bool, stepwise: bool = False
    ) -> None:
        self.steps: dict[str, dict[str, str]] = {}
        self._dialect, self._stepwise = dialect, stepwise or len(formula.coefficients) > 1
        missing = (*MISSING_MARKERS, *formula.schema.missing_spellings)
        kind = TypedCell if typed else Cell
        self._cells = {name: kind(dialect, name, prefix, missing) for name in formula.columns}
        self._forms = _FORMS | {"ln": dialect.ln, "asinh": dialect.asinh}
        if _largest_score(formula) < EXP_LIMIT:
            self._forms |= _LINKS
        elif typed and not self._stepwise:
            self._forms |= {link: _guarded_once(link, dialect) for link in _LINKS}
        else:
            self._forms |= _GUARDED_LINKS

        underflow_fails = dialect.underflow_fails and not typed
        trees = [_tree(variable, underflow_fails) for variable in formula.variables]
        self.variables = self.share("v", map(self.write, trees))
        terms = self._terms(formula, trees)
        self.scores = self.share("z", (self._sum(row, terms) for row in formula.coefficients))
        if len(self.scores) > 1:
            (top,) = self.share("top", [at_highest(self.scores, self.scores)])
            odds = _RELATIVE_ODDS.format("{0}", top)
            (total,) = self.share("total", [" + ".join(map(odds.format, self.scores))])
            self._forms["softmax"] = f"{odds} / {total}"

    def write(self, expression: Expression) -> str:
        """Print a variable or an output."""
        return spell(expression, self._leaf, self._forms)

    def labels(self, labels: Sequence[Label]) -> list[str]:
        """Print the values of one column. It has one type, so mixed labels become text."""
        is_mixed = len(set(map(type, labels))) > 1
        return [self._label(str(label) if is_mixed else label) for label in labels]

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
            case Score(index):
                return self.scores[index]
            case Highest(labels, values):
                return at_highest(self.labels(labels), [*map(self.write, values)])
        assert isinstance(node, float)
        return constant(node)

    def _label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self._dialect.booleans[label]
        if isinstance(label, str):
            return self._dialect.string(label)
        return str(label) if isinstance(label, int) else constant(label)

    def _terms(self, formula: Formula, trees: Sequence[Expression]) -> list[str]:
        def power(index: int, exponent: int) -> str:
            variable = self.variables[index]
            if exponent > 1:
                return f"POWER({variable}, {exponent})"
            return variable if self._stepwise else as_factor(trees[index], variable)

        return [" * ".join(power(*pair) for pair in powers(term)) for term in formula.terms]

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


def _guarded_once(link: str, dialect: Dialect) -> str:
    """Give the format of a link that writes its score once, though it may be too large for EXP."""
    if dialect.extremes:
        return _LINKS[link].format(dialect.clipped("{0}", -EXP_LIMIT, EXP_LIMIT))
    value = _GUARDED_LINKS[link].format("logpoly_z")
    return f"(SELECT {value} FROM (SELECT {{0}} AS logpoly_z) AS z)"


def _tree(variable: Variable, underflow_fails: bool) -> Expression:
    tree = _without_maximum(variable.expression())
    if underflow_fails and isinstance(variable.leaf, Number):
        return minus(apply("add", tree, 1e-30), 1e-30)  # This rounds what is under 1e-46 to zero.
    return tree


def _without_maximum(value: Expression) -> Expression:
    """Write max(x - k, 0) as max(x, k) - k, which reads the cell half as often."""
    match value:
        case Operation("max", (Operation("subtract", (float(knot), Number() as x)), 0.0)):
            return apply("subtract", knot, replace(x, low=min(x.low, knot), high=min(x.high, knot)))
        case Operation(
            "max", (Operation("add" | "subtract" as sign, (Number() as x, float(shift))), 0.0)
        ):
            knot = shift if sign == "subtract" else -shift
            return minus(replace(x, low=max(x.low, knot), high=max(x.high, knot)), knot)
    return value


def _largest_score(formula: Formula) -> float:
    """Bound the scores of all possible rows. Every operation is monotone, so the ends tell."""
    ends = np.array([-math.inf, math.inf])
    peaks = [
        float(abs(variable.values(ends)).max()) if isinstance(variable.leaf, Number) else 1
        for variable in formula.variables
    ]
    terms = [1, *(math.prod(peaks[index] for index in term) for term in formula.terms)]
    return max(
        sum(abs(coefficient) * term for coefficient, term in zip(row, terms, strict=True))
        for row in formula.coefficients
    )
