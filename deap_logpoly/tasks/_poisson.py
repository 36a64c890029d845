"""Counts, rates and positive amounts: the exponential of a polynomial.

The fit is quasi-Poisson (Wedderburn, 1974). It assumes only that a row's variance is its mean, over
its exposure, times a dispersion that is estimated. So the target need not be a whole number.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import kl_div, xlogy

from ..export import quoted
from ..expression import Expression, Score, apply
from ..glm import Family, Fit, separating_terms
from ..model import Record, Statistics
from ..variables import Outcomes
from ._regression import Regression, RegressionPolynomial

_HIGHEST_SCORE = 300.0
"""Keeps the means finite, and their squares too, where a step of the solver goes too far."""
_LEAST_SHARE = 1e-12
"""With less than this share of the deviance left, a fit has only rounding errors to explain."""


@dataclass(frozen=True, eq=False)
class QuasiPoisson(Family):
    """Rates, with their exposures as the weights. `copies` counts the observations in each row."""

    copies: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(super().__getitem__(rows), copies=self.copies[rows])

    @cached_property
    def intercept(self) -> float:
        mean = self.weights @ self.y / self.weights.sum()
        return math.log(mean) if mean > 0 else -_HIGHEST_SCORE

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's Poisson deviance."""
        return 2 * (self._saturated - self.y * scores + _means(scores))

    def negative_log_likelihood(self, scores: np.ndarray) -> float:
        return super().negative_log_likelihood(scores) / 2

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected = self.weights * _means(scores)
        return self.weights * self.y - expected, expected

    def dispersion(self, scores: np.ndarray, parameters: int) -> float:
        """Divide Pearson's statistic by its degrees of freedom."""
        freedom, means = self.copies[self.weights > 0].sum() - parameters, _means(scores)
        pearson = self.weights @ ((self.y - means) ** 2 / np.maximum(means, 1e-300))
        return max(float(pearson), 1e-300) / freedom if freedom > 0 else math.inf

    def fit(self, design: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Fit at the dispersion of the constant model, and again at that of the first fit.

        So neither the ridge nor the solver's tolerance depends on the target's unit. Like that of
        least squares, the deviance is a logarithm: its changes are those of the Poisson deviance,
        divided by the `_search_dispersion`.
        """
        dispersion = self._null_dispersion
        fit = Family.fit(self._divided_by(dispersion), design, ridge, start)
        dispersion *= self._share_left(fit.deviance * dispersion)
        fit = Family.fit(self._divided_by(dispersion), design, ridge, fit.coefficients)
        share = self._share_left(fit.deviance * dispersion)
        return fit._replace(deviance=self._null_deviance / self._null_dispersion * math.log(share))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._divided_by(self._search_dispersion(scores)).working_values(scores)

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms that single out rows whose target is 0."""
        scaled = self._divided_by(math.exp(self.intercept))
        return separating_terms(scaled, design, scores, np.where(self.y == 0, -1, 0))

    def _search_dispersion(self, scores: np.ndarray) -> float:
        """Shrink the constant model's dispersion in step with the deviance.

        Fits can be compared on this scale. Pearson's statistic jumps from one fit to the next,
        and the mean deviance is far too low where most counts are 0.
        """
        return self._null_dispersion * self._share_left(self.weights @ self.losses(scores))

    def _share_left(self, deviance: float) -> float:
        return max(deviance / self._null_deviance, _LEAST_SHARE)

    def _divided_by(self, dispersion: float) -> Self:
        return replace(self, weights=self.weights / dispersion)

    @cached_property
    def _saturated(self) -> np.ndarray:
        return xlogy(self.y, self.y) - self.y

    @cached_property
    def _null_deviance(self) -> float:
        return max(float(self.weights @ self.losses(np.array(self.intercept))), 1e-300)

    @cached_property
    def _null_dispersion(self) -> float:
        return self.dispersion(np.array(self.intercept), 1)


def _means(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(scores, _HIGHEST_SCORE))


class Poisson(Regression):
    """The link is the logarithm, so effects multiply and predictions are positive."""

    kind = family_name = "poisson"
    variance_power = 1
    weight_is_exposure = True
    measure, measure_title = "d2", "Deviance explained"
    ratio, log_link = "rate_ratio", True
    baseline, baseline_title = "poisson", "Poisson regression"

    def encode(self, y: Any) -> np.ndarray:
        values = super().encode(y)
        if (values < 0).any():
            raise ValueError(
                f"The family 'poisson' needs a target of 0 or more, but {self} has "
                f"{_first(y, values, values < 0)}."
            )
        return values

    def read_weights(self, sample_weight: Any, rows: int) -> np.ndarray:
        if sample_weight is not None:
            exposures = np.asarray(sample_weight, dtype=float).ravel()
            if (faulty := ~(exposures > 0)).any():
                raise ValueError(
                    "With the family 'poisson' a weight is an exposure and must be positive, but "
                    f"there is {_first(sample_weight, exposures, faulty)}."
                )
        return super().read_weights(sample_weight, rows)

    def check_variety(self, y: np.ndarray, rows: str) -> None:
        if len(y) and not y.any():
            raise ValueError(f"The target is zero in every row of {rows}, so it has no logarithm.")
        super().check_variety(y, rows)

    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
        copies = np.ones(len(rows.y)) if rows.copies is None else rows.copies
        return QuasiPoisson(rows.y, rows.weights, copies, solver=solver)

    def deviances(self, y: np.ndarray, means: np.ndarray | float) -> np.ndarray:
        return 2 * kl_div(y, means)

    def model(self, record: Record) -> PoissonPolynomial:
        return PoissonPolynomial(record)

    def degrees_of_freedom(self, rows: float, terms: int) -> float:
        return math.inf

    def printing_tolerance(self, statistics: Statistics) -> float:
        """Keep a prediction within one per cent."""
        return 0.009

    @property
    def inverse_link(self) -> tuple[Expression, ...]:
        return (apply("exp", Score()),)

    @property
    def description(self) -> str:
        return "The target is a count, a rate or a positive amount."

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("z",)

    @property
    def left_sides(self) -> tuple[str, ...]:
        return (f"ln(mean {quoted(self.subject)})",)

    def score_title(self, index: int) -> str:
        return f"Logarithm of the predicted {self.subject}"


def _first(given: Any, values: np.ndarray, faulty: np.ndarray) -> str:
    """Name the first faulty value and its row: by its index if it has one, else from 0."""
    place = int(faulty.argmax())
    row = given.index[place] if isinstance(given, pd.Series | pd.DataFrame) else place
    return f"{values[place]:g} in row {row}"


class PoissonPolynomial(RegressionPolynomial):
    """A model of a count, a rate or a positive amount. The polynomial is the mean's logarithm."""

    _task_type = Poisson

    def _fit_line(self) -> str:
        found = self._record.statistics
        dispersion = "unknown" if found.dispersion is None else f"{found.dispersion:,.4g}"
        return (
            f"Rows {found.rows:,.10g}, terms {self.n_terms}. On these rows: deviance explained "
            f"{self.performance():.4f}, dispersion {dispersion}, which the intervals allow for."
        )
