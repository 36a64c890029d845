"""Which terms and polynomials a search may use."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..export import term_name
from ..expression import Call, Number, is_call
from ..factors import Term, degree_of, multiplied, required_sign
from ..functions import EXPONENTIAL, LN
from ..memo import Memo
from ..polynomial import HIGHEST_DEGREE, Monomial, Polynomial, TooLargeError, product
from ..terminals import TrainingSet
from ..terms import column_name
from ._settings import USUAL_DEGREE, Settings
from ._training import monotone_columns

_CACHED_TERMS = 10_000
_NEAR_POLE = 10
"""A column comes near 0 if its reciprocal reaches so many times its median."""


def _comes_near_pole(reciprocals: np.ndarray) -> bool:
    return bool(reciprocals.max() > _NEAR_POLE * np.median(reciprocals))


class PowerTerminals:
    """The terminals x, 1/x, sqrt(x) and 1/sqrt(x) of each column that has them.

    A term repeats just one of the four: x^2 is x*x, and x^1.5 is three times sqrt(x).

    Attributes
    ----------
    columns
        For each such column, the index of the terminal that has each of the four exponents.
    plain
        For every numeric column, the index of its untransformed terminal.
    curves
        The terminals such as sin(x), which may multiply a product of powers.
    explosive
        Under a log link, the divisors that come near 0. A few rows would set their coefficient,
        and the exponential would blow it up in a row that lies a little nearer.
    """

    def __init__(self, data: TrainingSet) -> None:
        self.columns: dict[str, dict[float, int]] = {}
        self.plain: dict[str, int] = {}
        self._logarithms: dict[str, int] = {}
        self.curves = [index for index in data.offered if data.terminals[index].is_curve]
        for index in data.offered:
            factor = data.terminals[index]
            if factor.is_divisor_or_root:
                self.columns.setdefault(factor.column, {})[factor.exponent] = index
            elif data.transforms.log_link and factor.expression == LN(factor.cell):
                self._logarithms[factor.column] = index
            elif isinstance(factor.cell, Number) and not factor.cost:
                self.plain.setdefault(factor.column, index)
        for column, terminals in self.columns.items():
            terminals[1.0] = self.plain[column]
        self.explosive = frozenset(
            terminals[exponent]
            for column, terminals in (self.columns.items() if data.transforms.log_link else ())
            if _comes_near_pole(data.terminals[terminals[-1.0]].values(data.cells[column]))
            for exponent in (-1.0, -0.5)
        )
        self._meanings = {
            index: (column, exponent)
            for column, terminals in self.columns.items()
            for exponent, index in terminals.items()
        }

    def logarithms(self, columns: Iterable[str]) -> list[Monomial]:
        """Under a log link, list the logarithms of some columns."""
        return [(self._logarithms[name],) for name in columns if name in self._logarithms]

    def occur_in(self, terms: Iterable[Monomial]) -> bool:
        """Tell whether any of some terms has a divisor or a root."""
        return any(self._meanings.get(i, ("", 1))[1] != 1 for term in terms for i in term)

    def split(self, term: Monomial) -> tuple[Monomial, dict[str, float]]:
        """Give the factors that are none of these terminals, and each column's exponent."""
        others, exponents = [], defaultdict[str, float](float)
        for index in term:
            if index in self._meanings:
                column, exponent = self._meanings[index]
                exponents[column] += exponent
            else:
                others.append(index)
        return tuple(others), dict(exponents)

    def join(
        self, others: Monomial, exponents: Mapping[str, float], never_negative: bool = False
    ) -> Monomial:
        """Undo `split`.

        A new row may hold a negative x, which would turn a monotone term round. So with
        `never_negative`, x is spelt as its square root squared, which stops at 0.
        """
        factors = list(others)
        for column, exponent in exponents.items():
            step = 0.5 if exponent % 1 or (never_negative and exponent > 0) else 1.0
            terminal = self.columns[column][step if exponent > 0 else -step]
            factors += [terminal] * round(abs(exponent) / step)
        return product(*factors)


