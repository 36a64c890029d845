"""The measures of a predicted number."""

import numpy as np
import pandas as pd

from ..tasks import Regression
from ._binary import HARMLESS_SHIFT
from ._calibration import Calibration
from ._measures import Measures
from ._sample import Estimate, Sample, quantile_groups
from ._wording import estimate_text, number_text

_DECILES = 10
_HARMLESS_BIAS = 0.2
"""A mean residual that matters little, as a share of the root mean squared error."""


class RegressionMeasures(Measures):
    task: Regression

    @property
    def titles(self) -> dict[str, str]:
        return {
            self.task.measure: self.task.measure_title,
            "rmse": "Root mean squared error",
            "mae": "Mean absolute error",
            "calibration_intercept": "Calibration intercept",
            "calibration_slope": "Calibration slope",
        }

    @property
    def in_folds(self) -> tuple[str, ...]:
        return self.task.measure, "rmse", "mae", "calibration_slope"

    @property
    def by_level(self) -> dict[str, str]:
        return {"rmse": "RMSE", "mae": "MAE", "calibration_slope": "slope"}

    def performance(self, sample: Sample) -> tuple[float, np.ndarray]:
        unexplained, influence = _ratio(sample, *self._deviances(sample))
        return 1 - unexplained, -influence

    def totals(self, sample: Sample) -> dict[str, float]:
        return {"observed": sample.total(sample.y), "expected": sample.total(sample.predicted)}

    def calibrations(self, sample: Sample) -> list[Calibration]:
        if self.task.variance_power:
            tolerance = HARMLESS_SHIFT * np.average(sample.predicted, weights=sample.weights)
        else:
            # An exact formula leaves only rounding errors, whose mean says nothing.
            error = max(self.losses(sample)[1] ** 0.5, 1e-6 * np.ptp(sample.y))
            tolerance = _HARMLESS_BIAS * error
        observed, expected = self.totals(sample).values()
        return [Calibration("predictions", "in total", "", observed, expected, tolerance)]

    def losses(self, sample: Sample) -> tuple[str, float, float]:
        own, constant = np.average(self._deviances(sample), axis=1, weights=sample.weights)
        return "mean deviance" if self.task.variance_power else "mean squared error", own, constant

    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        residuals = sample.y - sample.predicted
        return {
            self.task.measure: self._deviance_explained(sample),
            "rmse": Estimate(*np.sqrt(sample.loss(*sample.mean(residuals**2)))),
            "mae": sample.loss(*sample.mean(abs(residuals))),
            "calibration_intercept": sample.average(residuals),
            "calibration_slope": _calibration_slope(sample),
        }

    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        return {"observed": sample.y, name: sample.predicted}

    def details(self, sample: Sample, figures: pd.Series) -> dict[str, pd.DataFrame]:
        """Set predicted against observed means, where single rows scatter too much to be read."""
        if self.task.variance_power == 0:
            return {}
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

    def _deviances(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's deviance from the prediction, and from the mean of all rows."""
        mean = np.average(sample.y, weights=sample.weights)
        return self.task.deviances(sample.y, sample.predicted), self.task.deviances(sample.y, mean)

    def _deviance_explained(self, sample: Sample) -> Estimate:
        if not np.ptp(sample.y):
            return Estimate()
        unexplained = sample.loss(*_ratio(sample, *self._deviances(sample)))
        return Estimate(1 - unexplained.value, 1 - unexplained.upper, 1 - unexplained.lower)


def _calibration_slope(sample: Sample) -> Estimate:
    if not np.ptp(sample.predicted):
        return Estimate()
    x, y = _centred(sample, sample.predicted), _centred(sample, sample.y)
    return sample.interval(*_ratio(sample, x * y, x * x))


def _centred(sample: Sample, values: np.ndarray) -> np.ndarray:
    return values - np.average(values, weights=sample.weights)


def _ratio(sample: Sample, above: np.ndarray, below: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the ratio of two means, and the rows' influence on it by the delta method."""
    (top, on_top), (bottom, on_bottom) = sample.mean(above), sample.mean(below)
    return top / bottom, (on_top - top / bottom * on_bottom) / bottom
