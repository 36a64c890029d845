"""A rule as SQL: its factors, scores, outputs and reasons, in one expression or a SELECT."""

import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from scipy.special import expit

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
from ...functions import EXP, EXP_LIMIT, LOGISTIC
from ...tables import MISSING_MARKERS, argument
from .._names import event_text, quoted
from .._rule import Reasons, Rule, signed_parts
from ._cells import GuardedCell, TypedCell
from ._dialects import Dialect, constant, find_dialect, first_of

_INDICATOR = "CASE WHEN {} THEN 1e0 ELSE 0e0 END"
_RELATIVE_ODDS = f"CASE WHEN {{0}} - {{1}} < -{EXP_LIMIT} THEN 0e0 ELSE EXP({{0}} - {{1}}) END"
Steps = Mapping[str, Mapping[str, str]]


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
        kind = TypedCell if typed else GuardedCell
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
        """Apply the link to a score that is written once, over any floor and in EXP's range."""
        rule, low, high = self._rule, self._rule.formula.floor, math.inf
        if rule.link in (EXP, LOGISTIC) and _largest_score(rule.formula) >= EXP_LIMIT:
            low, high = -EXP_LIMIT, EXP_LIMIT
        if low == -math.inf:
            return rule.linked(score, "sql")
        if self._dialect.extremes:
            return rule.linked(self._dialect.clipped(score, low, high), "sql")
        z = "logpoly_z" if self._typed and not self._stepwise else score
        ends = {"<": low, ">": high}.items()
        bounds = [
            (f"{z} {sign} {constant(end)}", constant(end)) for sign, end in ends if end < math.inf
        ]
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


def write_reasons(
    reasons: Reasons, formula: Formula, printer: Printer, dialect: Dialect
) -> dict[str, str]:
    """Add the steps that rank the columns to a stepwise printer, and give the output columns."""
    ranks: list[str] = []
    if formula.terms:
        (unit,) = printer.share("unit", [_unit(reasons, formula, printer)])
        parts = _contributions(reasons, formula, printer)
        sign = "-" if reasons.direction < 0 else ""
        rounded = printer.share(
            "part", [f"FLOOR({sign}({part}) / {unit} + 5e-1)" for part in parts]
        )
        ranks = printer.share("rank", [_rank(place, rounded) for place in range(len(rounded))])
    outputs = {}
    for place, heading in enumerate(reasons.names, start=1):
        pairs = zip(ranks, formula.columns, strict=True) if place <= len(ranks) else ()
        cases = [(f"{rank} = {place}", dialect.string(column)) for rank, column in pairs]
        outputs[heading] = first_of(cases, dialect.string(""))
    return outputs


def _unit(reasons: Reasons, formula: Formula, printer: Printer) -> str:
    """Write the unit to which a row's contributions are rounded."""
    sizes = [
        f"(ABS({factor}) + {constant(abs(reference))})"
        for factor, reference in zip(printer.factors, reasons.reference, strict=True)
    ]
    terms = [
        " * ".join([constant(coefficient), *(sizes[index] for index in term)])
        for coefficient, term in zip(
            reasons.unit_coefficients(formula), formula.positions, strict=True
        )
    ]
    return "\n    + ".join([constant(reasons.smallest_unit), *terms])


def _contributions(reasons: Reasons, formula: Formula, printer: Printer) -> list[str]:
    """Write each column's Shapley value: its change, times the mean product of the others."""
    parts: list[list[str]] = [[] for _ in formula.columns]
    factors, terms = printer.factors, reasons.factors(formula)
    for coefficient, term in zip(_coefficients(formula, printer), terms, strict=True):
        starts, changes = {}, {}
        for column, indices in term.items():
            starts[column] = constant(math.prod(reasons.reference[i] for i in indices))
            changes[column] = f"({' * '.join(factors[i] for i in indices)} - {starts[column]})"
        for column, change in changes.items():
            products = []
            for step, weight in reasons.quadrature(len(changes)):
                others = [
                    f"({starts[other]} + {constant(step)} * {changes[other]})"
                    for other in changes
                    if other != column
                ]
                products.append(" * ".join([constant(weight), *others]))
            parts[column].append(f"{coefficient} * ({' + '.join(products)}) * {change}")
    return ["\n    + ".join(summands) for summands in parts]


