"""The quasi-likelihood of a mean that is the exponential of the score (Wedderburn, 1974).

It assumes only that a row's variance is a power of its mean, over its weight, times a dispersion
that is estimated. The power 1 gives Poisson regression, and 2 gives gamma regression.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ._family import Family, Fit, separating_terms

_HIGHEST_SCORE = 300.0
"""Keeps the means finite, and their squares too, where a step of the solver goes too far."""
_LEAST_SHARE = 1e-12
"""With less than this share of the deviance left, a fit has only rounding errors to explain."""


@dataclass(frozen=True, eq=False)
class QuasiLikelihood(Family):
    """The variance grows like this `power` of the mean. A row stands for so many `observations`."""

    observations: np.ndarray
    power: float

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(super().__getitem__(rows), observations=self.observations[rows])

    def times(self, share: float) -> Self:
        return replace(super().times(share), observations=share * self.observations)

    @cached_property
    def intercept(self) -> float:
        mean = self.weights @ self.y / self.weights.sum()
        return math.log(mean) if mean > 0 else -_HIGHEST_SCORE

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's deviance."""
        return 2 * (self._saturated - self._quasi_likelihoods(scores))

    def negative_log_likelihood(self, scores: np.ndarray) -> float:
        return super().negative_log_likelihood(scores) / 2

    def working_values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the observed curvatures, with which the solver takes Newton's own steps."""
        observed = self.weights * self.y * _mean_to_the(1 - self.power, scores)
        expected = self.weights * _mean_to_the(2 - self.power, scores)
        return observed - expected, expected + (self.power - 1) * (observed - expected)

    def information(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        expected = self.weights * _mean_to_the(2 - self.power, scores)
        return self.hessian_of(design)(expected) / self.dispersion(scores, len(design))

    def dispersion(self, scores: np.ndarray, parameters: int) -> float:
        """Divide Pearson's statistic by its degrees of freedom."""
        freedom = self.observations[self.weights > 0].sum() - parameters
        residuals = (self.y - _mean_to_the(1, scores)) * _mean_to_the(-self.power / 2, scores)
        pearson = max(float(self.weights @ residuals**2), 1e-300)
        return pearson / freedom if freedom > 0 else math.inf

    def fit(self, design: np.ndarray, ridge: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Fit at the dispersion of the constant model, and again at that of the first fit.

        So neither the ridge nor the solver's tolerance depends on the target's unit. Like that of
        least squares, the deviance is a logarithm: its changes are those of the family's own
        deviance, divided by the `_search_dispersion`.
        """
        dispersion = self._null_dispersion
        fit = Family.fit(self._divided_by(dispersion), design, ridge, start)
        dispersion *= self._share_left(fit.deviance * dispersion)
        fit = Family.fit(self._divided_by(dispersion), design, ridge, fit.coefficients)
        return fit._replace(deviance=self.deviance(fit.scores))

    def deviance(self, scores: np.ndarray) -> float:
        share = self._share_left(self.weights @ self.losses(scores))
        return self._null_deviance / self._null_dispersion * math.log(share)

    def means(self, scores: np.ndarray) -> np.ndarray:
        return _mean_to_the(1, scores)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._divided_by(self._search_dispersion(scores)).working_values(scores)

    def diverging(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Flag the terms that single out rows whose target is 0."""
        if self.y.all():
            return super().diverging(design, scores)
        scaled = self._divided_by(math.exp(self.intercept))
        return separating_terms(scaled, design, scores, np.where(self.y == 0, -1, 0))

    def _search_dispersion(self, scores: np.ndarray) -> float:
        """Shrink the constant model's dispersion in step with the deviance.

        Fits can be compared on this scale. Pearson's statistic jumps from one fit to the next,
        and the mean deviance is far too low where most counts are 0.
        """
        return self._null_dispersion * self._share_left(self.weights @ self.losses(scores))

    def _share_left(self, deviance: float) -> float:
        return max((deviance + self._noise_deviance) / self._null_deviance, _LEAST_SHARE)

    def _divided_by(self, dispersion: float) -> Self:
        return replace(self, weights=self.weights / dispersion)

    def _quasi_likelihoods(self, scores: np.ndarray) -> np.ndarray:
        """Integrate (y - mean) / variance over the mean."""
        first, second = (
            _mean_to_the(exponent, scores) / exponent if exponent else scores
            for exponent in (1 - self.power, 2 - self.power)
        )
        return self.y * first - second

    @cached_property
    def _saturated(self) -> np.ndarray:
        return self._quasi_likelihoods(np.log(np.maximum(self.y, 1e-300)))

    @cached_property
    def _null_deviance(self) -> float:
        deviance = float(self.weights @ self.losses(np.array(self.intercept)))
        return max(deviance + self._noise_deviance, 1e-300)

    @property
    def _noise_deviance(self) -> float:
        return self.noise * float(self.observations.sum())

    @cached_property
    def _null_dispersion(self) -> float:
        return self.dispersion(np.array(self.intercept), 1) + self.noise


def _mean_to_the(exponent: float, scores: np.ndarray) -> Any:
    return np.exp(np.minimum(exponent * scores, _HIGHEST_SCORE)) if exponent else 1.0
