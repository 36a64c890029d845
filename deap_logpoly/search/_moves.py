"""Forecasting what a polynomial would gain from a new, a dropped or an exchanged term."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import single_threaded
from ..polynomial import Monomial, Polynomial
from ._fitting import Candidate, Fitter
from ._forms import Forms
from ._screens import Derivatives, Screens, best_first

_SAMPLE = 1000
"""The first rows are a fair sample, and this many give a candidate's mean and variance."""
_LEAST_GAIN = 0.04
"""A swap must gain this share of the price of a plain term, as forecasts are not exact."""
_KEPT = 4
"""How many moves of each kind are worth remembering."""


class Move(NamedTuple):
    """A changed polynomial, and the criterion that it is expected to have."""

    polynomial: Polynomial
    criterion: float


class Stepwise:
    """Forecasts the criterion of changes among a fit's terms and some candidates.

    Attributes
    ----------
    pool
        The constant, the fit's terms and the candidates.
    criteria
        The forecasts after dropping one of the present terms, by row, and adding one of the pool,
        by column. Place 0 stands for none. A change that breaks a rule of the grammar is infinite.
    """

    def __init__(
        self, fitter: Fitter, screens: Screens, fit: Candidate, candidates: list[Monomial]
    ) -> None:
        self._fitter, self._parent, terms = fitter, fit.polynomial, fit.polynomial.ordered()
        self.pool, design, size = [(), *terms, *candidates], fitter.design(terms), 1 + len(terms)
        columns, weights = screens.columns(self.pool), fitter.family.weights[:_SAMPLE]
        sample, shares = columns[size:, :_SAMPLE], (weights / weights.sum()).astype(np.float32)
        columns[:size] = design
        columns[size:] -= (sample @ shares)[:, None]
        ridge = fitter.criterion.ridges(self.pool[1:])
        ridge[size:] *= (sample * sample) @ shares
        scores = fit.coefficients @ design
        self._test = fitter.family.score_test(columns, fit.coefficients, scores, ridge)
        self._penalties = fitter.criterion.term_penalties(self.pool)
        self._shapes, self._is_required = fitter.grammar.shape_numbers(self.pool)
        self._signs = fitter.grammar.signs(self.pool)
        self._parts, self._part_prices = fitter.criterion.shared_penalties(self.pool)
        self._unpenalised = fit.criterion - fitter.criterion.penalty(terms)
        self._held = list(range(size))
        self._forecast(gained=0.0)

    def swap_while_it_pays(self) -> bool:
        """Make the best swap again and again. Tell whether there was any."""
        first, least = list(self._held), _LEAST_GAIN * self._fitter.criterion.prices.cost
        # Rounding could make a circle of swaps seem to pay, so their number has a bound.
        for _ in first[1:]:
            swaps = self.criteria[1:, 1:]
            if not swaps.min() < self.criteria[0, 0] - least:
                break
            row, column = np.add(np.unravel_index(swaps.argmin(), swaps.shape), 1).tolist()
            self._held[row] = column
            self._forecast(self._gains[row, column])
        return self._held != first

    def add_the_best(self) -> bool:
        """Add the most promising term. Tell whether there was any."""
        column = 1 + int(self.criteria[0, 1:].argmin())
        if self.criteria[0, column] == np.inf:
            return False
        self._held.append(column)
        self._forecast(self._gains[0, column])
        return True

    def best(self, count: int, *, add: bool = False, drop: bool = False) -> list[Move]:
        """List the best ways to `add` a term to the present ones, to `drop` one, or to do both."""
        rows, columns = (slice(1, None) if changes else slice(1) for changes in (drop, add))
        grammar, part = self._fitter.grammar, self.criteria[rows, columns]
        terminals, held, pool = self._fitter.values.terminals, self._held[rows], self.pool[columns]
        moves: dict[tuple[int, frozenset[str]], Move] = {}
        for place in best_first(-part.ravel(), _KEPT * count):
            row, column = divmod(place, part.shape[1])
            # Other forms of the same columns would be no real choice.
            kind = row, frozenset(terminals[index].column for index in pool[column])
            if len(moves) < count and kind not in moves and part[row, column] < np.inf:
                terms = {self.pool[one] for one in self._held} | {pool[column]}
                child = grammar.completed(terms - {(), self.pool[held[row]]})
                if grammar.can_write(child) and child != self._parent:
                    moves[kind] = Move(child, float(part[row, column]))
        return list(moves.values())

    def _forecast(self, gained: float) -> None:
        """Renew the criteria, given what the present terms have `gained` over the fit's own."""
        fitter, held = self._fitter, self._held
        self._gains, own = gained + self._test.gains(held, self._signs), self._penalties[held]
        criteria = self._unpenalised + own.sum() - own[:, None] + self._penalties
        criteria -= fitter.family.deviance_gain(self._gains)
        kept_parts = self._parts[held].sum(axis=0) > self._parts[held]
        criteria += (kept_parts @ self._part_prices)[:, None]
        criteria += (~kept_parts * self._part_prices) @ self._parts.T
        fewer, same, more = (fitter.criterion.aicc_correction(len(held) + n) for n in (-2, -1, 0))
        criteria += same
        criteria[1:, 0] += fewer - same
        criteria[0, 1:] += more - same
        # A term may only take the place of one of its own shape, if there is any.
        is_same = self._shapes[held, None] == self._shapes
        is_same[0] = False
        legal = is_same | (~self._is_required[held, None] & ~is_same.any(axis=0))
        legal[:, held[1:]] = False
        self.criteria = np.where(legal, criteria, np.inf)


