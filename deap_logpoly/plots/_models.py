"""Plots of how well models do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..model import Model, record_of
from ..roc import ROCCurve
from ._axes import axes, literal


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
