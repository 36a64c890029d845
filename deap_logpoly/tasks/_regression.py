"""A number: a polynomial with least-squares coefficients (Hunter, eq. 1)."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..export import quoted
from ..expression import Label
from ..glm import Family, Gaussian
from ..model import (
    AmountErrors,
    Errors,
    Model,
    Performance,
    Record,
    Statistics,
    Task,
    Unseen,
    interval_table,
)
from ..training import Rows, read_response


@dataclass(frozen=True)
class Regression(Task):
    """The search minimises the mean deviance, and models report the share that they explain.

    Here these are the mean squared error and R squared. A subclass gives another family.

    Attributes
    ----------
    stays_positive
        Whether a positive target's formula gets a floor, if it needs one.
    family_name
        The ``family`` of `PolynomialRegressor` that selects it.
    measure_title
        The `measure` in words.
    """

    stays_positive: bool = False

    kind = "regression"
    family_name: ClassVar[str] = "gaussian"
    measure, chance, worst = "r2", 0.0, sys.float_info.max**0.5
    measure_title: ClassVar[str] = "R2"
    baseline, baseline_title = "linear", "linear regression"
    description = "The target is a number."
    options: ClassVar[tuple[str, ...]] = ("monotone", "interval")
    output_title = "prediction"

    @classmethod
    def read(cls, y: Any, positive: Label | None = None) -> Regression:
        if positive is not None:
            raise ValueError("positive names one of two classes, and a regression has none.")
        return cls(**vars(read_response(y)))

    @property
    def link_name(self) -> str:
        return "identity"

    def floor(self, rows: Rows, scores: np.ndarray) -> float:
        """A formula that comes near 0 for a positive target would cross it on other rows."""
        least = float(rows.y.min())
        if not (self.stays_positive and least >= 0 and scores.min() < least / 2):
            return -math.inf
        return 10.0 ** math.floor(math.log10(least)) if least else 0.0

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        return Gaussian.of(rows.y, rows.weights, solver)

    def scorer(self, family: Family) -> Callable[[np.ndarray], Performance]:
        return partial(_performance, family)

    def deviances(self, y: np.ndarray, means: np.ndarray | float) -> np.ndarray:
        """Return each row's deviance from its predicted mean."""
        return (y - means) ** 2

    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        means, mean = self.predict(scores), partial(np.average, weights=weights)
        deviance, null = mean(self.deviances(y, means)), mean(self.deviances(y, mean(y)))
        explained = float(1 - deviance / null) if null else math.nan
        return {self.measure: explained, "mse": float(mean((y - means) ** 2))}

    def model(self, record: Record) -> RegressionPolynomial:
        return RegressionPolynomial(record)

    def predict(self, scores: np.ndarray, cutoff: float = 0.0) -> np.ndarray:
        return self.expected(scores)[0]

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes

    def errors(self, rows: Rows, scores: Callable[[], np.ndarray], distinct: int) -> Errors:
        y, held_out, fitted = np.array([rows.y, *map(self.predict, scores())]) * rows.exposures
        return self._errors(rows, Unseen(y, held_out, fitted, rows.observations, distinct))

    def _errors(self, rows: Rows, unseen: Unseen) -> Errors:
        """Take an amount to the power under which the family's variance is constant."""
        return AmountErrors.of(unseen, power=1 - self.variance_power / 2)

    def fit_text(self, found: Statistics, terms: int) -> str:
        measures = self._measures_text(found, terms)
        return f"Rows {found.rows:,.10g}, terms {terms}. On these rows: {measures}."

    def _measures_text(self, found: Statistics, terms: int) -> str:
        error = max(found.measures["mse"], sys.float_info.min)
        deviance = found.rows * (math.log(2 * math.pi * error) + 1)
        criteria = found.criteria_text(deviance, 1 + terms)
        return f"R2 {found.measures['r2']:.4f}, RMSE {math.sqrt(error):.5g}{criteria}"

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """Allow a small share of the typical error or, for an exact law, of the spread."""
        return max(0.02 * math.sqrt(measures["mse"]), 1e-5 * spread)

    @property
    def score_names(self) -> tuple[str, ...]:
        return (quoted(self.subject),)

    def score_title(self, index: int) -> str:
        return f"Predicted {self.subject}"


def _performance(family: Family, scores: np.ndarray) -> Performance:
    return Performance(float(family.weights @ family.losses(scores) / family.weights.sum()))


class RegressionPolynomial(Model):
    """A model of a number, with its preprocessing and statistics."""

    @property
    def training_error(self) -> float:
        """The mean squared error on the rows that gave the coefficients."""
        return self._record.statistics.measures["mse"]

    def predict_interval(
        self, X: Any, *, confidence: float = 0.9, exposure: Any = None
    ) -> pd.DataFrame:
        """Predict each row's outcome, with the range in which it will fall.

        The range comes from the residuals of rows that the fit did not see, and its width follows
        the prediction where their spread does. It holds for new rows that are like those. A
        blank cell widens it.

        Parameters
        ----------
        X
            The new rows.
        confidence
            The share of outcomes that the intervals should hold.
        exposure
            For the family ``"poisson"``: one exposure, or one for each row. The result is then for
            the row's count, and not for one unit. A model of whole counts has whole ends.

        Returns
        -------
        DataFrame
            ``prediction``, ``lower`` and ``upper``.
        """
        rows, exposures = self._scores(X).shape[1], np.array(1.0)
        if exposure is not None:
            self._record.task.check_option("exposure", "exposure")
            exposures = np.asarray(exposure, dtype=float)
            usable = np.isfinite(exposures) & (exposures >= 0)
            if exposures.shape not in ((), (rows,)) or not usable.all():
                raise ValueError(
                    f"exposure must be a number of 0 or more, or one for each of {rows} rows."
                )
        return interval_table(self._record, X, confidence, exposures)
