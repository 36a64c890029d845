"""The measures of a predicted number."""

from typing import Any, ClassVar

import numpy as np

from ._sample import Estimate, Sample
from ._yardstick import Yardstick


class Amounts(Yardstick):
    measures: ClassVar = {
        "r2": "R2",
        "rmse": "Root mean squared error",
        "mae": "Mean absolute error",
        "calibration_intercept": "Calibration intercept",
        "calibration_slope": "Calibration slope",
    }
    in_folds = ("r2", "rmse", "mae", "calibration_slope")
    baseline = "linear"

    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        residuals = sample.y - sample.predicted
        return {
            "r2": _r_squared(sample),
            "rmse": Estimate(*np.sqrt(sample.loss(*sample.mean(residuals**2)))),
            "mae": sample.loss(*sample.mean(abs(residuals))),
            "calibration_intercept": sample.average(residuals),
            "calibration_slope": _calibration_slope(sample),
        }

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores[0]

    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        return {"observed": sample.y, name: sample.predicted}

    def baseline_estimator(self) -> Any:
        from sklearn.linear_model import LinearRegression

        return LinearRegression()


def _r_squared(sample: Sample) -> Estimate:
    if not np.ptp(sample.y):
        return Estimate()
    errors, spread = (sample.y - sample.predicted) ** 2, _centred(sample, sample.y) ** 2
    unexplained = sample.loss(*_ratio(sample, errors, spread))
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
