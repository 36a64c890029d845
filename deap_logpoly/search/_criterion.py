"""The criterion of a search: an extended BIC, with a penalty for every choice in a term."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dpotrf

from ..factors import POWER_COST, Factor
from ..glm import Fit
from ..memo import Memo
from ..polynomial import Monomial, powers
from ..terminals import TrainingSet

ALIASED = 100
"""What a formula pays if one of its terms follows from the others, and so cannot be refitted."""
_EXTRAPOLATION, _SHORT_TABLE = 10.0, 200
"""What a product, a jump or a form without bounds pays in a short table, which can show
little of how they behave on new rows. In a longer one the penalty falls with the rows."""
_CACHED_TERMS = 20_000


class Criterion:
    """A deviance plus a penalty for each term.

    As in BIC, each coefficient costs the logarithm of the number of rows. The best of m useless
    columns gains about 2 ln m by chance, so a term also pays that for each further factor. A
    column's forms are too alike to be such a choice, and pay only their `cost`. That counts
    twice in a term of one factor, so that a linear term does not become a hinge by chance.

    Parameters
    ----------
    scores
        The number of coefficients that a term has.
    """

    def __init__(self, data: TrainingSet, rows: float, ridge: float, scores: int) -> None:
        self.ridge, self._rows = ridge, rows
        self._estimates_dispersion = not data.rows.classes
        self._parameter_penalty = math.log(max(rows, 2))
        self._coefficient_penalty = scores * self._parameter_penalty
        self.column_penalty = 2 * math.log(max(len(data.cells), 2))
        self._extrapolation = _EXTRAPOLATION * min(1, _SHORT_TABLE / rows)
        self._terminals, self._outlying = data.terminals, data.outlying
        self._known = Memo(self._penalty, _CACHED_TERMS)

    def ridges(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def of_fit(self, terms: Sequence[Monomial], design: np.ndarray, fit: Fit) -> float:
        """Add the penalties and the ridge to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        total = fit.deviance + self.ridge * float(slopes.dot(slopes))
        total += float(self.term_penalties(terms).sum()) + self.aicc_correction(len(terms))
        # The ridge would reward spreading one effect over terms that say the same.
        return total + ALIASED if is_aliased(design) else total

    def term_penalties(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Give the penalty of each term. The constant, which is the empty term, is free."""
        return np.array([self._known.get(term) for term in terms])

    def factor_penalties(self, parents: Sequence[Monomial]) -> np.ndarray:
        """Give what it adds to the penalty of a factor to multiply it by each of some terms."""
        change = self.column_penalty + self._extrapolation - self._coefficient_penalty
        return np.where(list(map(bool, parents)), self.term_penalties(parents) + change, 0)

    def aicc_correction(self, terms: int) -> float:
        """Give Hurvich and Tsai's penalty, which keeps a short table from being fitted exactly."""
        if not self._estimates_dispersion:
            return 0.0
        coefficients = terms + 1
        spare_rows = max(self._rows - coefficients - 1, 0.1)
        return 2 * coefficients * (coefficients + 1) / spare_rows

    def _penalty(self, term: Monomial) -> float:
        if not term:
            return 0.0
        further = len(set(term)) - 1
        forms, risks = 0, further
        for index, power in powers(term):
            factor = self._terminals[index]
            rises = math.ceil(power * abs(factor.exponent)) - 1
            forms += factor.cost + rises * POWER_COST
            risks += self._extrapolates(factor) + (0 if factor.is_bounded else rises)
        choices = further * self.column_penalty + (forms if further else 2 * forms)
        return self._coefficient_penalty + choices + risks * self._extrapolation

    def _extrapolates(self, factor: Factor) -> bool:
        """Tell whether a factor jumps, or is unbounded and a power, a hinge or has outliers."""
        if factor.cost >= POWER_COST:
            return factor.is_binary or not factor.is_bounded
        return factor.column in self._outlying and not factor.is_bounded


def is_aliased(design: np.ndarray) -> bool:
    """Tell whether one of a design's terms follows from the others."""
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
