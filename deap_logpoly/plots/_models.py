"""Plots of how well models do, of the parts of one row's score, and of all effects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from ..expression import Label
from ..model import Model, check_front, estimate_text, pair_text, record_of, value_text
from ..roc import ROCCurve
from ._axes import axes, draw_intervals, literal, shorten_numbers

_MOST_BARS = 12
_WIDEST_RATIO = 1e4


def plot_front(
    front: Sequence[Model],
    X: Any = None,
    y: Any = None,
    *,
    chosen: Model | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot AUC or R squared against terms.

    There is a line for the training rows, one for any test rows `X` and `y`, and one for the
    held-out rows of the resampled searches, if there were any.
    """
    check_front(front)
    ax = axes(ax, xlabel="Terms", ylabel=record_of(front[0]).task.measure.upper())
    models = sorted(front, key=lambda model: model.n_terms)
    terms = [model.n_terms for model in models]
    ax.plot(terms, [model.performance() for model in models], "o-", ms=4, label="Training rows")
    if X is not None:
        tested = [model.performance(X, y) for model in models]
        ax.plot(terms, tested, "^-", ms=4, label="Test rows")
    if resampling := record_of(models[0]).resampling:
        ax.plot(terms, [resampling.score(n) for n in terms], "s-", ms=4, label="Held-out rows")
    if chosen is not None:
        ax.axvline(chosen.n_terms, color="0.4", linestyle=":", label="Chosen")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.legend(frameon=False, loc="best")
    return ax


def plot_roc(curves: Mapping[str, ROCCurve], *, ax: Axes | None = None) -> Axes:
    """Plot named curves, such as ``{"chosen": model.roc(X, y)}``."""
    ax = axes(ax, xlabel="1 - specificity", ylabel="Sensitivity")
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines = [ax.plot(*curve.points())[0] for curve in curves.values()]
    labels = [f"{literal(name)} (AUC {curve.auc:.3f})" for name, curve in curves.items()]
    ax.legend(lines, labels, frameon=False, loc="lower right")
    return ax


def plot_calibration(
    events: ArrayLike, probabilities: Mapping[str, ArrayLike], *, ax: Axes | None = None
) -> Axes:
    """Plot the share of 0/1 `events` against named probabilities, in up to ten equal groups."""
    ax = axes(ax, xlabel="Predicted probability", ylabel="Observed share of events")
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines = []
    for values in probabilities.values():
        rows = pd.DataFrame({"predicted": np.asarray(values), "observed": np.asarray(events)})
        groups = min(10, max(2, len(rows) // 20))
        means = rows.groupby(np.ceil(rows["predicted"].rank(pct=True) * groups)).mean()
        lines += ax.plot(means["predicted"], means["observed"], "o-", ms=4)
    ax.legend(lines, list(map(literal, probabilities)), frameon=False, loc="upper left")
    return ax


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
        quantity, neutral = f"{task.effect_title(task.score_index(label))}: change", 0.0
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
