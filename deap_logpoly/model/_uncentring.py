"""Restating a fitted polynomial without the centres that only get in a reader's way.

``0.04*(glucose - 117)`` becomes ``0.04*glucose``, and ``bmi*([smoker = yes] - 0.2)`` becomes
``bmi*[smoker = yes]`` if ``bmi`` is a term too. The other coefficients take up the difference, so
the number of terms and every prediction stay the same.
"""

from collections.abc import Sequence

import numpy as np

from ..expression import Number, without_centre
from ..factors import Factor, Term
from ..formula import Formula
from ..glm import Design

_FAR_FROM_ZERO = 20
"""A centre of this many standard deviations stays, as in ``year - 2010``."""


def uncentred(formula: Formula, design: Design) -> tuple[Formula, Design, np.ndarray]:
    """Take the centre from each linear term, and from each indicator that can do without.

    Give the new terms, their design, and the matrix that mixes the old design's rows into it.
    """
    terms: list[Term] = [(), *formula.terms]
    mixing, means, scales = np.eye(len(terms)), list(design.means), design.scales
    # Numbers come first, because a product with an indicator may need the plain number beside it.
    for factor in sorted(formula.factors, key=lambda one: not isinstance(one.cell, Number)):
        plain, shift = without_centre(factor.expression)
        lower_terms = _lower_terms(factor, terms) if shift else {}
        if not (lower_terms and _reads_better(factor, shift, lower_terms, scales)):
            continue
        for row, lower in lower_terms.items():
            means[row] += shift * (means[lower] if lower else 1.0)
            if lower:
                mixing[row] += shift * scales[lower] / scales[row] * mixing[lower]
        terms = [tuple(Factor(plain) if one == factor else one for one in term) for term in terms]
    is_mixed = np.count_nonzero(mixing) > len(mixing)
    matrix = mixing @ design.matrix if is_mixed else design.matrix
    return Formula.unfitted(formula.schema, terms[1:]), Design(matrix, tuple(means), scales), mixing


def _lower_terms(factor: Factor, terms: list[Term]) -> dict[int, int]:
    """Map the row of each term with this factor to that of the term without, if all are there."""
    rows, found = {frozenset(term): row for row, term in enumerate(terms)}, {}
    for row, term in enumerate(terms):
        for own in (one for one in term if one.expression == factor.expression):
            if own.exponent != 1 or (rest := frozenset(term) - {own}) not in rows:
                return {}
            found[row] = rows[rest]
    return found


def _reads_better(
    factor: Factor, shift: float, lower_terms: dict[int, int], scales: Sequence[float]
) -> bool:
    """Tell whether a factor is plainer without its centre, which makes it `shift` greater."""
    if not isinstance(factor.cell, Number):
        return True
    # In a product, a number's centre says where the other factor's own coefficient applies.
    if factor.is_binary or any(lower_terms.values()):
        return False
    return all(abs(shift) <= _FAR_FROM_ZERO * scales[row] for row in lower_terms)
