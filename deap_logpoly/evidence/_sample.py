"""Scored rows, and the sampling error of what is measured on them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..model import Record
from ..variables import Rows

COVERAGE = 0.9


class Estimate(NamedTuple):
    """A figure and its confidence interval. What the rows cannot tell is NaN."""

    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


@dataclass(frozen=True, eq=False)
class Sample(Rows):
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
    def of(cls, rows: Rows, scores: np.ndarray, predicted: np.ndarray) -> Sample:
        """Take the rows that count."""
        counted = rows.counted
        return cls(**rows.used().parts(), scores=scores[:, counted], predicted=predicted[counted])

    @classmethod
    def scored_by(cls, model: Record, rows: Rows) -> Sample:
        """Score some rows, and give a regression's predictions their intervals."""
        scores = model.formula.scores(rows.X)
        sample = cls.of(rows, scores, model.task.predict(scores, model.cutoff))
        if model.statistics.errors is None:
            return sample
        exposures = sample.exposures
        ends = model.interval(sample.predicted * exposures, COVERAGE) / exposures
        return replace(sample, ends=ends)

    def total(self, values: Any) -> float:
        """Add up values by weight. Rates and their exposures give counts."""
        return float(np.sum(self.weights * values) * self.exposure_unit)

    def cases(self, among: Any = True) -> int:
        """Count rows, or their copies."""
        return round(np.sum(among * (self.weights if self.units is None else np.ones(len(self.y)))))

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
