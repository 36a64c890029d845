"""What a formula pays for its length: the extended BIC, with a price for every choice in it."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import gammaln

from ..glm import Fit
from ..polynomial import Term
from ..variables import Complexity, TrainingSet

WC, WF, WT, OPT = 1, 1, 1, 1
_ALIASED = 100
"""What a formula pays if one of its terms follows from the others, and so cannot be refitted."""


class Criterion:
    """A deviance plus twice the logarithm of the number of formulas that are as simple.

    To write a formula down, one chooses its columns among all columns, each variable among the
    forms of its column that are no more complex, and each factor among those variables. As in
    BIC, each coefficient also costs the logarithm of the number of rows.

    Parameters
    ----------
    scores
        The number of coefficients that a term has.
    """

    def __init__(self, data: TrainingSet, ridge: float, scores: int) -> None:
        self.ridge = ridge
        self._per_term = scores * math.log(max(data.outcomes.weights.sum(), 2))
        offered = [data.variables[index] for index in data.offered]
        forms = Counter((variable.column, variable.complexity) for variable in offered)
        self._form_prices = np.zeros(len(data.variables))
        for index, variable in enumerate(data.variables):
            simpler = [forms[variable.column, c] for c in Complexity if c <= variable.complexity]
            self._form_prices[index] = WF * 2 * math.log(max(sum(simpler), 1))
        numbers = {name: number for number, name in enumerate(data.cells)}
        self._column_of = np.array([numbers[variable.column] for variable in data.variables])
        usable = len({variable.column for variable in offered})
        used = np.arange(len(numbers) + 1).clip(max=usable)
        choices = gammaln(usable + 1) - gammaln(used + 1) - gammaln(usable - used + 1)
        self._column_prices = WC * 2 * choices

    def penalties(self, terms: Sequence[Term]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def of_fit(self, terms: Sequence[Term], design: np.ndarray, fit: Fit) -> float:
        """Add the price and the ridge to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        total = fit.deviance + self.ridge * float(slopes.dot(slopes)) + self.price(terms)
        total += OPT * fit.optimism
        # The ridge would reward spreading one effect over terms that say the same.
        return total + _ALIASED if is_aliased(design) else total

    def price(self, terms: Collection[Term]) -> float:
        """Return what a formula pays for having these terms."""
        variables = sorted(set(chain.from_iterable(terms)))
        columns = len(set(self._column_of[variables].tolist()))
        forms = self._form_prices[variables].sum()
        return float(self._price(columns, forms, len(variables), sum(map(len, terms)), len(terms)))

    def prices_after(self, terms: Sequence[Term], candidates: Sequence[Term]) -> np.ndarray:
        """Price every change that drops at most one term and adds at most one candidate.

        Returns
        -------
        ndarray of shape (1 + terms, 1 + candidates)
            Row 0 drops nothing, and column 0 adds nothing.
        """
        listed = [(), *terms, (), *candidates]
        degrees = np.array([len(term) for term in listed])
        owners = np.repeat(np.arange(len(listed)), degrees)
        factors = np.fromiter(chain.from_iterable(listed), int, len(owners))
        split = 1 + len(terms)

        def totals(items: np.ndarray, values: np.ndarray) -> np.ndarray:
            """Add up the factors' values after each change, counting each of their items once."""
            _, first, numbers = np.unique(items, return_index=True, return_inverse=True)
            holds = np.zeros((len(listed), len(first)))
            holds[owners, numbers] = 1
            kept = (holds[:split].sum(axis=0) - holds[:split] > 0) * values[first]
            new = holds[split:]
            return kept.sum(axis=1)[:, None] + new @ values[first] - kept @ new.T

        ones = np.ones(len(factors))
        is_term = degrees.clip(max=1)
        return self._price(
            totals(self._column_of[factors], ones).astype(int),
            totals(factors, self._form_prices[factors]),
            totals(factors, ones),
            degrees[:split].sum() - degrees[:split, None] + degrees[split:],
            len(terms) - is_term[:split, None] + is_term[split:],
        )

    def factor_prices(self, terms: Collection[Term]) -> np.ndarray:
        """Give, for each variable, about what one more factor of it would add to the price."""
        variables = sorted(set(chain.from_iterable(terms)))
        has_column = np.zeros(len(self._column_prices), dtype=bool)
        has_column[self._column_of[variables]] = True
        columns = int(has_column.sum())
        further_column = np.diff(self._column_prices[columns : columns + 2]).sum()
        prices = self._form_prices + further_column * ~has_column[self._column_of]
        prices[variables] = 0
        return prices + WT * 2 * math.log(len(variables) + 1)

    def _price(self, columns, forms, variables, factors, terms):  # type: ignore[no-untyped-def]
        """Price formulas from their counts. The order of the terms is no choice."""
        arrangements = factors * np.log(np.maximum(variables, 1)) - gammaln(terms + 1)
        return self._column_prices[columns] + forms + WT * 2 * arrangements + self._per_term * terms


def is_aliased(design: np.ndarray) -> bool:
    """Tell whether a row of a design follows from the others."""
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
