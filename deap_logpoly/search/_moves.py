"""Forecasting what a polynomial would gain from a new, a dropped or an exchanged term."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import ScoreTest, single_threaded
from ..polynomial import Polynomial, Term
from ._fitting import Candidate, Fitter
from ._forms import Forms
from ._screens import Screens, best_first

_SAMPLE = 1000
"""The first rows are a fair sample, and this many give a candidate's variance."""
_KEPT = 4
"""How many moves of each kind are worth remembering."""


class Move(NamedTuple):
    """A changed polynomial, and the criterion that it is expected to have."""

    polynomial: Polynomial
    criterion: float


class Moves(NamedTuple):
    """Single changes to a polynomial, the most promising first."""

    additions: list[Move]
    drops: list[Move]
    swaps: list[Move]


class MoveRanker:
    """Ranks changes by the score test and Wald's test, neither of which needs a refit."""

    def __init__(self, fitter: Fitter, forms: Forms) -> None:
        self._fitter, self._forms = fitter, forms
        self._family, self._grammar = fitter.family, fitter.grammar
        self._criterion = fitter.criterion

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter, self._forms)

    @cached_property
    def _screens(self) -> Screens:
        return Screens(self._fitter, self._forms)

    def moves(self, fit: Candidate) -> Moves:
        """Rank the moves from a fit. They depend only on its polynomial, so runs repeat."""
        parent = fit.polynomial
        rng = np.random.default_rng([index for term in parent.ordered() for index in term])
        with single_threaded():
            forecast, derivatives = self._forecast(fit)
            return self._ranked(fit, forecast, self._screens.near(parent, derivatives, rng))

    def with_product(self, fit: Candidate, rng: np.random.Generator) -> Polynomial | None:
        """Draw products, and add the best if it earns its penalty. Doubtful terms make way.

        They would stay for many generations otherwise, as most are chance finds of a search that
        lacked the product.
        """
        with single_threaded():
            forecast, derivatives = self._forecast(fit)
            candidates = self._screens.anywhere(fit.polynomial, derivatives, _KEPT, rng)
            terms = fit.polynomial.ordered()
            criteria = self._criteria(fit, forecast, candidates)
        if not candidates or criteria[0, 1:].min() >= fit.criterion:
            return None
        chance = fit.criterion + self._criterion.column_penalty
        kept = [t for t, c in zip(terms, criteria[1:, 0], strict=True) if c > chance]
        return self._grammar.completed([*kept, candidates[int(criteria[0, 1:].argmin())]])

    def _forecast(self, fit: Candidate) -> tuple[ScoreTest, tuple[np.ndarray, np.ndarray]]:
        terms = fit.polynomial.ordered()
        design, ridge = self._fitter.design(terms), self._criterion.ridges(terms)
        scores = fit.coefficients @ design
        forecast = self._family.score_test(design, fit.coefficients, scores, ridge)
        slopes, _ = self._family.derivatives(scores)
        # The screens take each row's variance from its own residual. Otherwise a term that
        # singles out one badly predicted row would get a huge score, and crowd out the others.
        variances = slopes**2 / np.maximum(self._family.weights, 1e-300)
        return forecast, (slopes, variances)

    def _criteria(self, fit: Candidate, forecast: ScoreTest, candidates: list[Term]) -> np.ndarray:
        """Forecast the criterion after dropping at most one term and adding at most one.

        The shape is (1 + terms, 1 + candidates): row 0 drops nothing, and column 0 adds nothing.
        It is infinite for a change that breaks a rule of the grammar.
        """
        terms, weights = fit.polynomial.ordered(), self._family.weights.astype(np.float32)
        columns = self._screens.columns(candidates)
        gains = np.zeros((1 + len(terms), 1 + len(candidates)))
        gains[1:, 0] = -forecast.drops()
        legal = self._grammar.legal_changes(terms, candidates)
        if candidates:
            sample, shares = columns[:, :_SAMPLE], weights[:_SAMPLE] / weights[:_SAMPLE].sum()
            variances = np.maximum((sample * sample) @ shares - (sample @ shares) ** 2, 0)
            ridge, signs = self._criterion.ridge * variances, self._grammar.signs(candidates)
            gains[0, 1:], gains[1:, 1:] = forecast.additions(columns, ridge, signs)
        saved, spent = (self._criterion.term_penalties([(), *some]) for some in (terms, candidates))
        criteria = fit.criterion + spent - saved[:, None] - self._family.deviance_gain(gains)
        correction = [self._criterion.aicc_correction(len(terms) + change) for change in (-1, 0, 1)]
        criteria[1:, 0] += correction[0] - correction[1]
        criteria[0, 1:] += correction[2] - correction[1]
        return np.where(legal, criteria, np.inf)

    def _ranked(self, fit: Candidate, forecast: ScoreTest, candidates: list[Term]) -> Moves:
        parent, terms = fit.polynomial, fit.polynomial.ordered()
        criteria = self._criteria(fit, forecast, candidates)
        dropped, added = [[], *([term] for term in terms)], [[], *([term] for term in candidates)]

        def best(rows: slice, columns: slice) -> list[Move]:
            part, moves = criteria[rows, columns], []
            for place in best_first(-part.ravel(), _KEPT):
                row, column = divmod(place, part.shape[1])
                changed = parent.difference(dropped[rows][row]).union(added[columns][column])
                child = self._grammar.completed(changed)
                is_possible = part[row, column] < np.inf and self._grammar.can_write(child)
                if is_possible and child != parent:
                    moves.append(Move(child, float(part[row, column])))
            return moves

        nothing, one = slice(1), slice(1, None)
        return Moves(best(nothing, one), best(one, nothing), best(one, one))
