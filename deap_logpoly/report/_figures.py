"""The figures that show how well the models of each task predict."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, singledispatch

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from ..evidence import COVERAGE, ScoredRows, against_the_rest, confusion, quantile_groups
from ..expression import Label
from ..model import Model, Record, count_text, record_of
from ..plots import literal, plot_roc, shorten_numbers
from ..roc import ROCCurve
from ..tasks import LogisticPolynomial, MultinomialPolynomial, RegressionPolynomial

Samples = Mapping[str, ScoredRows]
"""Scored rows by the name of their model. The first is the polynomial."""
Figures = dict[str, Callable[..., object]]
"""By caption, functions that draw on ``ax``."""

_CALIBRATION = "Calibration in groups of rows, with intervals. The diagonal is ideal."
_MOST_POINTS = 1500


@singledispatch
def figures_for(model: Model, samples: Samples) -> Figures:
    """List the figures that suit a model's task."""
    raise NotImplementedError(f"The task {record_of(model).task.kind!r} has no figures.")


@figures_for.register(LogisticPolynomial)
def _binary(model: LogisticPolynomial, samples: Samples) -> Figures:
    return {
        "The ROC curve. The dot is at the model's threshold.": partial(_marked_roc, samples),
        _CALIBRATION: partial(_calibration, samples),
        "The decision curve. The model helps where it lies above both grey lines.": partial(
            _decision_curve, samples, model.threshold
        ),
    }


@figures_for.register(MultinomialPolynomial)
def _multiclass(model: MultinomialPolynomial, samples: Samples) -> Figures:
    sample, *_ = samples.values()
    pairs = zip(model.classes, against_the_rest(sample), strict=True)
    classes = {str(label): part for label, part in pairs if part.y.any()}
    return {
        "The ROC curve of each class against the rest.": partial(_roc, classes),
        _CALIBRATION: partial(_calibration, classes),
        "Where the rows of each class went. The shade is their share of the class.": partial(
            _confusion, sample, model.classes
        ),
    }


@figures_for.register(RegressionPolynomial)
def _regression(model: RegressionPolynomial, samples: Samples) -> Figures:
    sample, *_ = samples.values()
    return {
        "Observed against predicted values.": partial(_observed, sample, record_of(model)),
        "Residuals. A trend or a fan shows what the formula misses.": partial(
            _residuals, sample, record_of(model).task.variance_power
        ),
        _CALIBRATION: partial(_calibration, samples),
    }


def _roc(samples: Samples, ax: Axes) -> None:
    curves = {n: ROCCurve.from_scores(s.y, s.scores[0], s.weights) for n, s in samples.items()}
    plot_roc(curves, ax=ax)


def _marked_roc(samples: Samples, ax: Axes) -> None:
    _roc(samples, ax)
    sample, *_ = samples.values()
    flagged = sample.predicted == 1
    ax.plot(*(sample.mean(flagged, sample.y == code)[0] for code in (0, 1)), "o", color="C0")


def _calibration(samples: Samples, ax: Axes) -> None:
    marks, classes = [], next(iter(samples.values())).classes
    for sample in samples.values():
        expected = expit(sample.scores[0]) if classes else sample.predicted
        groups, points = min(10, max(2, len(expected) // 20)), []
        for among in quantile_groups(expected, groups):
            observed = sample.share if classes else sample.average
            points.append([sample.mean(expected, among)[0], *observed(sample.y, among)])
        x, y, lower, upper = np.transpose(points)
        marks.append(ax.errorbar(x, y, [y - lower, upper - y], fmt="o-", ms=3, lw=1))
    ax.axline((x[0], x[0]), slope=1, color="0.8", linewidth=1, zorder=0)
    ax.set_xlabel("Predicted probability" if classes else "Mean prediction")
    ax.set_ylabel("Observed share" if classes else "Observed mean")
    ax.legend(marks, map(literal, samples), frameon=False, loc="upper left")
    shorten_numbers(ax)


def _decision_curve(samples: Samples, threshold: float, ax: Axes) -> None:
    """Draw net benefit (Vickers and Elkin, 2006): hits less false alarms at their odds, per row.

    The axis ends where hardly any row is flagged, so that it also suits a rare event.
    """
    first, *_ = samples.values()
    events = np.average(first.y, weights=first.weights)
    highest = min(0.99, max(np.quantile(expit(first.scores[0]), 0.99), 3 * events))
    thresholds = np.linspace(highest / 99, highest, 99)
    odds = thresholds / (1 - thresholds)
    for name, sample in samples.items():
        risks, shares = expit(sample.scores[0]), sample.weights / sample.weights.sum()
        hits, alarms = np.transpose(
            [np.bincount(sample.y == 0, shares * (risks >= least), 2) for least in thresholds]
        )
        ax.plot(thresholds, hits - alarms * odds, label=name)
    ax.plot(thresholds, events - (1 - events) * odds, "--", color="0.5", lw=1, label="Treat all")
    ax.axhline(0, color="0.5", linewidth=1, label="Treat none")
    beyond = ", off the axis" if threshold > highest else ""
    ax.axvline(threshold, color="C0", ls=":", lw=1, label=f"Threshold {threshold:.3g}{beyond}")
    ax.set(xlabel="Threshold probability", ylabel="Net benefit")
    ax.set(xlim=(0, highest), ylim=(-events / 5, 1.5 * events))
    ax.legend(frameon=False, loc="upper right", labelspacing=0.2)


def _confusion(sample: ScoredRows, labels: Sequence[Label], ax: Axes) -> None:
    counts = confusion(sample)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1e-300)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    for row, column in np.argwhere(counts > 0):
        text, size = count_text(counts[row, column]), min(9, 70 / len(labels))
        color = "white" if shares[row, column] > 60 else "black"
        ax.text(column, row, text, color=color, size=size, ha="center", va="center")
    names = [literal(label)[:16] for label in labels]
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicted class", ylabel="Observed class")


def _observed(sample: ScoredRows, record: Record, ax: Axes) -> None:
    """Draw totals, since the interval of a rate depends on its exposure too."""
    means = sample.predicted * sample.exposures
    _scatter(ax, means, sample.y * sample.exposures, "Observed")
    ax.axline((means[0], means[0]), slope=1, color="0.6", linewidth=1)
    if record.statistics.errors:
        grid = np.linspace(means.min(), means.max(), 200)
        label = f"{COVERAGE:.0%} prediction interval"
        ends = record.statistics.errors.interval(grid, COVERAGE)
        ax.fill_between(grid, *ends, color="0.88", label=label)
        ax.legend(frameon=False, loc="upper left")


def _residuals(sample: ScoredRows, variance_power: float, ax: Axes) -> None:
    residuals, label = sample.y - sample.predicted, "Observed less predicted"
    if variance_power:
        residuals *= np.sqrt(sample.weights / sample.predicted**variance_power)
        label = "Pearson residual"
    _scatter(ax, sample.predicted, residuals, label)
    ax.axhline(0, color="0.6", linewidth=1)


def _scatter(ax: Axes, x: np.ndarray, y: np.ndarray, ylabel: str) -> None:
    step = math.ceil(len(x) / _MOST_POINTS)
    ax.plot(x[::step], y[::step], ".", ms=5, alpha=0.5, markeredgewidth=0)
    ax.set(xlabel="Predicted", ylabel=ylabel)
    shorten_numbers(ax)
