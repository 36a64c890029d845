"""How far each independent unit moves a fit, and what follows: errors and left-out scores."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..glm import Family
from ..training import Rows

_MOST_LEVERAGE = 0.99


class Units(NamedTuple):
    """The independent units of some fitted rows, each made of shares of those.

    Attributes
    ----------
    numbers, places, shares
        For each part: its unit, its fitted row, and its share of that row's weight.
    counts
        How many units each one stands for. A row with a count of cases is that many equal units.
    are_cases
        Whether all are such cases, so that a likelihood of classes gives their variance.
    """

    numbers: np.ndarray
    places: np.ndarray
    shares: np.ndarray
    counts: np.ndarray
    are_cases: bool

    @classmethod
    def of(cls, given: Rows, places: np.ndarray, fitted: Rows) -> "Units":
        """Find those of the `fitted` rows, among which the `given` ones have these `places`."""
        if given.units is None:
            each = np.arange(len(fitted.y))
            return cls(each, each, 1 / fitted.observations, fitted.observations, are_cases=True)
        numbers, labels = pd.factorize(given.units)
        owners, pairs = pd.factorize(numbers * len(fitted.y) + places)
        (numbers, places), weights = (
            divmod(pairs, len(fitted.y)),
            np.bincount(owners, given.weights),
        )
        shares = weights / np.bincount(places, weights)[places]
        return cls(numbers, places, shares, np.ones(len(labels)), are_cases=False)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Add up values of the shape (..., fitted rows) into the shape (..., units)."""
        if self.are_cases:
            return values * self.shares
        return np.array([np.bincount(self.numbers, v[self.places] * self.shares) for v in values])


class Influence:
    """The fit of a design `matrix` under a `ridge`, which has these `scores`.

    Attributes
    ----------
    information
        Fisher's, about the coefficients of all scores.
    """

    def __init__(
        self,
        family: Family,
        matrix: np.ndarray,
        scores: np.ndarray,
        ridge: np.ndarray,
        units: Units,
    ) -> None:
        dispersion = np.nan_to_num(family.dispersion(scores, len(matrix)), posinf=1.0)
        self._residuals = np.atleast_2d(family.working_values(scores)[0]) / dispersion
        variances = family.expecting(scores).working_values(scores)[1]
        self.information = family.hessian_of(matrix)(variances) / dispersion
        self.information += np.diag(np.tile(ridge, len(self._residuals)))
        self._half = self._own_half = _inverse_root(self.information)
        self._matrix, self._scores, self._units = matrix, scores, units
        self._variances = variances / dispersion
        if scores.ndim > 1:  # With several scores, the leverages are those of least squares.
            self._variances = family.weights
            self._own_half = _inverse_root((matrix * family.weights) @ matrix.T + np.diag(ridge))

    def model_root(self) -> np.ndarray:
        """Give R, with R R' the covariance of the coefficients if the family's variance holds."""
        return self._half

    def sandwich_root(self) -> np.ndarray:
        """Give that R from the units' own residuals (Liang and Zeger, 1986).

        A fit pulls a unit's residuals in by its leverage, so they are scaled up again, as in HC2.
        """
        steps, _, leverages = self._steps()
        if len(self._residuals) > 1:
            steps = np.vstack([self._units.totals(self._matrix * row) for row in self._residuals])
            steps = self._half.T @ steps
        steps *= np.sqrt(self._units.counts / (1 - leverages))
        values, vectors = np.linalg.eigh(steps @ steps.T)
        return self._half @ (vectors * np.sqrt(values.clip(min=0)))

    def freedom(self, combinations: np.ndarray) -> np.ndarray:
        """Give the sandwich's degrees of freedom for some combinations of the coefficients.

        That is one less than the effective number of units behind each (Carter and others, 2017).
        """
        directions = combinations @ self._own_half
        directions /= abs(directions).max(axis=1, keepdims=True) + 1e-300
        parts = self._units.totals(
            (directions @ self._own_half.T @ self._matrix) ** 2 * self._variances
        )
        parts /= parts.max(axis=1, keepdims=True) + 1e-300
        counts = self._units.counts
        effective = (parts @ counts) ** 2 / (parts**2 @ counts + 1e-300)
        return np.minimum(effective - 1, counts.sum() - len(self._matrix) * self._units.are_cases)

    def left_out_scores(self) -> np.ndarray:
        """Score each row by one Newton step towards the fit without its unit."""
        _, moves, leverages = self._steps()
        places, scores = self._units.places, self._scores.copy()
        scores[places] -= moves / (1 - leverages[self._units.numbers])
        return scores

    def _steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give each unit's pull on the whitened coefficients, that on its rows, and its leverage.

        A unit of several rows has the leverage along its own pull.
        """
        units, whitened = self._units, self._own_half.T @ self._matrix
        steps = units.totals(whitened * self._residuals[0])
        if units.are_cases:
            reach = np.einsum("tr,tr->r", whitened, whitened) * units.shares
            moves, leverages = reach * self._residuals[0], reach * self._variances
        else:
            moves = np.einsum("tr,tr->r", whitened[:, units.places], steps[:, units.numbers])
            squares = moves**2 * self._variances[units.places] * units.shares
            leverages = np.bincount(units.numbers, squares) / ((steps**2).sum(axis=0) + 1e-300)
        return steps, moves, leverages.clip(max=_MOST_LEVERAGE)


def _inverse_root(information: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(information)
    return vectors / np.sqrt(np.maximum(values, max(1e-15 * values[-1], 1e-12)))
