"""The plot of why one row got its score."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..expression import Label
from ..model import Model, value_text
from ._axes import axes, literal, shorten_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 12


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
    cells = model.formula.inputs(X).iloc[[row]]
    if label is None and model.task.score_per_class:
        (label,) = model.predict(cells).tolist()
    baseline, *parts = model.explain(cells, label).iloc[0]
    names = [f"{name[:30]} = {value_text(cells[name].iloc[0], 6)[:24]}" for name in model.columns]
    steps = pd.Series(parts, names, dtype=float).sort_values(key=abs, ascending=False)
    if len(steps) > _MOST_BARS:
        steps, rest = steps[: _MOST_BARS - 1].copy(), steps[_MOST_BARS - 1 :]
        steps[f"{len(rest)} other columns"] = rest.sum()

    score, places = baseline + steps.sum(), range(len(steps))
    reference = "a typical row" if model.profile else "the reference row"
    title = f"From {baseline:.6g} for {reference} to {score:.6g}"
    quantity = model.task.score_title(model.task.score_index(label))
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
