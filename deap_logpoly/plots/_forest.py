"""The forest plot: each column's effect with its interval."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..expression import Label
from ..model import Model, figure_text, pair_text
from ._axes import axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDEST_RATIO = 1e4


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
    from matplotlib.ticker import LogLocator, NullFormatter

    table, task = model.effects(X, label=label), model.task
    names = task.effect_names
    if task.ratio:
        quantity, neutral = task.ratio.replace("_", " ").capitalize(), 1.0
        # A separated term has a ratio so far out that it would squeeze the others into a point.
        drawn = table[names].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
    else:
        quantity, neutral = f"{task.score_title(task.score_index(label))}: change", 0.0
        drawn = table[names]
    ax = axes(ax, xlabel=literal(f"{quantity}, with 95% interval"))
    places, (effects, lower, upper) = np.arange(len(table)), drawn.to_numpy().T
    ax.axvline(neutral, color="0.6", linewidth=1, zorder=0)
    ax.hlines(places, lower, upper, color="C0")
    ax.plot(effects, places, "s", color="C0")
    if task.ratio:
        ax.set_xscale("log")
        low, high = ax.get_xlim()
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    pairs = map(pair_text, table["start"], table["end"])
    changes = [
        f"{column[:30]}: {start[:20]} \N{RIGHTWARDS ARROW} {end[:20]}"
        for column, (start, end) in zip(table["column"], pairs, strict=True)
    ]
    ax.set_yticks(places, map(literal, changes))
    ax.set_ylim(max(len(table), 1) - 0.5, -0.5)
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(places, [_figures(*row) for row in table[names].to_numpy()])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    return ax


def _figures(effect: float, lower: float, upper: float) -> str:
    effect_text, lower_text, upper_text = map(figure_text, (effect, lower, upper))
    return effect_text if np.isnan(lower) else f"{effect_text} ({lower_text} to {upper_text})"
