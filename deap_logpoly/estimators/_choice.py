"""From the folds to the last search's problem, and from its archive to the front."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..export import term_names
from ..model import Decision, Resampling
from ..polynomial import Polynomial
from ..running import Deadline
from ..search import Prices, Problem, chance_gain, is_aliased
from ..tasks import Linked
from ._held_out import HeldOut
from ._reference import Reference
from ._rule import LEVEL, prices_against, surviving_share
from ._sample import Fold, pooled, pooled_rows
from ._signal import gain_p_value, signal_p_value

_ONE_STANDARD_ERROR = 0.16
"""The p-value under which a formula is said to beat the ridge."""

Members = Sequence[tuple[Polynomial, int]]
"""The polynomials of an archive, with their sizes."""


class Choice:
    """What the folds decide: the reference, whether there is any signal, and the price of a term.

    Attributes
    ----------
    problem
        That of the last search, which comes as near to the reference as the prices allow.
    starts
        The folds' formulas, from which it may start.
    """

    def __init__(
        self, problem: Problem, folds: Sequence[Fold], seed: int, law: Polynomial | None
    ) -> None:
        self._folds, self._units = folds, problem.data.units(problem.rows)
        self._held_out = problem.family[pooled_rows(folds)]
        self._reference = reference = Reference(problem, folds, [law.ordered()] if law else [])
        bases = pooled(folds, [fold.base for fold in folds])
        gain = self._gain_p_value(pooled(folds, reference.fold_scores), bases)
        self._p_value = signal_p_value(problem, gain, seed)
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

    def front(self, members: Members, notices: list[str], deadline: Deadline) -> list[Any]:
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

        held_out = HeldOut(problem, self._folds, reference, max(map(len, sizes)), len(chosen))
        estimates = {
            one: problem.estimate(one, errors=held_out.errors(one, problem.scores(one)))
            for one in _in_time([chosen, best], sizes, deadline, notices)
        }
        columns = estimates[chosen].formula.columns
        ridge = pooled(self._folds, reference.ridge_scores)
        beats_ridge = self._gain_p_value(held_out.scores[len(chosen)], ridge) < _ONE_STANDARD_ERROR
        # A table that has passed the test had some chance on its side, which its folds share.
        share = surviving_share(self._p_value) if has_signal else 1.0
        base = held_out.measures[len(shortest)]
        *scores, linear_score = (
            min(score, base + share * (score - base))
            for score in [*held_out.measures, held_out.measure(ridge)]
        )
        has_curves = problem.grammar.max_degree > 1 or bool(problem.settings.bends)
        resampling = Resampling(
            folds=len(self._folds),
            losses=tuple(held_out.losses),
            scores=tuple(scores),
            linear_score=linear_score,
            beats_linear=beats_ridge if reference.has_all_linear_terms else None,
            stability=held_out.stability() if has_signal else dict.fromkeys(columns, 1.0),
            stand_ins=held_out.stand_ins(columns),
            tried_curves=has_curves and not isinstance(problem.task, Linked),
            optimism=held_out.optimism,
        )
        guess = () if has_signal else tuple(term_names(estimates[best].formula))
        findings = {
            "decision": Decision(len(chosen), has_signal, self._p_value, guess),
            "resampling": resampling,
        }
        return [
            problem.model(polynomial, size, estimates[polynomial], notices, **findings)
            for polynomial, size in sizes.items()
            if polynomial in estimates
        ]

    def _gain_p_value(self, scores: np.ndarray, other: np.ndarray) -> float:
        """Test whether some scores of the held-out rows beat `other` ones."""
        family, units = self._held_out, self._units[pooled_rows(self._folds)]
        return gain_p_value(family.losses(other) - family.losses(scores), family.weights, units)


def criterion_front(
    problem: Problem, members: Members, seed: int, notices: list[str], deadline: Deadline
) -> list[Any]:
    """Make the front without folds. The test of a signal is the same, but for the held-out gain.

    In its place stands what the criterion gains, which has paid for the choice of the terms.
    """
    shortest = problem.grammar.completed([])
    sizes: dict[Polynomial, int | None] = dict(members)
    fits = problem.cache.fitted(sizes)
    first = [shortest, min(sizes, key=lambda polynomial: fits[polynomial].criterion)]
    estimates = {one: problem.estimate(one) for one in _in_time(first, sizes, deadline, notices)}
    longer = [polynomial for polynomial in estimates if len(polynomial) > len(shortest)]
    best = min(longer, key=lambda polynomial: estimates[polynomial].criterion, default=shortest)
    gain = estimates[shortest].criterion - estimates[best].criterion
    gain /= max(map(problem.criterion.design_effect, best), default=1)
    chance = chance_gain(problem.data) * (best.summed_degree if problem.criterion.is_bic else 1)
    p_value = signal_p_value(problem, math.exp(min(chance - gain, 0) / 2), seed)
    has_signal = p_value <= LEVEL and bool(longer)
    if not has_signal and shortest not in sizes:
        sizes = {shortest: None} | sizes
    guess = () if has_signal else tuple(term_names(estimates[best].formula))
    decision = Decision(len(best if has_signal else shortest), has_signal, p_value, guess)
    return [
        problem.model(polynomial, size, estimates[polynomial], notices, decision=decision)
        for polynomial, size in sizes.items()
        if polynomial in estimates
    ]


def _in_time(
    needed: list[Polynomial], others: Iterable[Polynomial], deadline: Deadline, notices: list[str]
) -> Iterator[Polynomial]:
    """Yield the polynomials that are `needed`, and then the others while there is time."""
    yield from dict.fromkeys(needed)
    for polynomial in (one for one in others if one not in needed):
        if deadline.has_passed:
            notices.append("The front lacks some sizes, because max_time ran out.")
            return
        yield polynomial
