"""Plots with a line for each column: its part in one row's score, or its effect in all rows."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ..expression import Label
from ..model import Model, estimate_text, pair_text, record_of, value_text
from ._axes import axes, draw_intervals, literal, shorten_numbers

_MOST_BARS = 12
_WIDEST_RATIO = 1e4


def plot_explanation(
    model: Model, X: Any, row: int = 0, *, label: Label | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the steps from the reference row's score to one row's, as `explain` gives them.

    Parameters
    ----------
    model, X
        A model, and a table that holds the row.
    row
        The row's position in `X`, from 0.
    label
        With three or more classes, the class to explain. By default it is the predicted one.
    """
    record = record_of(model)
    cells = record.formula.inputs(X).iloc[[row]]
    if label is None and None not in record.task.scored_labels:
        (label,) = model.predict(cells).tolist()
    baseline, *parts = model.explain(cells, label).iloc[0]
    names = [f"{name[:30]} = {value_text(cells[name].iloc[0], 6)[:24]}" for name in model.columns]
    steps = pd.Series(parts, names, dtype=float).sort_values(key=abs, ascending=False)
    if len(steps) > _MOST_BARS:
        steps, rest = steps[: _MOST_BARS - 1].copy(), steps[_MOST_BARS - 1 :]
        steps[f"{len(rest)} other columns"] = rest.sum()

    score, places = baseline + steps.sum(), range(len(steps))
    title = f"From {baseline:.6g} for a {record.reference} row to {score:.6g}"
    quantity = record.task.score_title(record.task.score_index(label))
    ax = axes(ax, xlabel=literal(quantity), title=title)
    starts, colors = baseline + steps.cumsum() - steps, np.where(steps > 0, "C3", "C0")
    bars = ax.barh(places, steps, 0.6, starts, color=colors)
    ax.bar_label(bars, [f"{step:+.4g}" if step else "0" for step in steps], padding=3)
    ax.axvline(baseline, color="0.6", linewidth=1, zorder=0)
    ax.axvline(score, color="0.6", linestyle=":", zorder=0)
    ax.set_yticks(places, map(literal, steps.index))
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    shorten_numbers(ax)
    return ax


def plot_forest(
    model: Model, X: Any = None, *, label: Label | None = None, ax: Axes | None = None
) -> Axes:
    """Plot `effects` with their 95% intervals: as odds or rate ratios, if the model has those.

    Parameters
    ----------
    model, X
        A model, and the rows to average over. The default is its training rows.
    label
        With three or more classes, the class whose score is shown.
    """
    table, task = model.effects(X, label=label), record_of(model).task
    names = task.effect_names
    if task.ratio:
        quantity, neutral = task.ratio.replace("_", " ").capitalize(), 1.0
        # A separated term has a ratio so far out that it would squeeze the others into a point.
        drawn = table[names].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
    else:
        quantity, neutral = f"{task.score_title(task.score_index(label))}: change", 0.0
        drawn = table[names]
    ax = axes(ax, xlabel=literal(f"{quantity}, with 95% interval"))
    ax.axvline(neutral, color="0.6", linewidth=1, zorder=0)
    pairs = map(pair_text, table["start"], table["end"])
    changes = [
        f"{column[:30]}: {start[:20]} \N{RIGHTWARDS ARROW} {end[:20]}"
        for column, (start, end) in zip(table["column"], pairs, strict=True)
    ]
    draw_intervals(ax, changes, *drawn.to_numpy().T)
    if task.ratio:
        ax.set_xscale("log")
        low, high = ax.get_xlim()
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    figures = ax.secondary_yaxis("right")
    texts = [estimate_text(row, digits=3) for row in table[names].to_numpy()]
    figures.set_yticks(range(len(table)), texts)
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    return ax
