"""Forecasting what a polynomial would gain from a new, a dropped or an exchanged term."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..glm import single_threaded
from ..polynomial import Polynomial
from ._fitting import Candidate, Fitter
from ._forms import Forms
from ._screens import Derivatives, Screens
from ._stepwise import Move, Stepwise

_KEPT = 4
"""How many moves of each kind are worth remembering."""


class Moves(NamedTuple):
    """Changes to a polynomial.

    The first three kinds change one term, and have the most promising first. The `sequences` make
    all swaps that seem to pay, and then stop, add a term or drop one.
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