class Grammar:
    """The caps, the user's constraints, and the rules against meaningless terms.

    Any tree is read through it, so they hold whichever operator made the tree.

    The `direction` is -1 where the prediction falls with the score.

    Attributes
    ----------
    powers
        The terminals of the columns that may have any whole or half exponent.
    logarithms
        These terminals stand alone. In a product, a logarithm would depend on its column's unit.
    required
        The terms that join every polynomial which lacks a term of the same shape.
    """

    def __init__(self, data: TrainingSet, settings: Settings, direction: int = 1) -> None:
        self.max_terms, self.max_degree = settings.max_terms, settings.max_degree or USUAL_DEGREE
        self.wants_powers, self.powers = bool(settings.powers), PowerTerminals(data)
        is_open = self.powers.columns and settings.max_degree is None
        self._highest_degree = HIGHEST_DEGREE if is_open else self.max_degree
        # A square root is a factor of half a degree.
        self._most_factors = self._highest_degree * (2 if self.powers.columns else 1)
        self.max_nodes = settings.max_nodes or 2 * self.max_terms * self._most_factors
        self.monotone = {n: direction * way for n, way in monotone_columns(settings, data).items()}
        self._size, self.hierarchy = settings.size, settings.hierarchy
        self._terminals, self._redundant = data.terminals, data.redundant
        self._shape_numbers: dict[Hashable, int] = {}
        self._different_shapes = len({terminal.shape for terminal in data.terminals})
        self._forbidden = {
            frozenset(column_name(column, data.schema.columns) for column in pair)
            for pair in settings.forbidden_pairs
        }
        self.logarithms = frozenset(
            index
            for index in (data.offered if data.transforms.alternatives else ())
            if isinstance(call := data.terminals[index].expression, Call) and call.function == LN
        )
        self._repaired = Memo(self._repair, _CACHED_TERMS)
        self._shapes = Memo(self._shape, _CACHED_TERMS)
        self.required = frozenset(product(*term) for term in data.required)
        self._exact = [product(*term) for term, is_exact in data.required.items() if is_exact]
        self._check_required()

    def allows(self, term: Monomial) -> bool:
        """Tell whether a term is within the degree, has a meaning and breaks no constraint."""
        return self._is_within_degree(term) and self._repaired.get(term) == term

    def offers(self, term: Monomial) -> bool:
        """Tell whether a search may propose a term. A user may require some that it may not."""
        is_unit_free = len(term) == 1 or self.logarithms.isdisjoint(term)
        return is_unit_free and self.powers.explosive.isdisjoint(term) and self.allows(term)

    def with_exponents(self, others: Monomial, exponents: Mapping[str, float]) -> Monomial:
        """Multiply some factors by powers of columns. A term that is not allowed becomes ()."""
        term = self._spelt(others, exponents)
        return term if self.powers.explosive.isdisjoint(term) and self.allows(term) else ()

    def signs(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Give the sign that each allowed term's coefficient must have, or 0 if it is free."""
        return np.array([self._sign(t) for t in terms]) if self.monotone else np.zeros(len(terms))

    def read(self, tree: Sequence[Any]) -> Polynomial | None:
        """Expand a tree and apply the rules. A tree that is over a cap gives None."""
        if len(tree) > self.max_nodes:
            return None
        try:
            expanded = Polynomial.from_tree(
                tree, max_terms=self.max_terms, max_degree=self._most_factors
            )
        except TooLargeError:
            return None
        polynomial = self.completed(self.repaired(expanded))
        is_within = len(polynomial) <= self.max_terms and all(
            map(self._is_within_degree, polynomial)
        )
        return polynomial if is_within else None

    def repaired(self, terms: Collection[Monomial]) -> list[Monomial]:
        """Leave out the terms that are meaningless or forbidden."""
        return [term for term in map(self._repaired.get, terms) if term]

    def completed(self, terms: Collection[Monomial]) -> Polynomial:
        """Keep one term of each shape, and add those that the user's constraints ask for."""
        if self._different_shapes < len(self._terminals):
            in_rising_priority = [*sorted(self.required), *sorted(terms), *self._exact]
            shapes = map(self._shapes.get, in_rising_priority)
            polynomial = Polynomial(dict(zip(shapes, in_rising_priority, strict=True)).values())
        else:
            polynomial = Polynomial(self.required.union(terms))
        return self._with_main_effects(polynomial) if self.hierarchy else polynomial

    def shape_numbers(self, terms: Sequence[Monomial]) -> tuple[np.ndarray, np.ndarray]:
        """Number some terms by their shapes, and flag those of a required shape."""
        numbers: dict[Monomial, int] = {}
        shapes = list(map(self._shapes.get, terms))
        required = set(map(self._shapes.get, self.required))
        return (
            np.array([numbers.setdefault(shape, len(numbers)) for shape in shapes]),
            np.array([shape in required for shape in shapes]),
        )

    def within_caps(self, tree: Sequence[Any]) -> bool:
        """Tell whether a tree can be evaluated."""
        return self.read(tree) is not None

    def can_write(self, polynomial: Polynomial) -> bool:
        """Tell whether a polynomial, written as a sum of products, is a tree within the caps."""
        nodes = 2 * polynomial.summed_degree - 1
        return 0 < len(polynomial) <= self.max_terms and nodes <= self.max_nodes

    def size(self, tree: Sequence[Any], polynomial: Polynomial) -> int:
        """Measure the second objective."""
        if self._size == "nodes":
            return len(tree)
        return len(polynomial) if self._size == "terms" else polynomial.summed_degree

    @property
    def oversize(self) -> int:
        """A size above that of any tree within the caps."""
        caps = {"nodes": self.max_nodes, "terms": self.max_terms}
        return caps.get(self._size, self.max_terms * self._most_factors) + 1

    def _check_required(self) -> None:
        for term in self.required:
            if not self.allows(term):
                raise ValueError(
                    f"The required term {term_name(self._factors(term))} is "
                    "forbidden, is over max_degree, cannot be kept monotone, or has no meaning: it "
                    "squares a column of two values, or joins two forms of one column."
                )
        if len(set(map(self._shape, self.required))) < len(self.required):
            raise ValueError("Two required terms differ only in a bound, a centre or a logarithm.")
        if self.required and not self.can_write(self.completed([])):
            raise ValueError(
                f"The {len(self.completed([]))} required terms need more than "
                f"max_terms={self.max_terms} or max_nodes={self.max_nodes}."
            )

    def _with_main_effects(self, polynomial: Polynomial) -> Polynomial:
        """Give a term of its own to each column that so far is only in products or powers."""
        terms = set(polynomial)
        has_own = {self._terminals[term[0]].column for term in terms if len(term) == 1}
        for index in sorted({index for term in terms for index in term}):
            if self._terminals[index].column not in has_own:
                has_own.add(self._terminals[index].column)
                terms.add((index,))
        return Polynomial(terms)

    def _is_within_degree(self, term: Monomial) -> bool:
        if len(term) <= self.max_degree:
            return True
        others, _ = self.powers.split(term)
        degree = degree_of([self._terminals[index] for index in term])
        return len(others) <= self.max_degree and degree <= self._highest_degree

    def _spelt(self, others: Monomial, exponents: Mapping[str, float]) -> Monomial:
        term = self.powers.join(others, exponents)
        is_monotone = not self.monotone or self._sign(term) is not None
        return term if is_monotone else self.powers.join(others, exponents, never_negative=True)

    def _shape(self, term: Monomial) -> Monomial:
        numbers, shapes = self._shape_numbers, (self._terminals[index].shape for index in term)
        return product(*[numbers.setdefault(shape, len(numbers)) for shape in shapes])

    def _factors(self, term: Monomial) -> Term:
        return multiplied(self._terminals[index] for index in term)

    def _sign(self, term: Monomial) -> int | None:
        return required_sign([self._terminals[index] for index in term], self.monotone)

    def _repair(self, term: Monomial) -> Monomial:
        """Reduce each column to one exponent. A meaningless or forbidden term becomes ()."""
        if any(self._terminals[index].column in self._redundant for index in term):
            return ()
        if any(self._terminals[index].exponent != 1 for index in term):
            term = self._spelt(*self.powers.split(term))
        if len(set(term)) < len(term):
            binary = {index for index in term if self._terminals[index].is_binary}
            term = product(*binary, *(index for index in term if index not in binary))
        if any(self._clash(a, b) for a, b in combinations(term, 2)):
            return ()
        return () if self.monotone and self._sign(term) is None else term

    def _clash(self, a: int, b: int) -> bool:
        first, second = self._terminals[a].column, self._terminals[b].column
        if first == second:
            # A curve may multiply its own column, as in x*exp(-x), but two exponentials are one.
            factors = self._terminals[a], self._terminals[b]
            are_one = all(is_call(factor.expression, EXPONENTIAL) for factor in factors)
            if are_one or not (a == b or any(factor.is_curve for factor in factors)):
                return True
        return bool(self._forbidden) and frozenset((first, second)) in self._forbidden
