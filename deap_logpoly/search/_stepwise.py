"""Adding, dropping and swapping terms on the quadratic approximation at one fit."""

from typing import NamedTuple

import numpy as np

from ..polynomial import Monomial, Polynomial
from ._fitting import Candidate, Fitter
from ._screens import Screens, best_first

_SAMPLE = 1000
"""The first rows are a fair sample, and this many give a candidate's mean and variance."""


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
        self._signs = fitter.grammar.signs(self.pool)
        self._unpenalised = fit.criterion - self._penalties[:size].sum()
        self._held = list(range(size))
        self._forecast(gained=0.0)

    def swap_while_it_pays(self) -> bool:
        """Make the best swap again and again. Tell whether there was any."""
        first = list(self._held)
        # Rounding could make a circle of swaps seem to pay, so their number has a bound.
        for _ in first[1:]:
            swaps = self.criteria[1:, 1:]
            if not swaps.min() < self.criteria[0, 0] - 1:
                break
            row, column = np.add(np.unravel_index(swaps.argmin(), swaps.shape), 1).tolist()
            self._held[row] = column
            self._forecast(self._gains[row, column])
        return self._held != first

    def best(self, count: int, *, add: bool = False, drop: bool = False) -> list[Move]:
        """List the best ways to `add` a term to the present ones, to `drop` one, or to do both."""
        rows, columns = (slice(1, None) if changes else slice(1) for changes in (drop, add))
        grammar, part, moves = self._fitter.grammar, self.criteria[rows, columns], []
        for place in best_first(-part.ravel(), count):
            row, column = divmod(place, part.shape[1])
            terms = {self.pool[held] for held in self._held} | {self.pool[columns][column]}
            child = grammar.completed(terms - {(), self.pool[self._held[rows][row]]})
            if part[row, column] < np.inf and grammar.can_write(child) and child != self._parent:
                moves.append(Move(child, float(part[row, column])))
        return moves

    def _forecast(self, gained: float) -> None:
        """Renew the criteria, given what the present terms have `gained` over the fit's own."""
        fitter, held = self._fitter, self._held
        self._gains, own = gained + self._test.gains(held, self._signs), self._penalties[held]
        criteria = self._unpenalised + own.sum() - own[:, None] + self._penalties
        criteria -= fitter.family.deviance_gain(self._gains)
        fewer, same, more = (fitter.criterion.aicc_correction(len(held) + n) for n in (-2, -1, 0))
        criteria[1:, 0] += fewer - same
        criteria[0, 1:] += more - same
        legal = fitter.grammar.legal_changes([self.pool[i] for i in held[1:]], self.pool[1:])
        legal[:, held[1:]] = False
        self.criteria = np.where(legal, criteria, np.inf)
