"""Rough score tests of very many terms at once, to find the few that deserve an exact test."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..glm import screen_products
from ..memo import Memo
from ..polynomial import Polynomial, Term, product
from ..variables import SampleValues
from ._criterion import Criterion
from ._forms import Forms
from ._grammar import Grammar

Derivatives = tuple[np.ndarray, np.ndarray]
_WORK = 10_000_000
"""Bounds stems x probes x rows in one screen of extensions."""
_FEWEST_STEMS, _MOST_STEMS = 8, 60
_MEMBERS_TRIED = 4
_CACHED_CELLS = 20_000_000


class Screens:
    """Proposes terms. It works in single precision, which is twice as quick."""

    def __init__(
        self, values: SampleValues, rows: int, forms: Forms, grammar: Grammar, criterion: Criterion
    ) -> None:
        self._values, self._rows = values, rows
        self._forms, self._grammar, self._criterion = forms, grammar, criterion
        self._factors = Memo(self._factor, max(64, _CACHED_CELLS // rows))

    def columns(self, terms: Sequence[Term]) -> np.ndarray:
        """Multiply out some terms, each on a scale of its own. The shape is (terms, rows)."""
        columns, factor = np.empty((len(terms), self._rows), dtype=np.float32), self._factors.get
        for column, term in zip(columns, terms, strict=True):
            if len(term) < 2:
                column[:] = factor(term[0]) if term else 1
                continue
            np.multiply(factor(term[0]), factor(term[1]), out=column)
            for index in term[2:]:
                column *= factor(index)
        return columns

    def extensions(
        self, polynomial: Polynomial, derivatives: Derivatives, count: int, rng: np.random.Generator
    ) -> list[Term]:
        """Screen each probe times each stem, and list the best new terms."""
        probes, (values, squares) = self._forms.probes, self._probes
        affordable = _WORK // (len(probes) * derivatives[0].size)
        stems = self._stems(polynomial, min(max(affordable, _FEWEST_STEMS), _MOST_STEMS), rng)
        scores = screen_products(self.columns(stems), values, squares, *derivatives)

        # The screen understates gains, so only half of the price is set against them.
        stem_prices = self._criterion.stem_prices(stems)
        scores -= (stem_prices[:, None] + self._probe_prices) / 2
        found: dict[Term, None] = {}
        for place in best_first(scores.ravel(), 2 * count):
            stem, members = stems[place // len(probes)], probes[place % len(probes)].members
            if len(members) > _MEMBERS_TRIED:
                others = rng.permutation(members[1:])[: _MEMBERS_TRIED - 1]
                members = [members[0], *others.tolist()]
            terms = (product(*stem, member) for member in members)
            found |= dict.fromkeys(t for t in terms if self.is_new(t, polynomial))
            if len(found) >= count:
                break
        return list(found)

    def variants(self, polynomial: Polynomial, count: int, rng: np.random.Generator) -> list[Term]:
        """Draw a polynomial's terms with one factor in a similar form, as at the next knot."""
        changes = [
            (term, index, other)
            for term in polynomial.ordered()
            for index in sorted(set(term))
            for other in self._forms.neighbours[index]
        ]
        drawn = [changes[place] for place in rng.permutation(len(changes))[:count].tolist()]
        terms = (product(*(new if i == old else i for i in term)) for term, old, new in drawn)
        return [term for term in terms if self.is_new(term, polynomial)]

    def relatives(self, polynomial: Polynomial, count: int, rng: np.random.Generator) -> list[Term]:
        """Draw a polynomial's terms, or their parts, times a plain form of one of its columns.

        Such a term, as the next power, can nearly follow from the others. A screen then misses it.
        """
        variables, own = self._values.variables, self.inputs_of(polynomial)
        plain = [index for index in self._forms.plainest if variables[index].column in own]
        stems = [(), *_parts(polynomial)]
        places = rng.permutation(len(stems) * len(plain))[:count].tolist()
        terms = (
            product(*stems[place // len(plain)], plain[place % len(plain)]) for place in places
        )
        return [term for term in terms if self.is_new(term, polynomial)]

    def inputs_of(self, polynomial: Polynomial) -> set[str]:
        """Name the table's columns that a polynomial uses."""
        return {self._values.variables[index].column for term in polynomial for index in term}

    def _stems(self, polynomial: Polynomial, count: int, rng: np.random.Generator) -> list[Term]:
        """Take the constant, the terms and their parts, and fill up with single variables."""
        own = _parts(polynomial)
        singles = {(index,) for index in self._forms.centred}
        others = sorted(singles.difference(own))
        stems: list[Term] = [()]
        for group, places in ((own, count), (others, count // 2)):
            stems += [group[place] for place in rng.permutation(len(group))[:places].tolist()]
        return [stem for stem in stems if len(stem) < self._grammar.max_degree][:count]

    def is_new(self, term: Term, polynomial: Polynomial) -> bool:
        """Tell whether a term may be proposed for a polynomial."""
        if len(term) == 1 and self._values.variables[term[0]].is_complement:
            return False
        is_short = len(term) <= self._grammar.max_degree
        return is_short and term not in polynomial and self._grammar.allows(term)

    @cached_property
    def _probe_prices(self) -> np.ndarray:
        return self._criterion.prices([(probe.members[0],) for probe in self._forms.probes])

    @cached_property
    def _probes(self) -> tuple[np.ndarray, np.ndarray]:
        """The values of the probes, and their squares."""
        probes = np.empty((len(self._forms.probes), self._rows), dtype=np.float32)
        for row, (members, line, slope) in zip(probes, self._forms.probes, strict=True):
            values = self._values[members[0]]
            if slope:
                values = values - slope * self._values[line]
                values -= values.mean()
            row[:] = _scaled(values)
        return probes, probes * probes

    def _factor(self, index: int) -> np.ndarray:
        return _scaled(self._values[index])


def _parts(polynomial: Polynomial) -> list[Term]:
    """List the terms, each of their factors, and each term less one factor."""
    parts = set(polynomial)
    for term in polynomial:
        for position, index in enumerate(term):
            parts.update([(index,), term[:position] + term[position + 1 :]])
    return sorted(parts - {()})


def best_first(gains: np.ndarray, count: int) -> list[int]:
    """Index the highest gains in falling order. Of equals, the first comes first."""
    best = np.arange(len(gains))
    if len(gains) > 4 * count:
        best = np.argpartition(-gains, count)[:count]
    return best[np.lexsort((best, -gains[best]))][:count].tolist()


def _scaled(values: np.ndarray) -> np.ndarray:
    """Scale a variable so that its products fit in single precision."""
    return (values / (abs(values).max() or 1)).astype(np.float32)
