"""What a formula pays for its length: an extended BIC, with a price for every choice in a term."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf

from ..glm import Fit
from ..memo import Memo
from ..polynomial import Term, powers
from ..variables import Complexity, TrainingSet

ALIASED = 100
"""What a formula pays if one of its terms follows from the others, and so cannot be refitted."""
_CROWDING = 6
"""Three times the factor in Hurvich and Tsai's AICc, which is for terms that were not selected."""
_RISK, _SHORT_TABLE = 4.0, 500
"""What a product, a jump or a form without bounds pays in a short table, which can show little of
how they behave on new rows. In a longer one the price falls with the rows."""
_CACHED_TERMS = 20_000


class Criterion:
    """A deviance plus a price for each term.

    As in BIC, each coefficient costs the logarithm of the number of rows, and so does each rise of
    a power. The best of m useless terms gains about 2 ln m by chance, so a term also pays that for
    each choice that a plain column does not need: the form of each variable, and the column of each
    further variable.

    Parameters
    ----------
    scores
        The number of coefficients that a term has.
    """

    def __init__(self, data: TrainingSet, rows: float, ridge: float, scores: int) -> None:
        self.ridge, self._rows = ridge, rows
        self._estimates_dispersion = not data.outcomes.has_classes
        self._parameter_price = math.log(max(rows, 2))
        self._coefficient_price = scores * self._parameter_price
        self.column_price = 2 * math.log(max(len(data.cells), 2))
        risk = _RISK * min(1, _SHORT_TABLE / rows)
        self._form_prices = (_form_prices(data) + risk * _are_risky(data)).tolist()
        self._further_variable_price = self.column_price + risk
        self._exponents = [abs(variable.exponent) for variable in data.variables]
        self._prices = Memo(self._price, _CACHED_TERMS)

    def penalties(self, terms: Sequence[Term]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def of_fit(self, terms: Sequence[Term], design: np.ndarray, fit: Fit) -> float:
        """Add the prices and the ridge to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        total = fit.deviance + self.ridge * float(slopes.dot(slopes))
        total += float(self.prices(terms).sum()) + self.crowding(len(terms))
        # The ridge would reward spreading one effect over terms that say the same.
        return total + ALIASED if _is_aliased(design) else total

    def prices(self, terms: Sequence[Term]) -> np.ndarray:
        """Give the price of each term. The constant, which is the empty term, is free."""
        return np.array([self._prices.get(term) for term in terms])

    def stem_prices(self, stems: Sequence[Term]) -> np.ndarray:
        """Give what it adds to the price of a variable to multiply it by each of some terms."""
        further = self.prices(stems) - self._coefficient_price + self._further_variable_price
        return np.where([len(stem) > 0 for stem in stems], further, 0)

    def crowding(self, terms: int) -> float:
        """Give what a formula pays as its terms near the rows, and its estimated variance 0."""
        if not self._estimates_dispersion:
            return 0.0
        coefficients = terms + 1
        spare_rows = max(self._rows - coefficients - 1, 0.1)
        return _CROWDING * coefficients * (coefficients + 1) / spare_rows

    def _price(self, term: Term) -> float:
        if not term:
            return 0.0
        variables = sorted(set(term))
        forms = sum(self._form_prices[index] for index in variables)
        further_columns = (len(variables) - 1) * self._further_variable_price
        rises = sum(math.ceil(n * self._exponents[index]) - 1 for index, n in powers(term))
        return self._coefficient_price + forms + further_columns + rises * self._parameter_price


def _form_prices(data: TrainingSet) -> np.ndarray:
    """Price each variable as a choice among the forms of its column that are no more complex."""
    offered = (data.variables[index] for index in data.offered)
    counts = Counter((variable.column, variable.complexity) for variable in offered)
    prices = {}
    for column in data.cells:
        as_simple = np.cumsum([counts[column, complexity] for complexity in Complexity])
        prices[column] = 2 * np.log(as_simple.clip(min=1))
    return np.array([prices[variable.column][variable.complexity] for variable in data.variables])


def _are_risky(data: TrainingSet) -> np.ndarray:
    """Flag the jumps, and the variables that have no bounds although their column has outliers."""
    jumps = [v.idempotent and v.complexity == Complexity.KNOTTED for v in data.variables]
    unbounded = [v.column in data.outlying and not v.bounded for v in data.variables]
    return np.logical_or(jumps, unbounded)


def _is_aliased(design: np.ndarray) -> bool:
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
