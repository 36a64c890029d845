"""Scored rows, the sampling error of what is measured on them, and what each task measures."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..model import Record, Task, count_text, row_intervals
from ..training import Rows

COVERAGE = 0.9
_FEW_ROWS, _FEW_OF_A_CLASS = 30, 10
_CONFIDENCE = 0.97
_USABLE_SLOPES = (0.8, 1.25)
_HARMLESS_SHIFT = 0.15
"""A calibration intercept that matters little, in log-odds."""


class Estimate(NamedTuple):
    """A figure and its confidence interval. What the rows cannot tell is NaN."""

    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


@dataclass(frozen=True, eq=False)
class ScoredRows(Rows):
    """Rows that a model has scored.

    To first order, the error of any measure is a weighted sum of one *influence* for each row.
    So one rule for the variance of such a sum serves all measures and all study designs.

    Attributes
    ----------
    scores : ndarray of shape (scores, rows)
    predicted
        The prediction, encoded like `y`.
    ends : ndarray of shape (2, rows)
        Those of a regression's prediction intervals, which should hold `COVERAGE` of the rows.
    """

    scores: np.ndarray
    predicted: np.ndarray
    confidence: float = 0.95
    ends: np.ndarray | None = None

    @classmethod
    def of(cls, rows: Rows, scores: np.ndarray, predicted: np.ndarray) -> ScoredRows:
        """Take the rows that count."""
        counted = rows.counted
        return cls(**rows.used().parts(), scores=scores[:, counted], predicted=predicted[counted])

    @classmethod
    def scored_by(cls, model: Record, rows: Rows) -> ScoredRows:
        """Score some rows, and give a regression's predictions their intervals."""
        scores = model.formula.scores(rows.X)
        sample = cls.of(rows, scores, model.task.predict(scores, model.cutoff))
        if model.statistics.errors is None:
            return sample
        exposures = np.ones(len(rows.y))
        exposures[rows.counted] = sample.exposures
        ends = row_intervals(model, rows.X, COVERAGE, exposures)[1:] / exposures
        return replace(sample, ends=ends[:, rows.counted])

    def total(self, values: Any) -> float:
        """Add up values by weight. Rates and their exposures give counts."""
        return float(np.sum(self.weights * values) * self.exposure_unit)

    def cases(self, among: Any = True) -> int:
        """Count rows, or their copies."""
        counts = self.weights if self.weights_are == "counts" else np.ones(len(self.y))
        return round(np.sum(among * counts))

    def size(self, among: Any = True) -> float:
        """Give Kish's effective number of independent cases."""
        return np.sum(self.weights * among) ** 2 / self.variance(among)

    def variance(self, influence: Any) -> float:
        """Estimate the variance of a measure from each row's influence on it."""
        if self.units is None:
            return np.sum(self.weights * influence * influence)
        totals: Any = np.bincount(self.units, self.weights * influence)
        return totals @ totals

    def mean(self, values: np.ndarray, among: Any = True) -> tuple[float, np.ndarray]:
        """Return a weighted mean, and the rows' influence on it with Bessel's correction."""
        total, size = np.sum(self.weights * among), self.size(among)
        mean = self.weights @ (values * among) / total
        correction = math.sqrt(size / (size - 1)) if size > 1 + 1e-9 else math.nan
        return mean, among * (values - mean) * correction / total

    def interval(self, value: float, influence: np.ndarray) -> Estimate:
        """Give Wald's interval."""
        margin = self.quantile(self.confidence) * math.sqrt(self.variance(influence))
        return Estimate(value, value - margin, value + margin)

    def average(self, values: np.ndarray, among: Any = True) -> Estimate:
        """Give a mean with its interval."""
        return self.interval(*self.mean(values, among))

    def loss(self, value: float, influence: np.ndarray, most: float = math.inf) -> Estimate:
        """Give the interval of a skewed, positive measure, by way of its logarithm."""
        logarithm = self.interval(0, influence / (value or 1))
        return Estimate(*np.minimum(value * np.exp(logarithm), most))

    def share(self, hits: np.ndarray, among: Any = True) -> Estimate:
        """Give the share of `hits` among some rows, with Wilson's interval."""
        rate, influence = self.mean(hits, among)
        if self.units is not None and 0 < rate < 1 and (variance := self.variance(influence)) > 0:
            return self.wilson(rate, rate * (1 - rate) / variance)
        return self.wilson(rate, self.size(among))

    def wilson(self, rate: float, trials: float) -> Estimate:
        """Give Wilson's interval for a rate in so many independent trials."""
        shrinkage, rate = self.quantile(self.confidence) ** 2 / trials, np.clip(rate, 0, 1)
        margin = np.sqrt(shrinkage * rate * (1 - rate) + shrinkage**2 / 4)
        lower, upper = (rate + shrinkage / 2 + np.array([-margin, margin])) / (1 + shrinkage)
        return Estimate(rate, np.clip(lower, 0, rate), np.clip(upper, rate, 1))

    def quantile(self, confidence: float) -> float:
        """Give the number of standard errors in half of an interval."""
        freedom = math.inf if self.units is None else len(np.unique(self.units)) - 1
        return stdtrit(freedom, (1 + confidence) / 2)


def quantile_groups(values: np.ndarray, count: int) -> list[np.ndarray]:
    """Flag the rows of up to `count` groups of about equal size, from the lowest values up."""
    edges = np.quantile(values, np.arange(1, count) / count, method="nearest")
    bins = edges.searchsorted(values)
    return [bins == number for number in np.unique(bins)]


