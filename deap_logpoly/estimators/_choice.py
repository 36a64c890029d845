"""From the folds to the last search's problem, and from its archive to the front."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ..export import term_names
from ..folds import PARTS
from ..model import Resampling
from ..polynomial import Polynomial
from ..search import Prices, Problem, chance_gain, is_aliased
from ..training import FEWEST_PATTERNS
from ._held_out import HeldOut
from ._reference import Reference
from ._rule import (
    LEVEL,
    gain_p_value,
    linear_p_value,
    prices_against,
    signal_p_value,
    sums_by,
)
from ._sample import Fold, pooled, pooled_rows

_ONE_STANDARD_ERROR = 0.16
"""The p-value under which a formula is said to beat the ridge."""
_MOST_CASES = 10_000
"""More cases than this take too long to permute one by one."""


class Choice:
    """What the folds decide: the reference, whether there is any signal, and the price of a term.

    Attributes
    ----------
    problem
        That of the last search, which comes as near to the reference as the prices allow.
    starts
        The folds' formulas, from which it may start.
    """

    def __init__(self, problem: Problem, folds: Sequence[Fold], seed: int) -> None:
        self._folds, self._units = folds, problem.data.units(problem.rows)
        self._held_out = problem.family[pooled_rows(folds)]
        self._reference = reference = Reference(problem, folds, self._units)
        bases = pooled(folds, [fold.base for fold in folds])
        gain = self._gain_p_value(pooled(folds, reference.fold_scores), bases)
        self._p_value = signal_p_value(_linear_p_value(problem, self._units, seed), gain)
        self._has_signal = self._p_value <= LEVEL

        grammar, (_, scores, family) = problem.grammar, reference.predictions(with_target=False)
        required = grammar.completed([]).ordered()
        nearest = reference.whole.fitted(required, family, reference.whole.seen, ridge=0.0)
        distance = max(family.deviance(nearest) - family.deviance(scores), 1e-9)
        # Without a signal a term costs all that there is to gain, so that none is worth it.
        prices = Prices(cost=distance, factor=distance, knot=0, column=0)
        if self._has_signal:
            rows, coefficients = family.weights.sum(), family.basis.shape[1]
            chance = chance_gain(problem.data)
            prices = prices_against(distance, reference.trust, rows, coefficients, chance)
        self.problem = problem.against(reference.predictions(self._has_signal), prices)
        starts = (grammar.completed(grammar.repaired(one)) for one in reference.formulas)
        self.starts = list(filter(grammar.can_write, dict.fromkeys(starts)))

    def front(self, members: Sequence[tuple[Polynomial, int]], notices: list[str]) -> list[Any]:
        """Make the models of the archive's polynomials and sizes. The least criterion is chosen."""
        problem, reference = self.problem, self._reference
        shortest = problem.grammar.completed([])
        fits = problem.cache.fitted([polynomial for polynomial, _ in members])
        sizes: dict[Polynomial, int | None] = {
            polynomial: size
            for polynomial, size in members
            if not is_aliased(problem.fitter.design(polynomial.ordered())[:, : len(self._units)])
        }
        longer = [polynomial for polynomial in sizes if len(polynomial) > len(shortest)]
        best = min(longer, key=lambda polynomial: fits[polynomial].criterion, default=shortest)
        has_signal = self._has_signal and bool(longer)
        if not has_signal and shortest not in sizes:
            sizes = {shortest: None} | sizes
        chosen = best if has_signal else shortest

        held_out = HeldOut(problem, self._folds, reference, max(map(len, sizes)))
        estimates = {
            one: problem.estimate(one, errors=held_out.errors(len(one), problem.scores(one)))
            for one in sizes
        }
        columns = estimates[chosen].formula.columns
        ridge = pooled(self._folds, reference.ridge_scores)
        beats_ridge = self._gain_p_value(held_out.scores[len(chosen)], ridge) < _ONE_STANDARD_ERROR
        resampling = Resampling(
            folds=len(self._folds),
            chosen_terms=len(chosen),
            has_signal=has_signal,
            losses=tuple(held_out.losses),
            scores=tuple(held_out.measures),
            linear_score=held_out.measure(ridge),
            beats_linear=beats_ridge if reference.has_all_linear_terms else None,
            stability=held_out.stability() if has_signal else dict.fromkeys(columns, 1.0),
            stand_ins=held_out.stand_ins(columns),
            p_value=self._p_value,
            best_guess=() if has_signal else tuple(term_names(estimates[best].formula)),
            tried_curves=problem.grammar.max_degree > 1 or bool(problem.settings.bends),
        )
        return [
            problem.model(polynomial, size, estimates[polynomial], resampling, notices)
            for polynomial, size in sizes.items()
        ]

    def _gain_p_value(self, scores: np.ndarray, other: np.ndarray) -> float:
        """Test whether some scores of the held-out rows beat `other` ones."""
        family, units = self._held_out, self._units[pooled_rows(self._folds)]
        return gain_p_value(family.losses(other) - family.losses(scores), family.weights, units)