def _coefficients(formula: Formula, printer: Printer) -> list[str]:
    """Write each term's coefficient. With several scores it is that of the row's highest."""
    _, *by_term = zip(*formula.coefficients, strict=True)
    if len(formula.coefficients) == 1:
        return [constant(coefficient) for (coefficient,) in by_term]
    places = [str(place) for place in range(len(printer.scores))]
    (highest,) = printer.share("class", [at_highest(places, printer.scores)])
    choices = [
        " ".join(f"WHEN {score} THEN {constant(value)}" for score, value in enumerate(values))
        for values in by_term
    ]
    return printer.share("slope", [f"CASE {highest} {cases} END" for cases in choices])


def _rank(place: int, parts: Sequence[str]) -> str:
    """Count the columns that come before one, and add 1. One that raises nothing has rank 0."""
    own = parts[place]
    before = [f"{other} >= {own}" for other in parts[:place]]
    before += [f"{other} > {own}" for other in parts[place + 1 :]]
    count = " + ".join(["1", *(f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in before)])
    return f"CASE WHEN {own} > 0 THEN {count} ELSE 0 END"


def write_sql(
    rule: Rule, dialect_name: str | None, table: str | None, reasons: Reasons | None, typed: bool
) -> str:
    """Write a SELECT of a table's columns and a rule's outputs or, without a table, the first."""
    dialect = find_dialect(dialect_name)
    if table is None:
        if reasons or len(rule.scores) > 1:
            raise ValueError(
                f"{'Reasons' if reasons else 'Three or more classes'} do not fit in one SQL "
                "expression. For a SELECT, name the table to score with "
                f"{argument('table', 'NAME')}."
            )
        return f"{_comment(rule)}\n{Printer(rule, dialect, '', typed).outputs[0]}"

    if not all(parts := table.split(".")):
        raise ValueError(f"The table must be given as name or schema.name, not as {table!r}.")
    source = ".".join(map(dialect.quoted, parts)) + " AS t"
    printer = Printer(rule, dialect, "t.", typed, stepwise=reasons is not None)
    values = dict(zip(rule.outputs, printer.outputs, strict=True))
    if typed and len(rule.labels) == 2 and not reasons:
        # The label follows from the probability, so that the sum is written once.
        probability, label = dialect.output_names(values)
        choice = printer.label([f"p.{probability}", constant(expit(rule.cutoff))])
        inner = f"SELECT t.*,{_listed({probability: values['probability']})}\nFROM {source}"
        return f"SELECT {_comment(rule)}\n  p.*,{_listed({label: choice})}\nFROM ({inner}) AS p"
    if reasons:
        values |= write_reasons(reasons, rule.formula, printer, dialect)
    outputs = dict(zip(dialect.output_names(values), values.values(), strict=True))
    lines = [f"SELECT {_comment(rule)}", f"  t.*,{_listed(outputs)}", f"FROM {source}"]
    return "\n".join(lines + _joins(printer.steps, dialect, source))


def _joins(steps: Steps, dialect: Dialect, source: str) -> list[str]:
    """Make the steps' values known in each row, without adding them to the table's columns."""
    if not steps:
        return []
    if form := dialect.lateral:
        return [form.format(_listed(values), f"{step}_") for step, values in steps.items()]
    # Without LATERAL, each distinct outcome of the first step is scored, and its rows look it up.
    (last, first), *others = steps.items()
    tables = [f"logpoly_{last} AS MATERIALIZED (SELECT DISTINCT{_listed(first)}\nFROM {source})"]
    for step, values in others:
        select = f"SELECT s.*,{_listed(values)}\nFROM logpoly_{last} AS s"
        tables.append(f"logpoly_{step} AS MATERIALIZED ({select})")
        last = step
    return [
        "LEFT JOIN (WITH " + ",\n".join(tables) + f"\nSELECT * FROM logpoly_{last}) AS s",
        "  ON " + "\n  AND ".join(f"s.{name} = {value}" for name, value in first.items()),
    ]


def _listed(values: Mapping[str, str]) -> str:
    return ",".join(f"\n  {value} AS {name}" for name, value in values.items())


def _comment(rule: Rule) -> str:
    """Say what is scored. Spaces keep users' text from ending the comment or naming a variable."""
    match rule.scored_labels:
        case []:
            text = f"The prediction of {quoted(rule.target)}"
        case [event]:
            text = f"The probability that {event_text(rule.target, event)}"
        case _:
            text = f"The probability of each class of {quoted(rule.target)}"
    return f"/* {re.sub(r'(?<=[*/$])(?=[*/{(])', ' ', text)} */"
