"""Restating a fitted polynomial without the centres that only get in a reader's way.

``0.04*(glucose - 117)`` becomes ``0.04*glucose``, and ``bmi*([smoker = yes] - 0.2)`` becomes
``bmi*[smoker = yes]`` if ``bmi`` is a term too. The other coefficients take up the difference, so
the number of terms and every prediction stay the same.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..formula import Formula
from ..glm import Design
from ..polynomial import Term
from ..variables import Contrast, Numeric, Variable

_FAR_FROM_ZERO = 20
"""A centre of this many standard deviations stays, as in ``year - 2010``."""


def uncentred(formula: Formula, design: Design) -> tuple[Formula, Design, np.ndarray]:
    """Take the centre from each straight line, and from each indicator that can do without.

    Give the new terms, their design, and the matrix that mixes the old design's rows into it.
    """
    forms, rows = list(formula.variables), [(), *formula.terms]
    mixing, means, scales = np.eye(len(rows)), list(design.means), design.scales
    # Lines come first, because a product with an indicator may need the plain line beside it.
    for index in sorted(range(len(forms)), key=lambda i: isinstance(forms[i], Contrast)):
        lower_terms = _lower_terms(index, rows)
        if not lower_terms or not (plain := _plain(forms[index], lower_terms, scales)):
            continue
        forms[index], shift = plain
        for row, lower in lower_terms.items():
            means[row] += shift * (means[lower] if lower else 1.0)
            if lower:
                mixing[row] += shift * scales[lower] / scales[row] * mixing[lower]
        rows = [tuple(sorted(forms.index(forms[i]) for i in term)) for term in rows]
    is_mixed = np.count_nonzero(mixing) > len(mixing)
    matrix = mixing @ design.matrix if is_mixed else design.matrix
    plain_terms = Formula.unfitted(formula.schema, forms, rows[1:])
    return plain_terms, Design(matrix, tuple(means), scales), mixing


def _lower_terms(index: int, rows: list[Term]) -> dict[int, int]:
    """Map the row of each term with this factor to that of the term without, if all are there."""
    found = {}
    for row, term in enumerate(rows):
        if index in term:
            rest = tuple(factor for factor in term if factor != index)
            if term.count(index) > 1 or rest not in rows:
                return {}
            found[row] = rows.index(rest)
    return found


def _plain(
    variable: Variable, lower_terms: dict[int, int], scales: Sequence[float]
) -> tuple[Variable, float] | None:
    """Give the variable without its centre and how much greater that is, if it reads better."""
    if isinstance(variable, Contrast):
        return variable.source, variable.center
    # In a product, a number's centre says where the other factor's own coefficient applies.
    if not isinstance(variable, Numeric) or variable.binary or any(lower_terms.values()):
        return None
    (row,), shift = lower_terms, variable.center / variable.scale
    if abs(shift) > _FAR_FROM_ZERO * scales[row]:
        return None
    return replace(variable, center=0.0), shift
