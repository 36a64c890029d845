"""A rule's variables, scores and outputs, as SQL."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit
from sqlglot import exp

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
    interpret,
    leaves,
    minus,
)
from ...formula import Formula
from ...polynomial import powers
from ...tables import MISSING_MARKERS
from ...variables import Variable
from .._rule import signed_parts
from ._cells import Cell, TypedCell, first_of, indicator
from ._dialects import Dialect, Tree, constant

_LOGISTIC = "(1e0 / (1e0 + EXP(-x)))"
_FORMS = {
    "add": "x + y",
    "subtract": "x - y",
    "divide": "x / y",
    "max": "CASE WHEN x < y THEN y ELSE x END",
    **{relation: f"CASE WHEN x {relation} y THEN 1e0 ELSE 0e0 END" for relation in COMPARISONS},
    "sqrt": "SQRT(x)",
    "ln": "LN(x)",
    "exp": f"EXP(CASE WHEN x < -{EXP_LIMIT} THEN -{EXP_LIMIT}e0 WHEN x > {EXP_LIMIT} "
    f"THEN {EXP_LIMIT}e0 ELSE x END)",
    "logistic": f"CASE WHEN x < -{EXP_LIMIT} THEN 0e0 WHEN x > {EXP_LIMIT} THEN 1e0 "
    f"ELSE {_LOGISTIC} END",
}
_UNGUARDED = {"logistic": _LOGISTIC, "exp": "EXP(x)"}
_RELATIVE_ODDS = f"CASE WHEN x - y < -{EXP_LIMIT} THEN 0e0 ELSE EXP(x - y) END"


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
        self._stepwise = stepwise or len(formula.coefficients) > 1
        self._dialect, self._factor = dialect, "x" if typed else dialect.factor
        missing = (*MISSING_MARKERS, *formula.schema.missing_spellings)
        kind = TypedCell if typed else Cell
        self._cells = {name: kind(dialect, name, prefix, missing) for name in formula.columns}
        forms = _FORMS | {"asinh": dialect.asinh}
        if is_bounded := _largest_score(formula) < EXP_LIMIT:
            forms |= _UNGUARDED
        self._operations: dict[str, Callable[..., Tree]] = {
            name: partial(self._apply, form) for name, form in forms.items()
        }
        self._operations["softmax"] = self._softmax
        if typed and not (is_bounded or self._stepwise):
            self._operations |= {name: partial(self._guarded, name) for name in _UNGUARDED}

        self._variables = self._step("v", map(self._variable, formula.variables))
        terms = [self._term(term, self._variables) for term in formula.terms]
        self._scores = self._step("z", (self._sum(row, terms) for row in formula.coefficients))

    def write(self, expression: Expression) -> str:
        """Print an output."""
        return self._dialect.write(self._tree(expression))

    @property
    def variables(self) -> list[str]:
        """The formula's variables, printed."""
        return [self._dialect.write(variable) for variable in self._variables]

    def number(self, value: float) -> str:
        """Print a constant."""
        return self._dialect.write(constant(value))

    def highest_score(self) -> str:
        """Print the position of the highest score."""
        places = tuple(range(len(self._scores)))
        return self.write(Highest(places, tuple(map(Score, places))))

    def label_by(self, probability: str, decision: Highest) -> str:
        """Print the label of two classes, from the printed name of the event's probability."""
        _, cutoff = decision.values
        values = [exp.var(probability), constant(expit(cutoff))]
        return self._dialect.write(_at_highest(self._labels(decision), values))

    def share(self, step: str, values: Iterable[str]) -> list[str]:
        """Have some printed values worked out once, and print the names that stand for them."""
        return [self._dialect.write(name) for name in self._step(step, map(exp.var, values))]

    def _tree(self, expression: Expression) -> Tree:
        return interpret(expression, self._leaf, self._operations)

    def _leaf(self, node: Expression) -> Tree:
        match node:
            case Number(column):
                return self._cells[column].number(node)
            case IsCode(column):
                return self._cells[column].is_code(node)
            case IsLevel(column):
                return indicator(self._cells[column].is_level(node))
            case IsMissing(column):
                return indicator(self._cells[column].is_missing())
            case Score(index):
                return self._scores[index].copy()
            case Highest(_, values):
                return _at_highest(self._labels(node), [*map(self._tree, values)])
        assert isinstance(node, float)
        return constant(node)

    def _labels(self, decision: Highest) -> list[Tree]:
        is_mixed = len(set(map(type, decision.labels))) > 1  # A column has one type.
        return [self._label(str(label) if is_mixed else label) for label in decision.labels]

    def _label(self, label: Label) -> Tree:
        if isinstance(label, bool):
            return self._dialect.build(self._dialect.booleans[label])
        if isinstance(label, str):
            return self._dialect.string(label)
        return exp.Literal.number(label) if isinstance(label, int) else constant(label)

    def _apply(self, form: str, *operands: Tree) -> Tree:
        return self._dialect.build(form, **dict(zip("xy", operands, strict=False)))

    def _variable(self, variable: Variable) -> Tree:
        tree = self._tree(_without_maximum(variable.expression()))
        return self._apply(self._factor, tree) if _reads_number(variable) else tree

    def _guarded(self, link: str, score: Tree) -> Tree:
        """Apply a link to a score that may be too large for EXP, and write the score once."""
        if self._dialect.extremes:
            return self._apply(
                _UNGUARDED[link], self._dialect.clipped(score, -EXP_LIMIT, EXP_LIMIT)
            )
        write, value = self._dialect.write, self._apply(_FORMS[link], exp.column("logpoly_z"))
        return exp.var(f"(SELECT {write(value)} FROM (SELECT {write(score)} AS logpoly_z) AS z)")

    def _term(self, term: Sequence[int], variables: Sequence[Tree]) -> str:
        factors = [
            self._apply("x" if n == 1 else f"POWER(x, {n})", variables[i]) for i, n in powers(term)
        ]
        bracketed = (
            exp.paren(f) if isinstance(f, exp.Add | exp.Sub | exp.Div) else f for f in factors
        )
        return " * ".join(map(self._dialect.write, bracketed))

    def _sum(self, coefficients: Sequence[float], terms: Sequence[str]) -> Tree:
        """Lay a polynomial out with a term on each line, as SQLGlot would put them all on one."""
        write = self._dialect.write
        _, *parts = signed_parts(coefficients, terms, lambda c: write(constant(c)), " * ")
        # PostgreSQL's literals are decimals, and without a double their sum would be one too.
        intercept = write(exp.cast(constant(coefficients[0]), self._dialect.double))
        return exp.var("(\n    " + "\n    ".join([intercept, *parts]) + "\n  )")

    def _softmax(self, own: Tree, *scores: Tree) -> Tree:
        if "total" not in self.steps:
            (top,) = self._step("top", [_at_highest(scores, scores)])
            odds = partial(self._apply, _RELATIVE_ODDS)
            total = " + ".join(self._dialect.write(odds(score, top)) for score in scores)
            self._step("total", [exp.var(total)])
        share = self._apply(_RELATIVE_ODDS, own, self._named("top", 1))
        return self._apply("x / y", share, self._named("total", 1))

    def _step(self, step: str, values: Iterable[Tree]) -> list[Tree]:
        """Have values worked out once if the printer goes stepwise, and return their stand-ins."""
        trees = list(values)
        if not (self._stepwise and trees):
            return trees
        names = [self._named(step, place) for place in range(1, len(trees) + 1)]
        self.steps[step] = {
            n.name: self._dialect.write(t) for n, t in zip(names, trees, strict=True)
        }
        return names

    def _named(self, step: str, place: int) -> Tree:
        return exp.column(f"{step}{place}", f"{step}_" if self._dialect.lateral else "s")


def _at_highest(results: Sequence[Tree], values: Sequence[Tree]) -> Tree:
    """Choose the result that goes with the first of the highest values."""
    cases = [
        (exp.and_(*(value >= later for later in values[place + 1 :]), wrap=False), results[place])
        for place, value in enumerate(values[:-1])
    ]
    return first_of(cases, results[-1])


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


def _reads_number(variable: Variable) -> bool:
    return any(isinstance(leaf, Number) for leaf in leaves(variable.expression()))


def _largest_score(formula: Formula) -> float:
    """Bound the scores of all possible rows. Every operation is monotone, so the ends tell."""
    ends = np.array([-math.inf, math.inf])
    peaks = [float(abs(v.values(ends)).max()) if _reads_number(v) else 1 for v in formula.variables]
    terms = [1, *(math.prod(peaks[index] for index in term) for term in formula.terms)]
    return max(
        sum(abs(coefficient) * term for coefficient, term in zip(row, terms, strict=True))
        for row in formula.coefficients
    )
