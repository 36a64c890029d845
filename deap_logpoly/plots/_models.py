"""Plots of fitted models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..roc import ROCCurve
from ..tables import as_frame, find_column, read_numbers
from ..tasks import LogisticPolynomial
from ..variables import Level, Missing
from ._axes import axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EFFECT_ROWS = 300
_EFFECT_POINTS = 30


def plot_front(
    front: Sequence[LogisticPolynomial],
    X: Any = None,
    y: Any = None,
    *,
    chosen: LogisticPolynomial | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot AUC against terms, on the training rows and on any held-out `X` and `y`."""
    ax = axes(ax, xlabel="Terms", ylabel="AUC")
    models = sorted(front, key=lambda model: model.n_terms)
    terms = [model.n_terms for model in models]
    ax.plot(terms, [model.training_auc for model in models], "o-", ms=4, label="Training rows")
    if X is not None:
        ax.plot(terms, [model.roc(X, y).auc for model in models], "s-", ms=4, label="Held-out rows")
    if chosen is not None:
        ax.axvline(chosen.n_terms, color="0.4", linestyle=":", label="Chosen")
    ax.locator_params(axis="x", integer=True)
    ax.legend(frameon=False, loc="lower right")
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


def plot_effect(model: LogisticPolynomial, X: Any, column: str, *, ax: Axes | None = None) -> Axes:
    """Plot the mean probability of the event when all rows are given one value of `column`.

    This is the partial dependence, on at most 300 evenly spaced rows of `X`.
    """
    frame = as_frame(X)
    variables = [variable for variable in model.variables if variable.column == column]
    if not variables:
        raise ValueError(f"The model does not use the column {column!r}.")
    frame = frame[[find_column(name, list(frame.columns)) for name in model.columns]]
    frame = frame.set_axis(model.columns, axis="columns")
    rows = frame.iloc[:: -(-len(frame) // _EFFECT_ROWS)]

    def effects(values: Sequence[Any]) -> np.ndarray:
        copies = pd.concat([rows] * len(values), ignore_index=True)
        copies[column] = np.repeat(np.array(values, dtype=object), len(rows))
        return model.predict_proba(copies)[:, 1].reshape(len(values), -1).mean(axis=1)

    ax = axes(ax, title=literal(column))
    flagged = any(isinstance(variable, Missing) for variable in variables)
    if variables[0].text:
        cases: list[tuple[str, str | None]] = [
            (v.level, v.level) for v in variables if isinstance(v, Level)
        ]
        cases += [("(any other)", "\0"), *[("(missing)", None)] * flagged]
        ax.barh(range(len(cases)), effects([value for _, value in cases]), height=0.6)
        ax.set_yticks(range(len(cases)), [literal(label[:24]) for label, _ in cases])
        ax.set(xlabel="Mean probability", ylim=(len(cases) - 0.5, -0.5))
        return ax
    shares = np.linspace(0.01, 0.99, _EFFECT_POINTS)
    grid = np.unique(np.nanquantile(read_numbers(frame[column]), shares, method="nearest"))
    ax.plot(grid, effects(grid.tolist()), ".-")
    if flagged:
        ax.axhline(effects([None])[0], color="C1", linestyle="--", label="missing")
        ax.legend(frameon=False)
    ax.set_ylabel("Mean probability")
    ax.locator_params(axis="x", nbins=4)
    return ax
