"""The measures of a predicted number."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd

from ..model import estimate_text, number_text
from ..tasks import Regression
from ._measures import COVERAGE, Estimate, Measures, ScoredRows, quantile_groups

_DECILES = 10
_HARMLESS_BIAS = 0.2
"""A mean residual that matters little, as a share of the root mean squared error."""
_HARMLESS_MISS = 0.05
"""A miss that matters little, in the share of the observed total or of the rows covered."""


class RegressionMeasures(Measures):
    task: Regression
    loss_title = "mean squared error"
    calibrated: ClassVar = {"": ("predictions", "in total")}

    @property
    def titles(self) -> dict[str, str]:
        return {
            self.task.measure: self.task.measure_title,
            "rmse": "Root mean squared error",
            "mae": "Mean absolute error",
            "calibration_intercept": "Calibration intercept",
            "observed_over_expected": "Observed over expected",
            "calibration_slope": "Calibration slope",
            "interval_coverage": f"Coverage of the {COVERAGE:.0%} intervals",
            "interval_width": "Their mean width",
        }

    @property
    def in_folds(self) -> tuple[str, ...]:
        return self.task.measure, "rmse", "mae", "calibration_slope"

    @property
    def by_level(self) -> dict[str, str]:
        return {
            "rmse": "RMSE",
            "mae": "MAE",
            "calibration_slope": "slope",
            "interval_coverage": "coverage",
        }

    def performance(self, sample: ScoredRows) -> tuple[float, np.ndarray]:
        unexplained, influence = _ratio(sample, *self.losses(sample))
        return 1 - unexplained, -influence

    def totals(self, sample: ScoredRows) -> dict[str, float]:
        return {"observed": sample.total(sample.y), "expected": sample.total(sample.predicted)}

    def faults(
        self, sample: ScoredRows, metrics: pd.DataFrame, training_size: float
    ) -> Iterator[str]:
        yield from super().faults(sample, metrics, training_size)
        if sample.ends is not None and self.performance(sample)[0] < 1 - 1e-9:
            yield from _low_coverage(metrics, training_size, "rows")

    def level_faults(self, by: pd.DataFrame, training_size: float) -> Iterator[str]:
        levels = by.groupby(level=0, sort=False)
        for level, metrics in levels:
            metrics, whose = metrics.droplevel(0), f"the rows of {by.index.names[0]} {level!r}"
            is_exact = metrics["value"].iloc[0] > 1 - 1e-9
            if "interval_coverage" in metrics.index and len(levels) > 1 and not is_exact:
                yield from _low_coverage(metrics, training_size / len(levels), whose)

    def losses(self, sample: ScoredRows) -> tuple[np.ndarray, np.ndarray]:
        mean = np.average(sample.y, weights=sample.weights)
        return self.task.deviances(sample.y, sample.predicted), self.task.deviances(sample.y, mean)

    def estimates(self, sample: ScoredRows) -> dict[str, Estimate]:
        residuals = sample.y - sample.predicted
        found = {
            self.task.measure: self._deviance_explained(sample),
            "rmse": Estimate(*np.sqrt(sample.loss(*sample.mean(residuals**2)))),
            "mae": sample.loss(*sample.mean(abs(residuals))),
            "calibration_intercept": sample.average(residuals),
            "calibration_slope": _calibration_slope(sample),
        }
        if sample.ends is not None:
            # A count that equals an end must not fall out by the rounding of its rate.
            lower, upper = sample.ends + abs(sample.ends) * np.array([[-1e-12], [1e-12]])
            found["interval_coverage"] = sample.share((lower <= sample.y) & (sample.y <= upper))
            found["interval_width"] = Estimate(sample.mean(upper - lower)[0])
        return found

    def columns(self, name: str, sample: ScoredRows) -> dict[str, np.ndarray]:
        return {"observed": sample.y, name: sample.predicted}

    def shift(
        self, sample: ScoredRows, metrics: pd.DataFrame, suffix: str
    ) -> tuple[pd.Series, float]:
        # An exact formula leaves only rounding errors, whose mean says nothing.
        error = max(metrics.loc["rmse", "value"], 1e-6 * np.ptp(sample.y))
        return metrics.loc["calibration_intercept"], _HARMLESS_BIAS * error

    def _deviance_explained(self, sample: ScoredRows) -> Estimate:
        if not np.ptp(sample.y):
            return Estimate()
        unexplained = sample.loss(*_ratio(sample, *self.losses(sample)))
        return Estimate(1 - unexplained.value, 1 - unexplained.upper, 1 - unexplained.lower)


class LogLinkMeasures(RegressionMeasures):
    """Where effects multiply, so do the faults of calibration."""

    loss_title = "mean deviance"

    def estimates(self, sample: ScoredRows) -> dict[str, Estimate]:
        ratio = sample.loss(*_ratio(sample, sample.y, sample.predicted))
        return super().estimates(sample) | {"observed_over_expected": ratio}

    def details(self, sample: ScoredRows, figures: pd.Series) -> dict[str, pd.DataFrame]:
        """Set predicted against observed means, where single rows scatter too much to be read."""
        table = [
            {
                "rows": f"{sample.cases(among):,}",
                "predicted": number_text(sample.mean(sample.predicted, among)[0]),
                "observed": estimate_text(sample.average(sample.y, among)),
            }
            for among in quantile_groups(sample.predicted, _DECILES)
        ]
        title = "Predicted against observed means, by decile of the prediction"
        return {title: pd.DataFrame(table, range(1, len(table) + 1))}

    def shift(
        self, sample: ScoredRows, metrics: pd.DataFrame, suffix: str
    ) -> tuple[pd.Series, float]:
        return np.log(metrics.loc["observed_over_expected"].clip(lower=1e-300)), _HARMLESS_MISS


def _low_coverage(metrics: pd.DataFrame, training_size: float, whose: str) -> Iterator[str]:
    coverage, upper = metrics.loc["interval_coverage", ["value", "upper"]]
    training_error = (COVERAGE * (1 - COVERAGE) / training_size) ** 0.5
    if upper + 2 * training_error < COVERAGE and coverage < COVERAGE - _HARMLESS_MISS:
        yield f"The {COVERAGE:.0%} prediction intervals hold only {coverage:.0%} of {whose}."


def _calibration_slope(sample: ScoredRows) -> Estimate:
    if not np.ptp(sample.predicted):
        return Estimate()
    x, y = _centred(sample, sample.predicted), _centred(sample, sample.y)
    return sample.interval(*_ratio(sample, x * y, x * x))


def _centred(sample: ScoredRows, values: np.ndarray) -> np.ndarray:
    return values - np.average(values, weights=sample.weights)


def _ratio(sample: ScoredRows, above: np.ndarray, below: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the ratio of two means, and the rows' influence on it by the delta method."""
    (top, on_top), (bottom, on_bottom) = sample.mean(above), sample.mean(below)
    return top / bottom, (on_top - top / bottom * on_bottom) / bottom
