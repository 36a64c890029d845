"""What each column does: the mean change of a score, with its interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..expression import IsCode, IsLevel, IsMissing, Label
from ..factors import Factor, Term
from ..formula import Formula, saturated
from ..tables import Cells, read_text
from ..training import FEWEST_ROWS, Rows, check_weights, counts_or_sampling, in_order
from ._confidence import ends, with_linear_terms
from ._layout import column_order
from ._profile import NO_TERM, counted_cells, level_weights
from ._record import Change, Record, Value
from ._task import Task

_AVERAGED_ROWS = 20_000
_Range = tuple[float, float]
_SHARES = np.array([0.01, 0.05, 0.25, 0.75, 0.95, 0.99])


def effects(
    record: Record, X: Any, label: Label | None, confidence: float, sample_weight: Any = None
) -> pd.DataFrame:
    """Tabulate the effects over the rows of `X` or, without any, over the training rows."""
    formula, score = record.formula, record.task.score_index(label)
    if X is None:
        if sample_weight is not None:
            raise ValueError("sample_weight weighs the rows of X, so pass X too.")
        record.require("effects in the training rows")
        return _table(record, record.changes, score, confidence)
    if not (count := len(formula.inputs(X))):
        raise ValueError("X has no rows to average the effects over.")
    rows = Rows(record.task, np.zeros(count), check_weights(sample_weight, count), X=X)
    rows = replace(rows, weights_are=counts_or_sampling(rows))
    cells, weights = counted_cells(formula, rows), rows.used().weights
    with np.errstate(over="ignore", invalid="ignore"):
        changes = (finder := Changes(cells, weights)).of(formula)
        if record.task.link and not record.task.labels:
            wider = with_linear_terms(formula, record.statistics)
            changes = tuple(finder.with_mean(record.task, wider, one) for one in changes)
        return _table(record, changes, score, confidence)


def _table(
    record: Record,
    changes: Sequence[Change],
    score: int,
    confidence: float,
) -> pd.DataFrame:
    task, order = record.task, column_order(record)
    changes = sorted(changes, key=lambda change: order.index(change.column))
    formula = with_linear_terms(record.formula, record.statistics)
    shape, own = (len(changes), 1 + len(formula.terms)), len(record.formula.terms)
    gradients = np.zeros(shape)
    for gradient, change in zip(gradients, changes, strict=True):
        gradient[1 : 1 + own] = change.terms
        for place, (factor,) in enumerate(formula.terms[own:], start=1 + own):
            if factor.column == change.column:
                (gradient[place],) = np.diff(_values_at(factor, [change.start, change.end]))

    def intervals(effects: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        around = ends(record, score, slopes, confidence, effects, moved=gradients != 0)
        return np.transpose([effects, *around])

    def of_prediction() -> np.ndarray:
        if not (changes and changes[0].of_mean):
            return np.full((len(changes), 3), np.nan)
        found = np.array([change.of_mean for change in changes])
        return intervals(found[:, 0], found[:, 1:])

    of_score = intervals(gradients @ formula.coefficients[score], gradients)
    moves = [(change.column, change.start, change.end) for change in changes]
    table = pd.DataFrame(moves, columns=["column", "start", "end"], dtype=object)
    table = table.where(table.notna(), math.nan).infer_objects()
    table[["effect", "lower", "upper"]] = task.effects(of_score, of_prediction)
    if task.ratio:
        with np.errstate(over="ignore"):
            table[task.effect_names] = np.exp(of_score)
    return table


class Changes:
    """Finds the changes in one set of rows for any number of formulas, sharing the work.

    Changes that are `stored` for some rows name no rare level, as it could be one person's.
    """

    def __init__(
        self, cells: Mapping[str, Cells], weights: np.ndarray, stored: Rows | None = None
    ) -> None:
        self._cells, self._weights = cells, weights
        self._fewest_rows, self._sampled = (FEWEST_ROWS, stored.sampled) if stored else (0, None)
        self._means: dict[Term, float] = {(): 1.0}
        self._differences: dict[tuple[Term, Value, Value], float] = {}
        self._ranges: dict[tuple[str, tuple[float, ...]], list[float]] = {}
        self._levels: dict[str, pd.Series] = {}

    def of(self, formula: Formula) -> tuple[Change, ...]:
        """List the changes of each numeric column, and one for each level that a formula uses."""
        changes = []
        for column in formula.columns:
            own = formula.factors_of(column)
            pairs = self._level_pairs(own) if own[0].is_text else self._number_pairs(formula, own)
            changes += [self._change(formula, column, start, end) for start, end in pairs]
        return tuple(changes)

    def with_mean(self, task: Task, formula: Formula, change: Change) -> Change:
        """Add the mean change of the prediction, and its gradient in the coefficients."""
        some = slice(None, None, math.ceil(len(self._weights) / _AVERAGED_ROWS))
        shares, ends = self._weights[some] / self._weights[some].sum(), []
        for cell in (change.start, change.end):
            values = [
                _values_at(v, [cell])
                if v.column == change.column
                else v.values(self._cells[v.column][some])
                for v in formula.factors
            ]
            terms = formula.term_values(values, len(shares))
            scores = np.maximum(np.array(formula.coefficients) @ terms, formula.floor)
            (means,), (slopes,) = task.expected(scores), task.slopes(scores)
            ends.append(np.append(means @ shares, terms @ (slopes * shares)))
        return replace(change, of_mean=tuple(saturated(ends[1] - ends[0]).tolist()))

    def _change(self, formula: Formula, column: str, start: Value, end: Value) -> Change:
        """Multiply the change of the column's own factors by the mean product of the others."""
        changes = np.zeros(len(formula.terms))
        for place, factors in enumerate(formula.terms):
            if own := tuple(factor for factor in factors if factor.column == column):
                others = tuple(factor for factor in factors if factor.column != column)
                changes[place] = self._difference(own, start, end) * self._mean_product(others)
        return Change(column, start, end, tuple(saturated(changes).tolist()))

    def _difference(self, factors: Term, start: Value, end: Value) -> float:
        if (factors, start, end) not in self._differences:
            before, after = np.prod([_values_at(one, [start, end]) for one in factors], axis=0)
            self._differences[factors, start, end] = after - before
        return self._differences[factors, start, end]

    def _mean_product(self, factors: Term) -> float:
        if factors not in self._means:
            product = math.prod(factor.values(self._cells[factor.column]) for factor in factors)
            self._means[factors] = float(np.average(product, weights=self._weights))
        return self._means[factors]

    def _number_pairs(
        self, formula: Formula, factors: Sequence[Factor]
    ) -> Sequence[tuple[Value, Value]]:
        """Go between the quartiles of any amounts, and from an amount to each indicator."""
        column = factors[0].column
        nodes = [factor.cell for factor in factors]
        codes = tuple(dict.fromkeys(node.code for node in nodes if isinstance(node, IsCode)))
        missing = [None] if IsMissing(column, False) in nodes else []
        if number := formula.number_of(column):
            first, start, end, last = self._range(column, number.codes) or [number.fill] * 4
            tails = self._acting(formula, column, (start, end), [(first, start), (end, last)])
            # From the fill, only the indicator moves, so its effect is its own coefficient.
            filled = [*(code for code in codes if code in number.codes), *missing]
            return [(start, end), *tails, *((number.fill, cell) for cell in filled)]
        # Any other amount scores alike, so one that the rows lack will do if they have none.
        start = (self._range(column, codes) or [max(codes, default=0.0) + 1] * 4)[1]
        return [(start, cell) for cell in (*codes, *missing)]

    def _acting(
        self, formula: Formula, column: str, middle: _Range, tails: list[_Range]
    ) -> list[_Range]:
        """Keep the tails in which the score moves twice as far, and as fast, as in the middle."""
        slopes, (low, high) = np.array(formula.coefficients)[:, 1:], middle

        def move(start: float, end: float) -> float:
            return abs(slopes @ self._change(formula, column, start, end).terms).max()

        usual = move(low, (low + high) / 2) + move((low + high) / 2, high)
        return [
            (start, end)
            for start, end in tails
            if start < end and move(start, end) > 2 * usual * max(1, (end - start) / (high - low))
        ]

    def _range(self, column: str, codes: tuple[float, ...]) -> list[float]:
        if (column, codes) not in self._ranges:
            cells = self._cells[column]
            amounts = ~np.isnan(cells) & ~np.isin(cells, codes)
            found = _quartiles(cells[amounts], self._weights[amounts]) if amounts.any() else []
            self._ranges[column, codes] = found
        return self._ranges[column, codes]

    def _level_pairs(self, factors: Sequence[Factor]) -> list[tuple[Value, Value]]:
        """Set each level with a term against the commonest without one, as a coefficient does."""
        column = factors[0].column
        nodes = [factor.cell for factor in factors]
        indicators = [node for node in nodes if isinstance(node, IsLevel)]
        if column not in self._levels:
            self._levels[column] = level_weights(self._cells[column], self._weights, self._sampled)
        is_ordered = any(node.is_ordered for node in indicators)
        levels = self._levels[column].items()
        present = [
            name if is_ordered or rows >= self._fewest_rows else NO_TERM for name, rows in levels
        ]
        has_term = np.zeros(len(present), dtype=bool)
        for node in indicators:
            has_term |= _values_at(Factor(node), present) != 0
        reference = [present[has_term.argmin()]] if present else []
        candidates: list[Value] = [*reference, *(node.level for node in indicators), *present]
        if IsMissing(column, True) in nodes:
            candidates.append(None)
        # Levels that switch on the same indicators score alike, so the first stands for them all.
        distinct: dict[tuple[float, ...], Value] = {}
        patterns = np.transpose([_values_at(factor, candidates) for factor in factors])
        for level, pattern in zip(candidates, patterns.tolist(), strict=True):
            distinct.setdefault(tuple(pattern), level)
        (_, start), *others = distinct.items()
        if is_ordered:
            # The higher a level of an order is, the more steps it switches on.
            others.sort(key=lambda other: (other[1] is None, sum(other[0])))
        return [(start, end) for _, end in others]


