"""Plots of how a model's output depends on one column, or on two."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..expression import IsCode, IsLevel, IsMissing, Label, Number
from ..factors import Factor
from ..formula import Formula
from ..model import Model, Record, ends, level_weights, record_of, with_linear_terms
from ..tables import read_numbers, read_text
from ._axes import axes, literal, shorten_numbers

_ROWS = 300
_LONGEST_LABEL = 24
_GRID = np.linspace(0.01, 0.99, 30)
_LOW_TO_HIGH = np.array([0.1, 0.5, 0.9])


class _Values(NamedTuple):
    """What a column is set to: numbers in order, and by name its levels, codes and gaps."""

    numbers: list[float]
    cases: dict[str, Any]

    def named(self) -> dict[str, Any]:
        return {f"{number:.6g}": number for number in self.numbers} | self.cases


def plot_effect(model: Model, X: Any, column: str, *, ax: Axes | None = None) -> Axes:
    """Plot the mean probability, or prediction, when all rows are given one value of `column`.

    This is the partial dependence, on at most 300 evenly spaced rows of `X`. Each of three or
    more classes has its own line. The band is a 95% interval at each value.
    """
    formula, task = record_of(model).formula, record_of(model).task
    frame = formula.inputs(X)
    values = _values(formula, frame, column, _GRID)
    scores, lower, upper = _scores_with_ends(record_of(model), frame, column, values)
    means = []
    for place, is_own in enumerate(np.eye(len(scores), dtype=bool)[:, :, None, None]):
        # A class is least likely where its own score is lowest, and the others' are highest.
        cases = np.array([scores, np.where(is_own, lower, upper), np.where(is_own, upper, lower)])
        means.append(np.array([task.expected(case)[place].mean(axis=1) for case in cases]))
    names = ["" if label is None else str(label) for label in task.scored_labels]
    lines, quantity = dict(zip(names, means, strict=True)), f"Mean {task.output_title}"
    return _draw(axes(ax, title=literal(column)), values, lines, quantity)


def plot_interaction(
    model: Model,
    X: Any,
    first: str,
    second: str,
    *,
    label: Label | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean score against one column, for a few values of another.

    The score is the formula's own value, such as the log-odds. So the lines are parallel unless
    a term joins the two columns. The bands are 95% intervals at each value.

    Parameters
    ----------
    model, X
        A model, and the rows to average over. At most 300 evenly spaced ones are used.
    first
        The column along the axis.
    second
        Each of its levels has a line, or else its 10th, 50th and 90th percentiles have.
    label
        With three or more classes, the class whose score is drawn.
    """
    if first == second:
        raise ValueError(f"An interaction needs two columns, but both are {first!r}.")
    formula, task = record_of(model).formula, record_of(model).task
    frame, index = formula.inputs(X), task.score_index(label)
    quantity = task.score_title(index)
    values = _values(formula, frame, first, _GRID)
    values = _Values(values.numbers, {}) if values.numbers else values
    lines = {}
    for name, value in _values(formula, frame, second, _LOW_TO_HIGH).named().items():
        scores = _scores_with_ends(record_of(model), frame, first, values, [(second, value)])
        lines[name] = scores[:, index].mean(axis=2)
    return _draw(axes(ax, title=literal(first)), values, lines, quantity, legend=second)


def _values(formula: Formula, frame: pd.DataFrame, column: str, shares: np.ndarray) -> _Values:
    factors = formula.factors_of(column)
    if not factors:
        raise ValueError(f"The model does not use the column {column!r}.")
    nodes = [factor.cell for factor in factors]
    gap = {"(missing)": None} if any(isinstance(node, IsMissing) for node in nodes) else {}
    if factors[0].is_text:
        named = [node.level for node in nodes if isinstance(node, IsLevel)]
        return _Values([], _levels(factors, named, frame[column]) | gap)
    codes = {f"code {node.code:g}": node.code for node in nodes if isinstance(node, IsCode)}
    special = [*codes.values(), *(c for n in nodes if isinstance(n, Number) for c in n.codes)]
    x = read_numbers(frame[column], special)
    x = x[~np.isnan(x) & ~np.isin(x, special)]
    if len(x) and not any(isinstance(node, Number) for node in nodes):
        # The column enters by its indicators alone, so all amounts score alike.
        return _Values([], {"(any amount)": x[0]} | codes | gap)
    few = np.unique(x)
    numbers = (
        few if len(few) <= len(shares) else np.unique(np.quantile(x, shares, method="nearest"))
    )
    return _Values(numbers.tolist(), codes | gap)