@dataclass(frozen=True)
class Measures(ABC):
    """The measures of one task, with their intervals. The defaults are those of classes."""

    task: Task
    totals_title: ClassVar[str] = "Totals of the target"
    loss_title: ClassVar[str] = "Brier score"

    @property
    @abstractmethod
    def titles(self) -> dict[str, str]:
        """The title of each measure of the model as a whole. The first is the task's own."""

    @property
    def in_folds(self) -> tuple[str, ...]:
        """The measures of a cross-validation."""
        return tuple(self.titles)

    @property
    def by_level(self) -> dict[str, str]:
        """Short headings for the measures that stand beside the task's own for each level."""
        return {name: self.titles[name].lower() for name in list(self.titles)[1:]}

    @abstractmethod
    def performance(self, sample: ScoredRows) -> tuple[float, np.ndarray]:
        """Return the task's own measure, and the rows' influence on it."""

    def totals_table(self, counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Pick the `totals` that a reader is shown, under a title that says what they count."""
        return {self.totals_title: counts[["rows", "observed", "expected"]].map(count_text)}

    @abstractmethod
    def totals(self, sample: ScoredRows) -> dict[str, float]:
        """Count what was ``observed`` and ``expected``, and for classes the confusion table."""

    @property
    @abstractmethod
    def calibrated(self) -> dict[str, tuple[str, str]]:
        """By the suffix of its totals and measures, what is predicted and what the totals count."""

    def shift(
        self, sample: ScoredRows, metrics: pd.DataFrame, suffix: str
    ) -> tuple[pd.Series, float]:
        """Give how far the predictions are too low on the whole, and the most that does no harm."""
        return metrics.loc[f"calibration_intercept{suffix}"], _HARMLESS_SHIFT

    def losses(self, sample: ScoredRows) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's loss under the model, and under the best constant."""
        classes = np.arange(len(self.task.labels))[-len(sample.scores) :, None]
        truth, shares = sample.y == classes, self.task.expected(sample.scores)
        rates = np.average(truth, axis=1, weights=sample.weights, keepdims=True)
        return ((truth - shares) ** 2).sum(axis=0), ((truth - rates) ** 2).sum(axis=0)

    @abstractmethod
    def estimates(self, sample: ScoredRows) -> dict[str, Estimate]:
        """Compute the measures that have `titles`, and any details."""

    @abstractmethod
    def columns(self, name: str, sample: ScoredRows) -> dict[str, np.ndarray]:
        """Give the target, and the output of the model with this `name`, as a table's columns."""

    def details(self, sample: ScoredRows, figures: pd.Series) -> dict[str, pd.DataFrame]:
        """Lay out further tables by title. `figures` holds the text of every estimate."""
        return {}

    def counts(self, sample: ScoredRows) -> str:
        """Say how much there is to judge by."""
        return f"{sample.cases():,} rows"

    def caution(self, sample: ScoredRows) -> str:
        """Say in a word or two why the measures of these rows mean little, if they do."""
        if np.ptp(sample.y) == 0:
            return "one class" if sample.classes else "one value"
        classes = (sample.cases(sample.y == code) for code in range(len(self.task.labels)))
        few = sample.cases() < _FEW_ROWS or any(count < _FEW_OF_A_CLASS for count in classes)
        return "small" if few else ""

    def metrics(self, sample: ScoredRows) -> pd.DataFrame:
        """Tabulate the measures with their intervals."""
        with np.errstate(all="ignore"):  # What the rows cannot tell comes out as NaN.
            found = self.estimates(sample)
        return pd.DataFrame(found.values(), pd.Index(found, name="measure"), dtype=float)

    def level_faults(self, by: pd.DataFrame, training_size: float) -> Iterator[str]:
        """Name the faults of single levels, given the `metrics` of each."""
        yield from ()

    def faults(
        self, sample: ScoredRows, metrics: pd.DataFrame, training_size: float
    ) -> Iterator[str]:
        """Name the faults of calibration that are both beyond chance and large enough to matter.

        A model's own intercept has the sampling error of its training rows. That is allowed for, or
        a large sample of the very same population would get a caution.
        """
        totals, confidence = self.totals(sample), 1 - (1 - _CONFIDENCE) / len(self.calibrated)
        widening = sample.quantile(confidence) / sample.quantile(sample.confidence)
        for suffix, (subject, unit) in self.calibrated.items():
            (shift, _, upper), harmless = self.shift(sample, metrics, suffix)
            margin = widening * (upper - shift) * (1 + len(sample.y) / training_size) ** 0.5
            if abs(shift) > margin and abs(shift) > harmless:
                expected, observed = totals[f"expected{suffix}"], totals[f"observed{suffix}"]
                fault = "too low" if shift > 0 else "too high"
                yield (
                    f"Calibration fails: the {subject} are {fault}. The model expected "
                    f"{count_text(expected)} {unit}, against {count_text(observed)} observed."
                )
            slope, _, upper = metrics.loc[f"calibration_slope{suffix}"]
            margin = widening * (upper - slope)
            if slope + margin < _USABLE_SLOPES[0] or slope - margin > _USABLE_SLOPES[1]:
                fault = "too extreme" if slope < 1 else "too close to their mean"
                yield (
                    f"Calibration fails: the {subject} are {fault}. The slope is {slope:.2f}, "
                    "where 1 is ideal."
                )
