"""Screening whole blocks of products, to find a term none of whose parts shows an effect."""

import math

import numpy as np

from ..polynomial import Polynomial, Term, product
from ._screens import Derivatives, Screens, best_first

_MOST_PRODUCTS, _PRODUCTS_PER_ROW = 160_000, 150
"""How many products one draw tests. Few rows cannot pick one out of very many."""
_ROWS = 2000
_HIGHEST_DEGREE = 4
_DRAWS = 30
"""About how many draws a search makes while it finds nothing."""
_ANY_DEGREE_SHARE = 0.4
_ORDERS = 16
"""A block holds a product in several orders of its factors, so more places than terms are read."""


class ProductScreen:
    """Draws a group of centred variables for each factor, and screens all of their products.

    Parameters
    ----------
    centred
        The variables to draw from, each with the name of its column.
    """

    def __init__(
        self, screens: Screens, centred: dict[int, str], rows: int, max_degree: int
    ) -> None:
        self._screens, self._rows = screens, rows
        self._pool, self._columns = np.array(list(centred)), list(centred.values())
        self._degrees = range(2, max(2, min(_HIGHEST_DEGREE, max_degree)) + 1)

    def best(
        self,
        polynomial: Polynomial,
        derivatives: Derivatives,
        count: int,
        rng: np.random.Generator,
    ) -> list[Term]:
        """Draw one block, and list its best new terms."""
        groups = self._groups(self._screens.inputs_of(polynomial), rng)
        half = len(groups) // 2
        left, left_values = self._all_products(groups[:half])
        right, right_values = self._all_products(groups[half:])
        slopes, variances = (np.atleast_2d(part)[:, :_ROWS] for part in derivatives)
        # Products of centred factors have means near 0, which saves a third of the work.
        gradients = (left_values * slopes.astype(np.float32)[:, None]) @ right_values.T
        weighted = left_values**2 * variances.mean(axis=0, dtype=np.float32)
        scores = (gradients**2).sum(axis=0) / (weighted @ right_values.T**2 + np.float32(1e-30))

        found: dict[Term, None] = {}
        for place in best_first(scores.ravel(), _ORDERS * count):
            row, column = divmod(place, len(right))
            term = product(*left[row], *right[column])
            if term and self._screens.is_new(term, polynomial):
                found[term] = None
            if len(found) == count:
                break
        return list(found)

    def _groups(self, own_columns: set[str], rng: np.random.Generator) -> list[list[int]]:
        """Draw the groups. A third of each is of the own columns, as such terms come in sets."""
        pool, degree = self._pool, self._degree(rng)
        products = min(_MOST_PRODUCTS, _PRODUCTS_PER_ROW * self._rows)
        # Each product is in several orders, so groups of two thirds of the pool hold most of them.
        size = min(int(products ** (1 / degree)), max(4, len(pool) * 2 // 3))
        is_own = np.array([column in own_columns for column in self._columns])
        groups = []
        for _ in range(degree):
            order = rng.permutation(len(pool))
            first = order[is_own[order]][: size // 3]
            chosen = list(dict.fromkeys([*first.tolist(), *order.tolist()]))[:size]
            groups.append(pool[chosen].tolist())
        return groups

    def _degree(self, rng: np.random.Generator) -> int:
        """Mostly draw the highest degree whose products a search's draws can cover."""
        if rng.random() < _ANY_DEGREE_SHARE:
            return int(rng.choice(self._degrees))
        budget = _DRAWS * _MOST_PRODUCTS
        return max((d for d in self._degrees if math.comb(len(self._pool), d) <= budget), default=2)

    def _all_products(self, groups: list[list[int]]) -> tuple[list[Term], np.ndarray]:
        """Multiply one variable, or none, from each group."""
        terms: list[Term] = [()]
        values = np.ones((1, min(self._rows, _ROWS)), dtype=np.float32)
        for group in groups:
            factors: list[Term] = [(), *((index,) for index in group)]
            terms = [term + factor for term in terms for factor in factors]
            values = values[:, None] * self._screens.columns(factors)[:, :_ROWS]
            values = values.reshape(len(terms), -1)
        return terms, values
