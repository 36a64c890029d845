"""From the searches' formulas to the front, with its chosen member and the evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ..export import term_names
from ..folds import PARTS
from ..model import FittedFormula, Resampling, Shrinkage
from ..search import Problem
from ..training import FEWEST_PATTERNS
from ._held_out import HeldOut
from ._projection import RIDGE, Projected, Projection
from ._reference import Reference
from ._rule import LEVEL, chosen_size, linear_p_value, signal_p_value, sums_by
from ._sample import Fold, pooled

_ONE_STANDARD_ERROR = 0.16
"""The p-value under which a formula is said to beat the ridge."""
_MOST_CASES = 10_000
"""More cases than this take too long to permute one by one."""


def projected_front(
    problem: Problem, folds: Sequence[Fold], whole: Fold, seed: int, notices: list[str]
) -> list[Any]:
    """Fit the formula of each size that comes nearest to the reference, and choose one."""
    family, units = problem.fitter.family, problem.data.units(problem.rows)
    reference = Reference(problem, folds, whole, rows_per_unit=len(units) / (units.max() + 1))
    longest = max(len(sample.found.formulas) for sample in (*folds, whole)) - 1
    others = [*reference.linear, *(term for fold in folds for term in fold.found.terms)]
    projection = Projection(
        problem.grammar, whole, others, reference.scores, reference.noise, reference.winsorised
    )
    path = projection.path(longest)
    held_out, shortest = HeldOut(problem, folds, reference, longest), min(path)
    estimates = _estimates(problem, whole, path, held_out)

    gain = held_out.gain_p_value(
        pooled(folds, reference.fold_scores), held_out.scores[shortest], units
    )
    p_value = signal_p_value(_linear_p_value(problem, units, seed), gain)
    distances = {size: path[size].distance for size in estimates}
    # A probability is bounded. In a number, each further term is one more that is unbounded.
    least = 1 if problem.task.labels else 2
    guess = chosen_size(distances, family.weights.sum(), family.basis.shape[1], least)
    sound = [size for size in estimates if held_out.losses[size] < held_out.losses[shortest]]
    has_signal = p_value <= LEVEL and bool(sound)
    chosen = min(sound, key=lambda size: abs(size - guess)) if has_signal else shortest

    front, best = {}, -np.inf
    for size, estimate in estimates.items():
        performance = estimate.statistics.measures[problem.task.measure]
        if size in (chosen, guess) or (size > 0 and performance > best):
            front[size], best = estimate, max(best, performance)
    columns = front[chosen].formula.columns
    ridge = pooled(folds, reference.ridge_scores)
    beats_ridge = held_out.gain_p_value(held_out.scores[chosen], ridge, units) < _ONE_STANDARD_ERROR
    resampling = Resampling(
        folds=len(folds),
        chosen_terms=chosen,
        has_signal=has_signal,
        losses=tuple(held_out.losses),
        scores=tuple(held_out.measures),
        linear_score=held_out.measure(ridge),
        beats_linear=beats_ridge if reference.has_all_linear_terms else None,
        stability=held_out.stability() if has_signal else dict.fromkeys(columns, 1.0),
        stand_ins=held_out.stand_ins(columns),
        p_value=p_value,
        best_guess=() if has_signal else tuple(term_names(front[guess].formula)),
        tried_curves=problem.grammar.max_degree > 1 or bool(problem.settings.bends),
    )
    return [
        problem.model(path[size].polynomial, None, estimate, resampling, notices)
        for size, estimate in front.items()
    ]


def _estimates(
    problem: Problem, whole: Fold, path: dict[int, Projected], held_out: HeldOut
) -> dict[int, FittedFormula]:
    """Estimate the formula of each size, up to the first that separates the classes."""
    estimates: dict[int, FittedFormula] = {}
    for size, member in path.items():
        # Mixed rows have had their say in the intercept, but the real rows' mean should be met.
        scores = whole.family.model_scores(whole.own(whole.calibrated(member.fit.scores)))
        shrinkage = Shrinkage(problem.rows, scores, RIDGE) if size > min(path) else None
        errors = held_out.errors(size, member.fit.scores)
        estimates[size] = problem.estimate(member.polynomial, shrinkage=shrinkage, errors=errors)
        if estimates[size].statistics.measures.get("auc", 0) > 1 - 1e-12:
            break
    return estimates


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
