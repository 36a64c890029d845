"""The generator of candidate terms. Rough score tests of very many find a few for exact ones."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..glm import screen_products
from ..memo import Memo
from ..polynomial import Monomial, Polynomial, product
from ._fitting import Fitter
from ._forms import Forms

T = TypeVar("T")
Derivatives = tuple[np.ndarray, np.ndarray]
_SCREENED, _RELATED = 72, 32
"""How many terms of each kind get the exact score test."""
_WORK, _FEWEST_PARENTS, _MOST_PARENTS = 10_000_000, 8, 60
"""Bounds on parent terms x representatives x rows in one screen, and on its parent terms."""
_MEMBERS_TRIED = 4
_MOST_PRODUCTS, _BLOCK_ROWS = 160_000, 2000
"""How many products a block tests, and on how many rows."""
_HIGHEST_DEGREE = 4
_ORDERS = 16
"""A block holds a product in several orders of its factors, so more places than terms are read."""
_CACHED_CELLS = 20_000_000


class Screens:
    """Proposes terms. It works in single precision, which is twice as quick."""

    def __init__(self, fitter: Fitter, forms: Forms) -> None:
        self._values, self._rows, self._forms = fitter.values, fitter.values.rows, forms
        self._grammar, self._criterion = fitter.grammar, fitter.criterion
        self._factors = Memo(self._factor, max(64, _CACHED_CELLS // self._rows))
        self._buffer = np.empty((0, self._rows), dtype=np.float32)

    def columns(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Multiply out some terms, each on a scale of its own. The shape is (terms, rows).

        The next call overwrites the result. A new array each time would cost page faults.
        """
        if len(self._buffer) < len(terms):
            self._buffer = np.empty((len(terms), self._rows), dtype=np.float32)
        columns, factor = self._buffer[: len(terms)], self._factors.get
        for column, term in zip(columns, terms, strict=True):
            if len(term) < 2:
                column[:] = factor(term[0]) if term else 1
                continue
            np.multiply(factor(term[0]), factor(term[1]), out=column)
            for index in term[2:]:
                column *= factor(index)
        return columns

    def near(
        self, polynomial: Polynomial, derivatives: Derivatives, rng: np.random.Generator
    ) -> list[Monomial]:
        """List new terms that are one factor away from a polynomial's, or from one terminal."""
        representatives, (values, squares) = self._forms.representatives, self._screened
        affordable = _WORK // (len(representatives) * derivatives[0].size)
        parts, count = _parts(polynomial), min(max(affordable, _FEWEST_PARENTS), _MOST_PARENTS)
        singles = [(index,) for index in _drawn(self._forms.centred, count // 2, rng)]
        drawn = dict.fromkeys([(), *_drawn(parts, count, rng), *singles])
        alone, most = self._grammar.logarithms, self._grammar.max_degree
        parents = [term for term in drawn if len(term) < most and alone.isdisjoint(term)][:count]
        gains = screen_products(self.columns(parents), values, squares, *derivatives)
        # The screen understates gains, so only half of the penalty is set against them.
        gains -= (self._criterion.factor_penalties(parents)[:, None] + self._screened_penalties) / 2
        gains[1:, [one.members[0] in alone for one in representatives]] = -np.inf

        def terms_at(row: int, column: int) -> list[Monomial]:
            members = representatives[column].members
            if len(members) > _MEMBERS_TRIED:
                members = [members[0], *_drawn(members[1:], _MEMBERS_TRIED - 1, rng)]
            return [product(*parents[row], member) for member in members]

        found = self._best(gains, 2, terms_at, polynomial, _SCREENED)
        related = self._related(polynomial, parts, rng)
        return list(dict.fromkeys(found + [t for t in related if self._is_new(t, polynomial)]))

    def anywhere(
        self, polynomial: Polynomial, derivatives: Derivatives, count: int, rng: np.random.Generator
    ) -> list[Monomial]:
        """Screen a random block of products, to find a term none of whose parts shows an effect."""
        groups = self._groups(polynomial, rng)
        left, left_values = self._all_products(groups[: len(groups) // 2])
        right, right_values = self._all_products(groups[len(groups) // 2 :])
        slopes, variances = (np.atleast_2d(part)[:, :_BLOCK_ROWS] for part in derivatives)
        # Products of centred factors have means near 0, which saves a third of the work.
        gradients = (left_values * slopes.astype(np.float32)[:, None]) @ right_values.T
        weighted = left_values**2 * variances.mean(axis=0, dtype=np.float32)
        gains = (gradients**2).sum(axis=0) / (weighted @ right_values.T**2 + np.float32(1e-30))
        return self._best(
            gains, _ORDERS, lambda i, j: [product(*left[i], *right[j])], polynomial, count
        )

    def _best(
        self,
        gains: np.ndarray,
        places_per_term: int,
        terms_at: Callable[[int, int], Iterable[Monomial]],
        polynomial: Polynomial,
        count: int,
    ) -> list[Monomial]:
        """Read the best places of a screen until they have given `count` new terms."""
        found: dict[Monomial, None] = {}
        for place in best_first(gains.ravel(), places_per_term * count):
            terms = terms_at(*divmod(place, gains.shape[1]))
            found |= dict.fromkeys(term for term in terms if self._is_new(term, polynomial))
            if len(found) >= count:
                break
        return list(found)

    def _related(
        self, polynomial: Polynomial, parts: list[Monomial], rng: np.random.Generator
    ) -> list[Monomial]:
        """Draw terms with one factor in a similar form, and higher-order terms of the same columns.

        Such a term, as at the next knot or the next power, can nearly follow from the others. A
        screen then misses it.
        """
        changes = [
            (term, old, new)
            for term in polynomial.ordered()
            for old in sorted(set(term))
            for new in self._forms.neighbours[old]
        ]
        drawn = _drawn(changes, _RELATED, rng)
        similar = [product(*(new if i == old else i for i in term)) for term, old, new in drawn]
        plain = [i for name in self._inputs(polynomial) for i in self._forms.plainest_of[name]]
        parents = [(), *parts]
        places = _drawn(range(len(parents) * len(plain)), _RELATED, rng)
        return similar + [product(*parents[p // len(plain)], plain[p % len(plain)]) for p in places]

    def _groups(self, polynomial: Polynomial, rng: np.random.Generator) -> list[list[int]]:
        """Draw a group of centred terminals for each factor of a block.

        A third of each is of the polynomial's own columns, as such terms come in sets.
        """
        highest = max(2, min(_HIGHEST_DEGREE, self._grammar.max_degree))
        pool, degree = self._forms.centred, int(rng.integers(2, highest + 1))
        # Each product is in several orders, so groups of two thirds of the pool hold most of them.
        size = min(int(_MOST_PRODUCTS ** (1 / degree)), max(4, len(pool) * 2 // 3))
        inputs = set(self._inputs(polynomial))
        own = [index for index in pool if self._values.terminals[index].column in inputs]
        groups = (_drawn(own, size // 3, rng) + _drawn(pool, size, rng) for _ in range(degree))
        return [list(dict.fromkeys(group))[:size] for group in groups]

    def _all_products(self, groups: list[list[int]]) -> tuple[list[Monomial], np.ndarray]:
        """Multiply one terminal, or none, from each group."""
        terms: list[Monomial] = [()]
        values = np.ones((1, min(self._rows, _BLOCK_ROWS)), dtype=np.float32)
        for group in groups:
            factors: list[Monomial] = [(), *((index,) for index in group)]
            terms = [term + factor for term in terms for factor in factors]
            values = values[:, None] * self.columns(factors)[:, :_BLOCK_ROWS]
            values = values.reshape(len(terms), -1)
        return terms, values

    def _inputs(self, polynomial: Polynomial) -> list[str]:
        return sorted({self._values.terminals[i].column for term in polynomial for i in term})

    def _is_new(self, term: Monomial, polynomial: Polynomial) -> bool:
        if len(term) == 1 and self._values.terminals[term[0]].is_complement:
            return False
        is_short = 0 < len(term) <= self._grammar.max_degree
        return is_short and term not in polynomial and self._grammar.offers(term)

    @cached_property
    def _screened_penalties(self) -> np.ndarray:
        return self._criterion.term_penalties(
            [(one.members[0],) for one in self._forms.representatives]
        )

    @cached_property
    def _screened(self) -> tuple[np.ndarray, np.ndarray]:
        """The values of the representatives, and their squares."""
        rows = np.empty((len(self._forms.representatives), self._rows), dtype=np.float32)
        for row, (members, linear, slope) in zip(rows, self._forms.representatives, strict=True):
            values = self._values[members[0]]
            if slope:
                values = values - slope * self._values[linear]
                values -= values.mean()
            row[:] = _scaled(values)
        return rows, rows * rows

    def _factor(self, index: int) -> np.ndarray:
        return _scaled(self._values[index])


def best_first(gains: np.ndarray, count: int) -> list[int]:
    """Index the highest gains in falling order. Of equals, the first comes first."""
    best = np.arange(len(gains))
    if len(gains) > 4 * count:
        best = np.argpartition(-gains, count)[:count]
    return best[np.lexsort((best, -gains[best]))][:count].tolist()


def _parts(polynomial: Polynomial) -> list[Monomial]:
    """List the terms, each of their factors, and each term less one factor."""
    parts = set(polynomial)
    for term in polynomial:
        for position, index in enumerate(term):
            parts.update([(index,), term[:position] + term[position + 1 :]])
    return sorted(parts - {()})


def _drawn(items: Sequence[T], count: int, rng: np.random.Generator) -> list[T]:
    """Draw at most `count` of some items, in a random order."""
    return [items[place] for place in rng.permutation(len(items))[:count].tolist()]


def _scaled(values: np.ndarray) -> np.ndarray:
    """Scale a terminal so that its products fit in single precision."""
    return (values / (abs(values).max() or 1)).astype(np.float32)
