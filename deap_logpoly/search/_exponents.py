"""The search for products of powers: terms are added one at a time, and all exponents refitted.

It works on the raw columns, whatever forms the parent has, and by least squares on the working
response of the parent's fit. So one method serves every family.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..glm import Family, single_threaded
from ..polynomial import Monomial, Polynomial
from ._fitting import Candidate, Fitter
from ._power_sums import STEPS, PowerSums
from ._screens import best_first

_ROWS, _COLUMNS = 3000, 12
"""The first rows are a fair sample. So many, and so many positive columns, give the exponents."""
MOST_PRODUCTS = 6
"""The longest sum that is grown."""
_STARTS = 3
"""How many starts of a new term get a fit of real exponents."""
_ROUNDS = 3
"""The most times that a sum is refitted and polished."""


class Product(NamedTuple):
    """A term: its other factors, and the exponent of each of the columns in play."""

    base: Monomial
    exponents: tuple[float, ...]


class Sum(NamedTuple):
    """A forecast of the criterion, the terms that stay as they are, and those that may move."""

    criterion: float
    fixed: tuple[Monomial, ...]
    products: tuple[Product, ...]


def with_exponents(fit: Candidate, fitter: Fitter) -> Polynomial | None:
    """Find products of powers that may improve a fit, in place of some of its terms.

    The result depends only on the fit's polynomial, so runs repeat.
    """
    if not fitter.grammar.powers.columns:
        return None
    with single_threaded():
        return _Search(fit, fitter).result()


class _Search:
    """The working response of one fit, and the stepwise search on it."""

    def __init__(self, fit: Candidate, fitter: Fitter) -> None:
        self._grammar, self._criterion = fitter.grammar, fitter.criterion
        self._values, self._parent = fitter.values, fit.polynomial.ordered()
        self._family = family = fitter.family[:_ROWS]
        # A sample shows only its share of what a term gains, so it is charged that share.
        self._share = family.weights.sum() / fitter.family.weights.sum()
        self._scores = fit.coefficients @ fitter.design(self._parent)[:, :_ROWS]
        self._columns, self._logarithms = self._columns_in_play()
        self._base, self._term = cache(self._base_values), cache(self._spelt)
        self._costs = cache(self._step_costs)
        self._raw = sorted(set(filter(self._term, map(self._in_raw_columns, self._parent))))
        self._inherited = list(dict.fromkeys([*map(self._term, self._raw), *self._parent]))
        if (response := family.working_response()) is None:
            self._approximate_at(self._scores)
        else:
            self._approximate_by(*response)
        self._is_linked = response is not None

    def result(self) -> Polynomial | None:
        """Give the better of the sum of products and, under a log link, the sum of logarithms."""
        shortest = self._sum(sorted(self._grammar.required), [])
        options, to_beat = [], self._sum(self._parent, []).criterion
        if logarithms := self._grammar.powers.logarithms(self._columns):
            found = self._with_any_of(self._inherited, self._with_any_of(logarithms, shortest))
            options.append(self._polished(found))
            if self._is_linked and len(logarithms) < self._grammar.max_terms - len(shortest.fixed):
                kept = [*shortest.fixed, *logarithms]
                grown = self._sum(kept, self._grown(kept, []))
                options.append(self._refined(grown) if grown.products else grown)
        own = [p for p in self._raw if any(e < 0 or e % 1 for e in p.exponents)]
        products = self._grown(shortest.fixed, own)
        found = self._with_any_of(self._inherited, self._sum(shortest.fixed, products))
        # Refining is costly, and seldom saves more than what the products pay beyond linear terms.
        linear = self._penalties([(self._grammar.powers.plain[self._columns[0]],)], [])
        if products and found.criterion - (self._penalties([], products) - linear).sum() < to_beat:
            options.append(self._refined(found))
        options += self._with_own_products_refitted()
        if not options:
            return None
        _, fixed, products = min(self._sum(one.fixed, one.products) for one in options)
        return self._grammar.completed([*fixed, *map(self._term, products)])

    def _with_own_products_refitted(self) -> list[Sum]:
        """Fit the exponents of a short parent's products beside its other terms.

        A product of hinges may stand for a ratio. Grown alone, that would swallow other columns.
        """
        raw = {term: self._in_raw_columns(term) for term in self._parent}
        free = raw.keys() - self._grammar.required
        moving = [t for t in self._parent if t in free and np.count_nonzero(raw[t].exponents) > 1]
        if not moving or len(self._parent) > MOST_PRODUCTS:
            return []
        fixed = [term for term in self._parent if term not in moving]
        _, products = self._with_real_exponents(fixed, [raw[term] for term in moving])
        return [self._sum(fixed, map(_rounded, products))]

    def _refined(self, found: Sum) -> Sum:
        """Refit, round and polish the exponents until they stay the same."""
        for _ in range(_ROUNDS):
            _, fixed, products = found
            self._approximate_near(fixed, self._with_real_exponents(fixed, products)[1])
            rounded = map(_rounded, self._with_real_exponents(fixed, products)[1])
            start = min(self._sum(fixed, rounded), self._sum(fixed, products))
            found = self._with_any_of(self._inherited, self._polished(start))
            if not found.products or {*found.fixed, *found.products} == {*fixed, *products}:
                break
        return found

    def _approximate_near(self, fixed: Sequence[Monomial], products: Sequence[Product]) -> None:
        """Approximate the likelihood anew, as it is not quadratic. Extreme scores are held back."""
        scores = self._sums.fitted(self._design(fixed, products)).reshape(self._scores.shape)
        low, high = self._scores.min(), self._scores.max()
        self._approximate_at(scores.clip(2 * low - high, 2 * high - low))

    def _approximate_at(self, scores: np.ndarray) -> None:
        """Take the least squares that match the likelihood near some scores."""
        slopes, weights = working_values(self._family, scores)
        self._sums = PowerSums(scores + slopes / weights, weights, self._logarithms)
        self._squares, self._row = float((slopes**2 / weights).sum()), cache(self._design_row)

    def _approximate_by(self, response: np.ndarray, weights: np.ndarray) -> None:
        """Take least squares on a link's own scale, which need no good parent to be near."""
        self._scores, rows = response, self._family.weights.sum()
        for _ in range(2):  # The second time, the parent's squares are those of a unit variance.
            self._sums, self._row = (
                PowerSums(response[None], weights, self._logarithms),
                cache(self._design_row),
            )
            self._squares = self._sums.squares(self._design(self._parent, []))
            weights = weights * rows / self._squares

    def _grown(self, fixed: Sequence[Monomial], products: Sequence[Product]) -> Sequence[Product]:
        """Add products while they pay, and while more like them could overtake the parent."""
        before = self._sums.squares(self._design(fixed, products))
        most = min(MOST_PRODUCTS, self._grammar.max_terms - len(fixed))
        for still_to_come in reversed(range(most - len(products))):
            starts = self._starts(fixed, products)
            after, real = min(self._with_real_exponents(fixed, [*products, s]) for s in starts)
            # By Akaike's criterion, each real exponent costs 2.
            penalty = self._penalties([], starts[:1])[0] + 2 * len(self._columns)
            if products and self._deviance(before) - self._deviance(after) < penalty:
                break
            unmoved = self._sum(fixed, [*products, starts[0]])
            products = min(self._sum(fixed, map(_rounded, real)), unmoved).products
            if after - still_to_come * (before - after) > self._squares:
                break
            before = after
        return products

    def _starts(self, fixed: Sequence[Monomial], products: Sequence[Product]) -> list[Product]:
        """List the best new terms: a step from the constant or from a product, or a parent's."""
        design, seeds = self._design(fixed, products), [self._as_product(()), *products]
        stepped = self._sums.squares_with_steps(design, self._rows(seeds))
        starts = [
            (squares.min(), _stepped(seed, int(squares.argmin())))
            for seed, squares in zip(seeds, stepped, strict=True)
        ]
        if self._raw:
            squares = self._sums.squares_with(design, self._rows(self._raw))
            starts.append((squares.min(), self._raw[int(squares.argmin())]))
        return [start for _, start in sorted(starts)[:_STARTS]] + self._curved_starts(design, seeds)

    def _curved_starts(self, design: np.ndarray, seeds: Sequence[Product]) -> list[Product]:
        """List the best new terms that are a curve, or two of one column, times a product."""
        curves, terminals = self._grammar.powers.curves, self._values.terminals
        pairs = [
            (a, b) for a, b in combinations(curves, 2) if terminals[a].column == terminals[b].column
        ]
        bases = [*((index,) for index in curves), *pairs]
        starts = [Product(base, seed.exponents) for seed in seeds for base in bases]
        if not starts:
            return []
        squares = self._sums.squares_with(design, self._rows(starts))
        return [starts[place] for place in best_first(-squares, 2 * _STARTS)]

    def _with_real_exponents(
        self, fixed: Sequence[Monomial], products: Sequence[Product]
    ) -> tuple[float, Sequence[Product]]:
        """Fit the exponents as real numbers, and give the sum of squares too."""
        bases = [product.base for product in products]
        exponents, squares = self._sums.real_exponents(
            self._design(fixed, []),
            np.array([self._base(base) for base in bases]),
            np.array([product.exponents for product in products]),
        )
        return squares, list(map(Product, bases, map(tuple, exponents.tolist())))

    def _with_any_of(self, terms: Sequence[Monomial], old: Sum) -> Sum:
        """Add those of some terms that gain more than their penalty."""
        if not terms:
            return old
        design, penalties = self._design(old.fixed, old.products), self._penalties(terms, [])
        rows = self._rows([self._as_product(term) for term in terms])
        chosen = self._sums.forward_selection(design, rows, penalties, self._deviance)
        room = max(self._grammar.max_terms - len(old.fixed) - len(old.products), 0)
        return self._sum([*old.fixed, *(terms[place] for place in chosen[:room])], old.products)

    def _polished(self, best: Sum) -> Sum:
        """Move one exponent at a time, or drop or split a term, while the criterion falls."""
        while True:
            old = best
            for product in old.products:
                best = min(best, self._moved(best, product))
            best = min(best, self._shortened(best))
            if best is old and len(old.fixed) + len(old.products) < self._grammar.max_terms:
                best = min([old, *self._splits(old)])
            if not best.criterion < old.criterion:
                return best

    def _moved(self, old: Sum, product: Product) -> Sum:
        """Make the best step in one product that the grammar allows."""
        others = [other for other in old.products if other != product]
        design, term = self._design(old.fixed, others), self._row(product)[None]
        (squares,) = self._sums.squares_with_steps(design, term)
        costs = np.array([self._costs(*one) for one in enumerate(product.exponents)])
        now = self._deviance(self._sums.squares_with(design, term))
        gains = (now - self._deviance(squares) - costs).ravel()
        steps = (_stepped(product, step) for step in best_first(gains, (gains > 0).sum()))
        new = next(filter(self._term, steps), None)
        return self._sum(old.fixed, [*others, new]) if new else old

    def _splits(self, old: Sum) -> Iterator[Sum]:
        """Take a column out of a product that has swallowed it, and give it a term of its own."""
        for product in old.products:
            others = [other for other in old.products if other != product]
            places = np.flatnonzero(product.exponents)
            for place in places if len(places) + len(product.base) > 2 else ():
                alone = np.eye(len(self._columns))[place]
                rest = Product(product.base, tuple((product.exponents * (1 - alone)).tolist()))
                yield self._sum(old.fixed, [*others, rest, Product((), tuple(alone.tolist()))])

    def _shortened(self, old: Sum) -> Sum:
        """Drop the term that is worth least."""
        terms = [*old.fixed, *map(self._term, old.products)]
        squares = self._sums.squares_without(self._design(old.fixed, old.products))
        criteria = self._deviance(squares[1:]) - self._penalties(old.fixed, old.products)
        free = [term not in self._grammar.required for term in terms]
        if not any(free):
            return old
        gone = terms[int(np.where(free, criteria, math.inf).argmin())]
        kept = [product for product in old.products if self._term(product) != gone]
        return self._sum([term for term in old.fixed if term != gone], kept)

    def _sum(self, fixed: Sequence[Monomial], products: Iterable[Product]) -> Sum:
        """Forecast the criterion, up to a constant. Products that the grammar refuses go."""
        allowed = sorted(set(filter(self._term, products)))
        deviance = self._deviance(self._sums.squares(self._design(fixed, allowed)))
        correction = self._criterion.aicc_correction(len(fixed) + len(allowed))
        criterion = float(deviance + self._penalties(fixed, allowed).sum() + correction)
        return Sum(criterion, tuple(fixed), tuple(allowed))

    def _penalties(self, fixed: Sequence[Monomial], products: Sequence[Product]) -> np.ndarray:
        return self._share * self._criterion.term_penalties([*fixed, *map(self._term, products)])

    def _deviance(self, squares: np.ndarray | float) -> np.ndarray:
        return -self._family.deviance_gain(self._squares - np.asarray(squares))

    def _step_costs(self, column: int, exponent: float) -> np.ndarray:
        """Give what each step from an exponent adds to the penalty of a term."""
        name, powers = self._columns[column], self._grammar.powers
        terms = [powers.join((), {name: e}) for e in (exponent, *(exponent + STEPS))]
        penalties = self._share * self._criterion.factor_penalties(terms)
        return penalties[1:] - penalties[0]

    def _columns_in_play(self) -> tuple[list[str], np.ndarray]:
        """Take the parent's positive columns, and then those most correlated with the target."""
        columns = self._grammar.powers.columns
        slopes, weights = working_values(self._family, self._scores)
        logarithms = np.log([self._values[own[1.0]][:_ROWS] for own in columns.values()])
        logarithms -= (logarithms @ weights / weights.sum())[:, None]
        gains = ((logarithms @ (self._scores * weights + slopes).T) ** 2).sum(axis=1)
        gains /= logarithms**2 @ weights + 1e-300
        used = {self._values.terminals[index].column for term in self._parent for index in term}
        order = np.lexsort([-gains, [name not in used for name in columns]])[:_COLUMNS]
        return [list(columns)[place] for place in order], logarithms[order]

    def _in_raw_columns(self, term: Monomial) -> Product:
        """Take the bounds, centres, logarithms and knots from the numbers in a term."""
        plain, base = self._grammar.powers.plain, []
        exponents = dict.fromkeys(self._columns, 0.0)
        for index in term:
            factor = self._values.terminals[index]
            if factor.is_binary or factor.is_curve:
                base.append(index)
            elif factor.column in exponents:
                exponents[factor.column] += factor.exponent
            else:
                base.append(plain.get(factor.column, index))
        return Product(tuple(sorted(base)), tuple(exponents.values()))

    def _rows(self, products: Sequence[Product]) -> np.ndarray:
        return np.array([self._row(product) for product in products])

    def _as_product(self, term: Monomial) -> Product:
        return Product(term, (0.0,) * len(self._columns))

    def _spelt(self, product: Product) -> Monomial:
        exponents = {name: e for name, e in zip(self._columns, product.exponents, strict=True) if e}
        return self._grammar.with_exponents(product.base, exponents)

    def _design(self, fixed: Sequence[Monomial], products: Sequence[Product]) -> np.ndarray:
        return self._rows([*map(self._as_product, [(), *fixed]), *products])

    def _design_row(self, product: Product) -> np.ndarray:
        return self._sums.design(self._base(product.base), np.array([product.exponents]))[0]

    def _base_values(self, term: Monomial) -> np.ndarray:
        values = np.ones(len(self._family.y))
        for index in term:
            values *= self._values[index][:_ROWS]
            values /= abs(values).max() or 1
        return values


def working_values(family: Family, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the likelihood's slopes, of shape (scores, rows), and one curvature for each row."""
    slopes, curvatures = np.atleast_2d(*family.derivatives(scores))
    if scores.ndim > 1:
        slopes = family.basis.T @ slopes
    # Several scores share the mean of their curvatures.
    weights = curvatures.sum(axis=0) / len(slopes)
    return slopes, np.maximum(weights, 1e-4 * weights.mean() + 1e-300)


def _rounded(product: Product) -> Product:
    return product._replace(exponents=tuple(round(2 * e) / 2 for e in product.exponents))


def _stepped(product: Product, place: int) -> Product:
    """Make the step at this place in an array of shape (columns, steps)."""
    (column, step), exponents = divmod(place, len(STEPS)), list(product.exponents)
    exponents[column] += float(STEPS[step])
    return product._replace(exponents=tuple(exponents))