class Moves(NamedTuple):
    """Changes to a polynomial.

    The first three kinds change one term, and have the most promising first. The `sequences` make
    all swaps that seem to pay, and then stop, add a term or drop one. From a long formula
    the last of them adds two.
    """

    additions: list[Move]
    drops: list[Move]
    swaps: list[Move]
    sequences: list[Move]


class MoveRanker:
    """Ranks changes by the score test and Wald's test, neither of which needs a refit."""

    def __init__(self, fitter: Fitter, forms: Forms) -> None:
        self._fitter, self._forms = fitter, forms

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
            candidates = self._screens.near(parent, self._derivatives(fit), rng)
            steps = Stepwise(self._fitter, self._screens, fit, candidates)
            additions, drops = steps.best(_KEPT, add=True), steps.best(_KEPT, drop=True)
            swaps, sequences = steps.best(_KEPT, add=True, drop=True), []
            if steps.swap_while_it_pays():
                sequences = [*steps.best(1), *steps.best(1, add=True), *steps.best(1, drop=True)]
            if len(parent) >= _KEPT and additions and steps.add_the_best():
                sequences += steps.best(1, add=True)
        return Moves(additions, drops, swaps, sequences)

    def with_product(self, fit: Candidate, rng: np.random.Generator) -> Polynomial | None:
        """Draw products, and add the best if it earns its penalty. Doubtful terms make way.

        They would stay for many generations otherwise, as most are chance finds of a search that
        lacked the product.
        """
        parent, terms = fit.polynomial, fit.polynomial.ordered()
        with single_threaded():
            candidates = self._screens.anywhere(parent, self._derivatives(fit), _KEPT, rng)
            criteria = Stepwise(self._fitter, self._screens, fit, candidates).criteria
        added = criteria[0, 1 + len(terms) :]
        if not candidates or added.min() >= fit.criterion:
            return None
        chance = fit.criterion + self._fitter.criterion.column_penalty
        kept = [t for t, c in zip(terms, criteria[1:, 0], strict=True) if c > chance]
        return self._fitter.grammar.completed([*kept, candidates[int(added.argmin())]])

    def _derivatives(self, fit: Candidate) -> Derivatives:
        family, design = self._fitter.family, self._fitter.design(fit.polynomial.ordered())
        slopes, _ = family.derivatives(fit.coefficients @ design)
        # The screens take each row's variance from its own residual. Otherwise a term that
        # singles out one badly predicted row would get a huge score, and crowd out the others.
        return slopes, slopes**2 / np.maximum(family.weights, 1e-300)
