"""Forecasting what a polynomial would gain from a new, a dropped or an exchanged term."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import Forecast, single_threaded
from ..polynomial import Polynomial, Term
from ._fitting import Candidate, Fitter
from ._forms import Forms
from ._screens import Screens, best_first

_EXTENSIONS, _VARIANTS = 64, 48
"""How many terms of each kind get the exact score test."""
_KEPT = 8
"""How many moves of each kind are worth remembering."""
_SUPPORT = 15
"""The rows in which a product must be other than 0. Bends can narrow one down to a few outliers."""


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
        self._family, self._grammar, self._criterion = (
            fitter.family,
            fitter.grammar,
            fitter.criterion,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter, self._forms)

    @cached_property
    def _screens(self) -> Screens:
        rows = len(self._family.y)
        return Screens(self._fitter.values, rows, self._forms, self._grammar, self._criterion)

    def moves(self, fit: Candidate) -> Moves:
        """Rank the moves from a fit. They depend only on its polynomial, so runs repeat."""
        parent = fit.polynomial
        rng = np.random.default_rng([index for term in parent.ordered() for index in term])
        with single_threaded():
            forecast, derivatives = self._forecast(fit)
            candidates = self._screens.extensions(parent, derivatives, _EXTENSIONS, rng)
            candidates += self._screens.variants(parent, _VARIANTS, rng)
            return self._ranked(fit, forecast, list(dict.fromkeys(candidates)))

    def linear_additions(self, fit: Candidate) -> list[Move]:
        """Rank the additions of a single column."""
        candidates = [(i,) for i in self._forms.plainest + self._forms.centred]
        candidates = [t for t in dict.fromkeys(candidates) if t not in fit.polynomial]
        with single_threaded():
            return self._ranked(fit, self._forecast(fit)[0], candidates).additions

    def with_product(self, fit: Candidate, rng: np.random.Generator) -> Polynomial | None:
        """Draw products, and add the best if it pays its price. Terms that do not pay make way.

        They would stay for many generations otherwise, as most are chance finds of a search that
        lacked the product.
        """
        with single_threaded():
            forecast, derivatives = self._forecast(fit)
            candidates = self._screens.products(fit.polynomial, derivatives, _KEPT, rng)
            terms = fit.polynomial.ordered()
            candidates, criteria = self._criteria(fit, forecast, candidates)
        if not candidates or criteria[0, 1:].min() >= fit.criterion:
            return None
        kept = [t for t, c in zip(terms, criteria[1:, 0], strict=True) if c > fit.criterion]
        return self._grammar.completed([*kept, candidates[int(criteria[0, 1:].argmin())]])

    def _forecast(self, fit: Candidate) -> tuple[Forecast, tuple[np.ndarray, np.ndarray]]:
        terms = fit.polynomial.ordered()
        design, ridge = self._fitter.design(terms), self._criterion.penalties(terms)
        scores = fit.coefficients @ design
        forecast = self._family.forecast(design, fit.coefficients, scores, ridge)
        return forecast, self._family.derivatives(scores)

    def _criteria(
        self, fit: Candidate, forecast: Forecast, candidates: list[Term]
    ) -> tuple[list[Term], np.ndarray]:
        """Keep the candidates with enough rows, and forecast the criterion after each change.

        The criteria are laid out as by `Criterion.prices_after`. Those that break a rule of the
        grammar are infinite.
        """
        terms, weights = fit.polynomial.ordered(), self._family.weights.astype(np.float32)
        columns = self._screens.columns(candidates)
        is_product = np.array([len(term) > 1 for term in candidates], dtype=bool)
        thin = is_product & ((columns != 0) @ weights < min(_SUPPORT, weights.sum() / 5))
        if thin.any():
            candidates, columns = [candidates[i] for i in np.flatnonzero(~thin)], columns[~thin]

        gains = np.zeros((1 + len(terms), 1 + len(candidates)))
        gains[1:, 0] = -forecast.drops()
        if candidates:
            shares = weights / weights.sum()
            variances = np.maximum((columns * columns) @ shares - (columns @ shares) ** 2, 0)
            ridge, signs = self._criterion.ridge * variances, self._grammar.signs(candidates)
            gains[0, 1:], gains[1:, 1:] = forecast.additions(columns, ridge, signs)
        prices = self._criterion.prices_after(terms, candidates)
        criteria = fit.criterion + prices - prices[0, 0] - self._family.deviance_gain(gains)
        return candidates, np.where(
            self._grammar.legal_changes(terms, candidates), criteria, np.inf
        )

    def _ranked(self, fit: Candidate, forecast: Forecast, candidates: list[Term]) -> Moves:
        parent, terms = fit.polynomial, fit.polynomial.ordered()
        candidates, criteria = self._criteria(fit, forecast, candidates)
        dropped, added = [[], *([term] for term in terms)], [[], *([term] for term in candidates)]

        def best(rows: slice, columns: slice) -> list[Move]:
            part, moves = criteria[rows, columns], []
            for place in best_first(-part.ravel(), _KEPT):
                row, column = divmod(place, part.shape[1])
                changed = parent.difference(dropped[rows][row]).union(added[columns][column])
                child = self._grammar.completed(changed)
                if (
                    part[row, column] < np.inf
                    and child != parent
                    and self._grammar.can_write(child)
                ):
                    moves.append(Move(child, float(part[row, column])))
            return moves

        nothing, one = slice(1), slice(1, None)
        return Moves(best(nothing, one), best(one, nothing), best(one, one))