def _values_at(factor: Factor, cells: Sequence[Value]) -> np.ndarray:
    """Compute a factor for a few values of its column."""
    if factor.is_text:
        return factor.values(read_text(pd.Series(cells, dtype=object)))
    return factor.values(np.array(cells, dtype=float))


def _quartiles(amounts: np.ndarray, weights: np.ndarray) -> list[float]:
    """Give the quartiles between the 1st and 99th percentiles. A weight is that many copies.

    They are interpolated as in NumPy. Equal quartiles give way to the 5th and 95th percentiles,
    and those to the least and greatest amount, which a column of two values always gets.
    """
    ascending, sorted_weights = in_order(amounts, weights)
    cumulative = sorted_weights.cumsum()
    places = max(cumulative[-1] - 1, 0) * _SHARES
    below, above = (
        ascending[cumulative.searchsorted(whole, "right").clip(max=len(ascending) - 1)]
        for whole in (np.floor(places), np.ceil(places))
    )
    first, *inner, last = (below + (above - below) * (places % 1)).tolist()
    least, greatest = float(ascending[0]), float(ascending[-1])
    if not ((ascending == least) | (ascending == greatest)).all():
        for low, high in (inner[1:3], inner[::3]):
            if low < high:
                return [first, low, high, last]
    return [least, least, greatest, greatest]
