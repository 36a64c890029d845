"""A search problem as the term operators see it: in trees."""

import math
import random
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations_with_replacement, islice
from typing import Any

import numpy as np
from deap import gp

from ..memo import Memo
from ..pareto import fit_of
from ..polynomial import Monomial, Polynomial
from ..search import Candidate, Moves, Problem, with_exponents
from ..trees import set_terms, tree_of
from ._evaluation import TreeEvaluator

_CACHED_RANKINGS = 512


class Guide:
    """Reads and writes trees, and ranks their moves. It is ``toolbox.guide``."""

    def __init__(self, problem: Problem, pset: gp.PrimitiveSet, evaluator: TreeEvaluator) -> None:
        self.grammar, self.terminals = problem.grammar, problem.data.offered
        self._cache, self._ranker, self._pset = problem.cache, problem.ranker, pset
        self._criterion, self._evaluator = problem.criterion, evaluator
        self._forms = problem.forms
        self._shortest = self.grammar.completed([])
        self._moves = Memo(self._rank, _CACHED_RANKINGS)
        self._fitter, self._powers = problem.fitter, Memo(self._fit_exponents, _CACHED_RANKINGS)

    def polynomial(self, individual: Any) -> Polynomial:
        """Read a tree. One that is over the caps starts again from the required terms."""
        return self._evaluator.read(individual) or self._shortest

    def exhausted(self) -> bool:
        """Tell whether the run has used up its fits or its time."""
        return self._cache.exhausted()

    def can_fit(self, polynomial: Polynomial) -> bool:
        """Tell whether a polynomial has been fitted, or the run's limits allow one more fit."""
        return not (self.is_new(polynomial) and self.exhausted())

    def fit(self, polynomial: Polynomial) -> Candidate:
        """Look up the fit of a polynomial, or make it."""
        return self._evaluator.fitted([polynomial])[polynomial]

    def criterion(self, polynomial: Polynomial | None) -> float:
        """Give the criterion of a fit, or infinity if the caps or the run's limits allow none."""
        if polynomial and self.grammar.can_write(polynomial) and self.can_fit(polynomial):
            return self.fit(polynomial).criterion
        return math.inf

    def fits_of(self, individuals: Iterable[Any]) -> list[Candidate]:
        """List the fits that some evaluated individuals carry."""
        return list(filter(None, map(fit_of, individuals)))

    def has_signal(self, criteria: Mapping[int, float]) -> bool:
        """Tell whether any size beats the shortest, even with the EBIC penalty for its columns."""
        shortest, ebic = self.shortest(), self._criterion.column_penalty
        return any(
            criterion + ebic * (size - len(shortest.polynomial)) < shortest.criterion
            for size, criterion in criteria.items()
        )

    def is_new(self, polynomial: Polynomial) -> bool:
        """Tell whether the run has yet to fit a polynomial."""
        return self._cache.is_new(polynomial)

    def shortest(self) -> Candidate:
        """Give the fit of the required terms alone, which is mostly the constant model."""
        return self.fit(self._shortest)

    def moves(self, polynomial: Polynomial) -> Moves:
        """Rank a polynomial's moves."""
        self.fit(polynomial)  # A run counts this fit, even if an earlier run left the ranking.
        return self._moves.get(polynomial)

    def with_product(self, polynomial: Polynomial) -> Polynomial | None:
        """Draw products of centred terminals, and add the best if it pays its price."""
        rng = np.random.default_rng(random.getrandbits(64))
        return self._ranker.with_product(self.fit(polynomial), rng)

    def with_exponents(self, polynomial: Polynomial) -> Polynomial | None:
        """Fit products of powers, and give the result if its criterion is the better one."""
        if not self.grammar.powers.columns or self.exhausted():
            return None
        to_beat, child = self.fit(polynomial).criterion, self._powers.get(polynomial)
        return child if self.criterion(child) < to_beat else None

    def columns(self, term: Monomial) -> set[str]:
        """Name the columns of a term."""
        return {self._evaluator.columns[index] for index in term}

    def without_a_column(self, polynomial: Polynomial) -> list[Monomial]:
        """Draw one of a polynomial's columns, and give the terms that lack it."""
        dropped = random.choice(sorted(set().union(*map(self.columns, polynomial))) or [""])
        return [term for term in polynomial if dropped not in self.columns(term)]

    def all_products(self, polynomial: Polynomial) -> Polynomial | None:
        """Give the full polynomial of the same columns, of the highest degree within the caps."""
        grammar, linear, full = self.grammar, self._forms.linear_terms_of(polynomial), None
        terms: list[Monomial] = []
        for degree in range(1, grammar.max_degree + 1):
            terms += islice(combinations_with_replacement(linear, degree), grammar.max_terms + 1)
            higher = grammar.completed(list(filter(grammar.allows, terms)))
            if len(terms) > grammar.max_terms or not grammar.can_write(higher):
                break
            full = higher if degree > 1 else None
        return full

    def nodes(self, polynomial: Polynomial) -> list[Any]:
        """Spell a polynomial as a sum of products."""
        return tree_of(polynomial, self._pset)

    def rewrite(self, individual: Any, terms: Collection[Monomial]) -> None:
        """Make a tree spell these terms, unless there are none or they are over a cap."""
        polynomial = self.grammar.completed(terms)
        if self.grammar.can_write(polynomial):
            set_terms(individual, polynomial, self._pset)
            if not self._cache.is_running:
                # A user's own loop may evaluate it on a worker, of which nothing is heard here.
                self._cache.count(polynomial)

    def _fit_exponents(self, polynomial: Polynomial) -> Polynomial | None:
        return with_exponents(self.fit(polynomial), self._fitter)

    def _rank(self, polynomial: Polynomial) -> Moves:
        return self._ranker.moves(self.fit(polynomial))
