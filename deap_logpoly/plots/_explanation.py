"""The plot of why one row got its score."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..expression import Label
from ..model import Model, formula_of, task_of
from ._axes import axes, literal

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
    cells = formula_of(model).inputs(X).iloc[[row]]
    if label is None and len(task_of(model).labels) > 2:
        (label,) = model.predict(cells).tolist()
    baseline, *parts = model.explain(cells, label).iloc[0]
    names = [f"{name[:30]} = {_cell_text(cells[name].iloc[0])}" for name in model.columns]
    steps = pd.Series(parts, names, dtype=float).sort_values(key=abs, ascending=False)
    if len(steps) > _MOST_BARS:
        steps, rest = steps[: _MOST_BARS - 1].copy(), steps[_MOST_BARS - 1 :]
        steps[f"{len(rest)} other columns"] = rest.sum()

    score, places = baseline + steps.sum(), range(len(steps))
    title = f"From {baseline:.5g} for the reference row to {score:.5g}"
    ax = axes(ax, xlabel=literal(chosen_score(model, label)[1]), title=title)
    starts, colors = baseline + steps.cumsum() - steps, np.where(steps > 0, "C3", "C0")
    bars = ax.barh(places, steps, 0.6, starts, color=colors)
    ax.bar_label(bars, [f"{step:+.4g}" if step else "0" for step in steps], padding=3)
    ax.axvline(baseline, color="0.6", linewidth=1, zorder=0)
    ax.axvline(score, color="0.6", linestyle=":", zorder=0)
    ax.set_yticks(places, map(literal, steps.index))
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    return ax


def chosen_score(model: Model, label: Label | None) -> tuple[int, str]:
    """Give the position and the name of a model's only score, or of a class's."""
    task = task_of(model)
    if (label is None) == (len(task.labels) > 2):
        raise ValueError("A label is needed with three or more classes, and only then.")
    if label is not None:
        return int(task.encode([label])[0]), f"Score of {label}"
    return 0, f"Log-odds of {task.labels[1]}" if task.labels else f"Predicted {task.name or 'y'}"


def _cell_text(cell: Any) -> str:
    if pd.isna(cell):
        return "(missing)"
    return f"{cell:.6g}" if isinstance(cell, Real) else str(cell)[:24]