def _levels(factors: list[Factor], named: list[str], column: pd.Series) -> dict[str, str]:
    """Give one level for each set of levels that score alike, under a label that names the set."""
    cells = read_text(pd.concat([column.astype(object), pd.Series(named, dtype=object)]))
    levels = list(level_weights(cells, np.ones(len(cells))).index)
    values = np.array([factor.values(pd.Categorical(levels)) for factor in factors]).T
    alike: dict[tuple[float, ...], list[str]] = {}
    for level, pattern in zip(levels, values.tolist(), strict=True):
        alike.setdefault(tuple(pattern), []).append(level)
    is_ordered = any(
        isinstance(factor.cell, IsLevel) and factor.cell.is_ordered for factor in factors
    )
    sets = [alike[pattern] for pattern in (sorted(alike, key=sum) if is_ordered else alike)]
    found = {_label(members): members[0] for members in sets}
    return found if len(found) > 1 or not named else found | {"(any other)": "\0"}


def _label(levels: list[str]) -> str:
    joined = ", ".join(levels)
    if len(levels) == 1 or len(joined) <= _LONGEST_LABEL:
        return joined
    return f"{levels[0][:12]} and {len(levels) - 1} more"


def _scores_with_ends(
    record: Record,
    frame: pd.DataFrame,
    column: str,
    values: _Values,
    fixed: Sequence[tuple[str, Any]] = (),
) -> np.ndarray:
    """Score the rows at each value, and move them to both ends of the interval of their mean.

    The shape is (3, scores, values, rows).
    """
    rows, cells = (
        frame.iloc[:: math.ceil(len(frame) / _ROWS)],
        [*values.numbers, *values.cases.values()],
    )
    copies = pd.concat([rows] * len(cells), ignore_index=True)
    for name, cell in (*fixed, (column, np.repeat(np.array(cells, object), len(rows)))):
        copies[name] = cell
    formula = with_linear_terms(record.formula, record.statistics)
    terms = formula.term_values(formula.factor_values(copies), len(copies))
    gradients, zeros = terms.reshape(-1, len(cells), len(rows)).mean(axis=2).T, np.zeros(len(cells))
    scores = formula.scores(copies).reshape(-1, len(cells), len(rows))
    moves = [[zeros, *ends(record, k, gradients, 0.95, zeros)] for k in range(len(scores))]
    return np.maximum(scores + np.swapaxes(moves, 0, 1)[..., None], formula.floor)


def _draw(
    ax: Axes, values: _Values, lines: Mapping[str, np.ndarray], quantity: str, legend: str = ""
) -> Axes:
    """Draw numbers as lines, with a dashed one for each special case, and levels as bars.

    Each of the `lines` has the means, and the lower and upper ends of their intervals.
    """
    count, height = len(values.numbers), 0.7 / len(lines)
    keys: dict[str, Any] = {}
    dashed: dict[str, Any] = {}
    for place, (name, (means, lower, upper)) in enumerate(lines.items()):
        color = f"C{place}"
        if not count:
            middles = np.arange(len(means)) + (place + 0.5) * height - 0.35
            keys[name] = ax.barh(middles, means, height, color=color)[0]
            ax.hlines(middles, lower, upper, color="0.2", lw=1)
            continue
        ax.fill_between(values.numbers, lower[:count], upper[:count], color=color, alpha=0.2, lw=0)
        keys[name] = ax.plot(values.numbers, means[:count], ".-", color=color, ms=3)[0]
        for number, (case, mean) in enumerate(zip(values.cases, means[count:], strict=True)):
            dashes = ax.axhline(mean, color=color, lw=1, dashes=[5, 2] + [1, 2] * number)
            dashed.setdefault(case, dashes)
    if count:
        ax.set_ylabel(literal(quantity))
    else:
        ax.set_yticks(
            range(len(values.cases)), [literal(case[:_LONGEST_LABEL]) for case in values.cases]
        )
        ax.set(xlabel=literal(quantity), ylim=(len(values.cases) - 0.5, -0.5))
    shorten_numbers(ax)
    if keys := {literal(name[:24]): key for name, key in (keys | dashed).items() if name}:
        beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(lines) > 1 else {}
        ax.legend(keys.values(), keys, title=literal(legend[:24]), frameon=False, **beside)
    return ax
