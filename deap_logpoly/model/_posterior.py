"""The allowance for a search: what a table's own z values say about the truth behind each.

A search keeps the terms that chance has favoured. A posterior is not misled by that, as long as its
prior is true of all the candidates. So the prior is learnt from those, as a mixture of zero and of
normal distributions. That is adaptive shrinkage (Stephens, 2017).
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from ..factors import Factor

_VARIANCES = np.array([0.0, 1.0, 4.0, 16.0, 64.0])
_PRIOR_COUNTS = np.array([1.0, 0.5, 0.5, 0.5, 0.5])
"""A few columns cannot rule out any size of effect, so each size starts with some weight."""
_STEPS = 30
_GRID = np.linspace(-7, 7, 281)
CERTAIN = 1000
"""From this z value on, the prior changes no printed digit."""


@dataclass(frozen=True)
class LinearTerm:
    """A column's linear term, where a formula has only other forms, which may be the wrong ones.

    Attributes
    ----------
    slopes
        Those of its regression on the intercept and the formula's terms.
    coefficients, errors
        For each score, the coefficient of what that regression leaves, and its standard error.
    """

    factor: Factor
    slopes: tuple[float, ...]
    coefficients: tuple[float, ...]
    errors: tuple[float, ...]

    def times(self, slope: float) -> "LinearTerm":
        """Follow a score that is multiplied by a slope."""
        scaled = (tuple(slope * one for one in row) for row in (self.coefficients, self.errors))
        return LinearTerm(self.factor, self.slopes, *scaled)


@dataclass(frozen=True)
class Posterior:
    """What a formula's intervals need to allow for its search.

    Attributes
    ----------
    offsets
        Shaped like the coefficients: what they lack of an unshrunk fit beside the other columns.
    weights
        The prior's weight on each size of effect, from none.
    tries
        For each coefficient, how many terms of its kind the search could try for each linear one.
        It is 0 for the intercept and for a required term, which were not chosen.
    linear_terms
        Those that the formula's own columns lack.
    inflation
        The mean squared error of the score, over the variance that the standard errors give it,
        and at least 1.
    """

    offsets: tuple[tuple[float, ...], ...]
    weights: Annotated[tuple[float, ...], Field(min_length=5, max_length=5)]
    tries: tuple[float, ...]
    linear_terms: tuple[LinearTerm, ...]
    inflation: float

    def interval(self, z: float, tries: float, shares: np.ndarray) -> np.ndarray:
        """Give two quantiles of the true z value behind an observed one.

        A prior that suits the many small effects shrinks the greatest too much. So the end that is
        further from 0 moves only halfway from where it would be without one.
        """
        variances, chances = _components(np.array([z]), np.array([tries]), np.array(self.weights))
        kept = variances[0, 1:] / (1 + variances[0, 1:])
        grid = np.sort((z * kept[:, None] + _GRID).ravel())
        below = ndtr((grid[:, None] - z * kept) / np.sqrt(kept)) @ chances[0, 1:]
        # The chance of no effect at all is a step at 0.
        negative, positive = (np.interp(shares - step, below, grid) for step in (0, chances[0, 0]))
        ends, outer = np.where(negative < 0, negative, positive.clip(min=0)), int(z > 0)
        ends[outer] = (ends[outer] + z + ndtri(shares[outer])) / 2
        return ends


def bounded_z(estimates: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Divide estimates by their errors, which an exact fit leaves at nearly 0."""
    return np.nan_to_num(estimates / np.maximum(errors, abs(estimates) / CERTAIN))


def prior_weights(z: np.ndarray, tries: np.ndarray, unseen: int) -> np.ndarray:
    """Fit the mixture by expectation and maximisation. The `unseen` candidates count as idle."""
    counts = _PRIOR_COUNTS + unseen * (_VARIANCES == 0)
    weights = _PRIOR_COUNTS / _PRIOR_COUNTS.sum()
    likelihoods = _components(z, tries, np.ones(len(weights)))[1]
    for _ in range(_STEPS):
        totals = counts + weights * (likelihoods.T @ (1 / (likelihoods @ weights)))
        weights = totals / totals.sum()
    return weights


def prior_variances(z: np.ndarray, tries: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give each z value the variance of the one normal prior that stands in for the mixture."""
    variances, chances = _components(z, tries, weights)
    kept = (chances * variances / (1 + variances)).sum(axis=1)
    return kept / (1 - kept)


def _components(
    z: np.ndarray, tries: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each z value the variances of the prior's parts, and the chance that it is from each."""
    variances = np.tile(_VARIANCES, (len(z), 1))
    variances[:, -1] = np.maximum(variances[:, -1], z**2)
    chances = weights * np.exp(-(z[:, None] ** 2) / (2 + 2 * variances)) / np.sqrt(1 + variances)
    chances[:, 0] *= tries
    return variances, chances / chances.sum(axis=1, keepdims=True)