def criterion_front(problem: Problem, front: list[Any], seed: int, notices: list[str]) -> list[Any]:
    """Without folds, add the shortest formula if it is the best by the criterion.

    The constant joins only if the test finds no signal, as few rows cannot pay for any term.
    """
    shortest = problem.grammar.completed([])
    if min(model.n_terms for model in front) <= len(shortest):
        return front
    model = problem.model(shortest, notices=notices)
    if model.criterion > min(other.criterion for other in front):
        return front
    units = problem.data.units(problem.rows)
    has_signal = not shortest and _linear_p_value(problem, units, seed) <= LEVEL
    return front if has_signal else [model, *front]


def _linear_p_value(problem: Problem, units: np.ndarray, seed: int) -> float:
    """Test the ranks of the plain columns, which neither outliers nor the target have shaped."""
    data, fitter, family = problem.data, problem.fitter, problem.fitter.family
    required = problem.grammar.completed([]).ordered()
    design = fitter.design(required)
    scores = family.fit(design, problem.criterion.ridges(required)).scores
    residuals = np.atleast_2d(family.working_values(scores)[0])
    variances = family.expecting(scores).working_values(scores)[1]
    weights = variances.clip(min=1e-9 * variances.max()) if scores.ndim == 1 else family.weights
    linear = rankdata([fitter.values[index] for index in problem.forms.plainest], axis=1)
    # Only what the required terms leave of a linear term can score. Rounding clears one that they
    # span.
    slopes = np.linalg.lstsq((design * weights**0.5).T, (linear * weights**0.5).T)[0]
    linear = (linear - slopes.T @ design).round(6)

    patterns = data.input_patterns(problem.rows)
    counts = data.rows[problem.rows].observations.round().astype(int)
    levels = max(map(len, problem.forms.plainest_of.values()))
    is_coarse = patterns.max() + 1 < min(len(patterns), max(FEWEST_PATTERNS, PARTS * levels))
    are_cases = data.given.groups is None and (counts == family.weights).all()
    if is_coarse and are_cases and counts.sum() <= _MOST_CASES:
        # Whole levels that change places would show nothing, so the merged cases are parted again.
        rows = np.repeat(np.arange(len(counts)), counts)
        residuals, weights = (residuals / counts)[:, rows], (weights / counts)[rows]
        return linear_p_value(linear[:, rows], residuals, weights, np.arange(len(rows)), seed)
    # Rows with equal inputs may be copies or repeated measurements, so they move as one.
    rows = np.unique(patterns, return_index=True)[1]
    residuals, weights = sums_by(patterns, residuals), np.bincount(patterns, weights)
    return linear_p_value(linear[:, rows], residuals, weights, units[rows], seed)
