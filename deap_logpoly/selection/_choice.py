"""From the searches' formulas to the front, with its chosen member and the evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ..export import term_names
from ..model import Resampling, Shrinkage
from ..search import Problem
from ._folds import units_of
from ._held_out import HeldOut
from ._projection import RIDGE, Projected, Projection
from ._reference import Reference
from ._rule import LEVEL, chosen_size, lines_p_value, signal_p_value
from ._sample import Sample, pooled

_ONE_STANDARD_ERROR = 0.16
"""The p-value under which a formula is said to beat the ridge."""


def projected_front(
    problem: Problem, folds: Sequence[Sample], whole: Sample, seed: int
) -> tuple[list[Any], Resampling]:
    """Fit the formula of each size that comes nearest to the reference, and choose one."""
    family, units = problem.fitter.family, units_of(problem.data, problem.rows)
    reference = Reference(problem, folds, whole, rows_per_unit=len(units) / (units.max() + 1))
    longest = max(len(sample.found.formulas) for sample in (*folds, whole)) - 1
    others = [*reference.lines, *(term for fold in folds for term in fold.found.terms)]
    projection = Projection(
        problem.grammar, whole, others, reference.scores, reference.noise, reference.tamed
    )
    path = projection.path(longest)
    held_out, shortest = HeldOut(problem, folds, reference, longest), min(path)
    models = _models(problem, whole, path, held_out)

    gain = held_out.gain_p_value(
        pooled(folds, reference.fold_scores), held_out.scores[shortest], units
    )
    p_value = signal_p_value(_lines_p_value(problem, units, seed), gain)
    distances = {size: path[size].distance for size in models}
    # A probability is bounded. In a number, each further term is one more that can go wild.
    least = 1 if problem.task.has_classes else 2
    guess = chosen_size(distances, family.weights.sum(), family.basis.shape[1], least)
    sound = [size for size in models if held_out.losses[size] < held_out.losses[shortest]]
    has_signal = p_value <= LEVEL and bool(sound)
    chosen = min(sound, key=lambda size: abs(size - guess)) if has_signal else shortest

    front, best = {}, -np.inf
    for size, model in models.items():
        if size in (chosen, guess) or (size > 0 and model.performance() > best):
            front[size], best = model, max(best, model.performance())

    ridge = pooled(folds, reference.ridge_scores)
    beats_ridge = held_out.gain_p_value(held_out.scores[chosen], ridge, units) < _ONE_STANDARD_ERROR
    return list(front.values()), Resampling(
        folds=len(folds),
        chosen_terms=chosen,
        has_signal=has_signal,
        losses=tuple(held_out.losses),
        shrunk_losses=tuple(held_out.losses),
        scores=tuple(held_out.measures),
        linear_score=held_out.measure(ridge),
        beats_linear=beats_ridge if reference.has_all_lines else None,
        stability=held_out.stability() if has_signal else dict.fromkeys(front[chosen].columns, 1.0),
        stand_ins=held_out.stand_ins(front[chosen].columns),
        p_value=p_value,
        best_guess=() if has_signal else tuple(term_names(front[guess].formula)),
        tried_curves=problem.settings.max_degree > 1 or bool(problem.settings.bends),
    )


def _models(
    problem: Problem, whole: Sample, path: dict[int, Projected], held_out: HeldOut
) -> dict[int, Any]:
    """Make the model of each size, up to the first that separates the classes."""
    models: dict[int, Any] = {}
    for size, member in path.items():
        # Mixed rows have had their say in the intercept, but the real rows' mean should be met.
        scores = whole.family.model_scores(whole.own(whole.calibrated(member.fit.scores)))
        shrinkage = Shrinkage(problem.rows, scores, RIDGE) if size > min(path) else None
        model = problem.model(member.polynomial, None, shrinkage)
        models[size] = model.with_errors(held_out.errors(size, member.fit.scores))
        if problem.task.has_classes and model.performance() > 1 - 1e-12:
            break
    return models


def criterion_front(problem: Problem, front: list[Any], seed: int) -> list[Any]:
    """Without folds, add the shortest formula if it is the best by the criterion.

    The constant joins only if the test finds no signal, as few rows cannot pay for any term.
    """
    shortest = problem.grammar.completed([])
    if min(model.n_terms for model in front) <= len(shortest):
        return front
    model = problem.model(shortest)
    if model.criterion > min(other.criterion for other in front):
        return front
    units = units_of(problem.data, problem.rows)
    has_signal = not shortest and _lines_p_value(problem, units, seed) <= LEVEL
    return front if has_signal else [model, *front]


def _lines_p_value(problem: Problem, units: np.ndarray, seed: int) -> float:
    """Test the ranks of the plain columns, which neither outliers nor the target have shaped."""
    fitter, family = problem.fitter, problem.fitter.family
    lines = rankdata([fitter.values[index] for index in problem.forms.plainest], axis=1)
    lines -= np.average(lines, axis=1, weights=family.weights)[:, None]
    required = problem.grammar.completed([]).ordered()
    scores = family.fit(fitter.design(required), problem.criterion.ridges(required)).scores
    return lines_p_value(lines, np.atleast_2d(family.working_values(scores)[0]), units, seed)
