"""The standard errors of a formula, with the allowance for its search if it had one."""

from typing import Any, NamedTuple

import numpy as np

from ..glm import Design, Family
from ._candidates import Others
from ._influence import Influence, Units
from ._posterior import LinearTerm, Posterior, bounded_z, prior_variances, prior_weights

LEAST_FREEDOM = 1.5
"""With fewer degrees of freedom, a coefficient rests on one or two units, and gets no interval."""
_OTHERS_RIDGE = 1.0
_FLAT = 1e6
"""The prior variance, in squared standard errors, of a coefficient that was not chosen."""

Table = tuple[tuple[float | None, ...], ...]


class Searched(NamedTuple):
    """The `others` that a search passed over, and the `tries` of `Posterior`."""

    others: Others
    tries: np.ndarray


class Estimate(NamedTuple):
    """A design with its standardised coefficients, of the shape (scores, 1 + terms).

    Only the `free` ones are not held at 0, and only the `bounded` ones have a finite estimate.
    """

    design: Design
    coefficients: np.ndarray
    free: np.ndarray
    bounded: np.ndarray


def uncertainty(
    family: Family, estimate: Estimate, units: Units, is_robust: bool, searched: Searched | None
) -> dict[str, Any]:
    """Give the fields of `Statistics` from which all intervals follow.

    After a search, the errors are those of the terms in a fit beside the other columns. A term
    stands in for any correlated column that was left out, and would otherwise get its effect.
    """
    design, coefficients, free, bounded = estimate
    matrix, own = design.matrix if free.all() else design.matrix[free], coefficients[:, free]
    size, ridge, fitted = len(matrix), np.zeros(len(matrix)), own
    shape, to_original = (*np.shape(family.intercept), -1), design.to_original_units()[:, free]
    if searched:
        others, count = searched.others.design.matrix[1:], len(searched.others.own)
        # What the terms can say of their own columns' linear terms stays theirs.
        gram, weighted = (matrix * family.weights) @ matrix.T, others[:count] * family.weights
        slopes = np.linalg.lstsq(gram, matrix @ weighted.T)[0].T
        matrix = np.vstack([matrix, others[:count] - slopes @ matrix, others[count:]])
        ridge = np.append(ridge, np.full(len(others), _OTHERS_RIDGE))
        own = np.pad(own, [(0, 0), (0, len(others))])
        fitted = np.atleast_2d(family.fit(matrix, ridge, own.reshape(shape)).coefficients)
    influence = Influence(family, matrix, (fitted @ matrix).reshape(shape), ridge, units)
    root = influence.sandwich_root() if is_robust else influence.model_root()
    to_terms = np.pad(to_original, [(0, 0), (0, len(matrix) - size)])
    freedom: list[Any] = [None] * len(free)
    if is_robust:
        freedom = influence.freedom(to_terms).round(2).clip(min=0).tolist()
        bounded = bounded & (np.array(freedom) >= LEAST_FREEDOM)
    errors, correlations = split_covariance(np.kron(family.basis, to_terms) @ root, bounded)
    fields = {"standard_errors": errors, "correlations": correlations, "freedom": tuple(freedom)}
    if not searched:
        return fields

    tries, wide = np.append(searched.tries[free], np.ones(len(others))), family.basis @ fitted
    spreads = np.hypot.reduce(np.kron(family.basis, np.eye(len(matrix))) @ root, axis=1)
    spreads, chosen = spreads.reshape(wide.shape) + 1e-300, tries > 0
    z, unseen = bounded_z(wide, spreads), searched.others.unseen * len(wide)
    weights = prior_weights(z[:, chosen].ravel(), np.tile(tries[chosen], len(z)), unseen)
    inflation, unexplained = 1.0, 0.0
    if len(z) == 1:
        variances = np.where(chosen, prior_variances(z[0], tries, weights), _FLAT * (1 + z[0] ** 2))
        errors_of_score = _score_errors(influence, root, fitted[0], own[0], variances, size)
        inflation, unexplained = np.nan_to_num(errors_of_score).clip(min=(1, 0)).tolist()
    posterior = Posterior(
        tuple(map(tuple, (family.basis @ (fitted - own) @ to_terms.T).tolist())),
        tuple(weights.round(6).tolist()),
        tuple(searched.tries.tolist()),
        _linear_terms(searched.others, slopes @ to_original.T, wide[:, size:], spreads[:, size:]),
        inflation,
    )
    return fields | {"posterior": posterior, "unexplained": unexplained}


def _linear_terms(
    others: Others, slopes: np.ndarray, coefficients: np.ndarray, errors: np.ndarray
) -> tuple[LinearTerm, ...]:
    """Put the figures of the own columns' linear terms into those columns' units."""
    found = []
    for place, factor in enumerate(others.own):
        mean, scale = others.design.means[1 + place], others.design.scales[1 + place]
        regression = slopes[place] * scale + mean * np.eye(slopes.shape[1])[0]
        parts = regression, coefficients[:, place] / scale, errors[:, place] / scale
        found.append(LinearTerm(factor, *(tuple(np.nan_to_num(part).tolist()) for part in parts)))
    return tuple(found)


def _score_errors(
    influence: Influence,
    root: np.ndarray,
    fitted: np.ndarray,
    own: np.ndarray,
    variances: np.ndarray,
    size: int,
) -> tuple[float, float]:
    """Split the mean squared distance of a formula's score from the truth, under the posterior.

    One part lies along its terms, which are the first `size`, and is given as a multiple of their
    variance. The other is what the columns that it lacks would add.
    """
    spreads = np.hypot.reduce(root, axis=1) + 1e-300
    correlations = (root / spreads[:, None]) @ (root / spreads[:, None]).T
    prior = np.diag(variances + 1e-9)
    kept = np.linalg.solve(prior + correlations, prior).T
    distance = fitted - own - (np.eye(len(kept)) - kept) @ bounded_z(fitted, spreads) * spreads
    squares = kept @ correlations * np.outer(spreads, spreads) + np.outer(distance, distance)
    gram, terms, others = influence.information, slice(size), slice(size, None)
    gram = gram / gram[0, 0]
    along_terms = gram[others, terms] @ np.linalg.pinv(gram[terms, terms]) @ gram[terms, others]
    unexplained = np.sum((gram[others, others] - along_terms) * squares[others, others])
    variance = np.sum(gram[terms, terms] * (root[terms] @ root[terms].T))
    along = np.sum(gram * squares) - unexplained
    return along / max(variance, along / _FLAT, 1e-300), unexplained


def split_covariance(root: np.ndarray, bounded: np.ndarray) -> tuple[Table, Table]:
    """Turn the root of a covariance into errors and correlations, score by score.

    Only the `bounded` coefficients get a standard error.
    """
    # Squares of the entries could overflow.
    lengths = np.hypot.reduce(root, axis=1, initial=0)
    directions = root / np.where(lengths > 0, lengths, 1)[:, None]
    below = np.tril_indices(len(bounded), -1)
    correlations = tuple(
        tuple(np.nan_to_num(block @ block.T)[below].tolist())
        for block in directions.reshape(-1, len(bounded), root.shape[1])
    )
    errors = lengths.reshape(-1, len(bounded)).astype(object)
    errors[:, ~bounded] = None
    return tuple(map(tuple, errors.tolist())), correlations
