"""What a formula pays for its length: an extended BIC, with a price for every choice in it."""

import math

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import gammaln

from ..glm import Fit
from ..polynomial import Term
from ..variables import Complexity, TrainingSet

ALIASED = 100
"""What a formula pays if one of its terms follows from the others, and so cannot be refitted."""
OPT, WC, WF, WT, STEP = 1, 0, 1, 1, 0


class _Counts(NamedTuple):
    """All that a formula's price depends on. Each is a number, or an array for many formulas.

    Attributes
    ----------
    forms
        The sum, over the variables, of the logarithm of the number of forms that each was among.
    orders
        The sum, over the terms, of the logarithm of the number of orders of their factors.
    """

    columns: Any
    variables: Any
    knotted: Any
    forms: Any
    lines: Any
    products: Any
    factors: Any
    orders: Any


class Criterion:
    """A deviance plus twice the logarithm of the number of formulas that are as simple.

    To write a formula down, one chooses its columns among all columns, each variable among the
    forms of its column that are no more complex, and each factor among those variables. The order
    of like things is no choice, so a further bend or product costs less than the first. As in BIC,
    each coefficient also costs the logarithm of the number of rows.

    Parameters
    ----------
    scores
        The number of coefficients that a term has.
    """

    def __init__(self, data: TrainingSet, rows: float, ridge: float, scores: int) -> None:
        self.ridge = ridge
        self._per_term = scores * math.log(max(rows, 2))
        complexities = np.array([variable.complexity for variable in data.variables])
        self._is_knotted = complexities == Complexity.KNOTTED
        numbers = {name: number for number, name in enumerate(data.cells)}
        self._column_of = np.array([numbers[variable.column] for variable in data.variables])
        forms = np.zeros((len(numbers), len(Complexity)))
        np.add.at(forms, (self._column_of[data.offered], complexities[data.offered]), 1)
        as_simple = forms.cumsum(axis=1)[self._column_of, complexities]
        self._form_choices = WF * np.log(as_simple.clip(min=1)) + STEP * np.array([v.kind == "step" for v in data.variables])
        usable = np.count_nonzero(forms.any(axis=1))
        used = np.arange(len(numbers) + 2).clip(max=usable)
        self._column_choices = WC * (
            _log_factorial(usable) - _log_factorial(used) - _log_factorial(usable - used)
        )

    def penalties(self, terms: Sequence[Term]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def of_fit(self, terms: Sequence[Term], design: np.ndarray, fit: Fit) -> float:
        """Add the price and the ridge to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        total = fit.deviance + self.ridge * float(slopes.dot(slopes)) + self.price(terms)
        total += OPT * fit.optimism
        # The ridge would reward spreading one effect over terms that say the same.
        return total + ALIASED if _is_aliased(design) else total

    def price(self, terms: Collection[Term]) -> float:
        """Return what a formula pays for having these terms."""
        variables = sorted(set(chain.from_iterable(terms)))
        lines = sum(len(term) == 1 for term in terms)
        counts = _Counts(
            columns=len(set(self._column_of[variables].tolist())),
            variables=len(variables),
            knotted=self._is_knotted[variables].sum(),
            forms=self._form_choices[variables].sum(),
            lines=lines,
            products=len(terms) - lines,
            factors=sum(map(len, terms)),
            orders=sum(math.lgamma(len(term) + 1) for term in terms),
        )
        return float(self._price(counts))

    def prices_after(self, terms: Sequence[Term], candidates: Sequence[Term]) -> np.ndarray:
        """Price every change that drops at most one term and adds at most one candidate.

        Returns
        -------
        ndarray of shape (1 + terms, 1 + candidates)
            Row 0 drops nothing, and column 0 adds nothing.
        """
        listed, split = [(), *terms, (), *candidates], 1 + len(terms)
        degrees = np.array([len(term) for term in listed])
        owners = np.repeat(np.arange(len(listed)), degrees)
        factors = np.fromiter(chain.from_iterable(listed), int, len(owners))

        def over_terms(values: np.ndarray) -> np.ndarray:
            values = values.astype(float)
            return values[:split].sum() - values[:split, None] + values[split:]

        def over_distinct(items: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
            """Count the different items of the factors, and add up some values of those items."""
            distinct, numbers = np.unique(items, return_inverse=True)
            holds = np.zeros((len(listed), len(distinct)))
            holds[owners, numbers] = 1
            kept, new = holds[:split].sum(axis=0) - holds[:split] > 0, holds[split:]
            weights = [np.ones(len(distinct)), *(value[distinct] for value in values)]
            return [(kept @ w)[:, None] + (~kept * w) @ new.T for w in weights]

        (columns,) = over_distinct(self._column_of[factors])
        variables, knotted, forms = over_distinct(factors, self._is_knotted, self._form_choices)
        counts = _Counts(
            columns=columns.astype(int),
            variables=variables,
            knotted=knotted,
            forms=forms,
            lines=over_terms(degrees == 1),
            products=over_terms(degrees > 1),
            factors=over_terms(degrees),
            orders=over_terms(_log_factorial(degrees)),
        )
        return self._price(counts)

    def factor_prices(self, terms: Collection[Term]) -> np.ndarray:
        """Give, for each variable, about what one more factor of it would add to the price."""
        variables = sorted(set(chain.from_iterable(terms)))
        columns = np.unique(self._column_of[variables])
        further_column = np.diff(self._column_choices)[len(columns)]
        further_knot = math.log(1 + self._is_knotted[variables].sum())
        choices = self._form_choices - further_knot * self._is_knotted
        choices += further_column * ~np.isin(self._column_of, columns, kind="table")
        choices[variables] = 0
        return 2 * (choices + math.log(len(variables) + 1))

    def _price(self, counts: _Counts) -> Any:
        choices = self._column_choices[counts.columns] + counts.forms
        choices += (counts.factors - (1 - WT) * (counts.factors - counts.lines - counts.products)) * np.log(np.maximum(counts.variables, 1))
        like_things = (counts.knotted, counts.lines, counts.products)
        orders = counts.orders + sum(map(_log_factorial, like_things))
        return 2 * (choices - orders) + self._per_term * (counts.lines + counts.products)


def _log_factorial(count: Any) -> Any:
    return gammaln(count + 1.0)


def _is_aliased(design: np.ndarray) -> bool:
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
