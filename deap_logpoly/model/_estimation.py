"""From a fit on standardised columns to a formula and statistics in original units."""

import math
from collections.abc import Sequence

import numpy as np

from ..glm import Binomial, Design, Fit, diverging
from ..polynomial import Term
from ..roc import ROCCurve
from ..tables import Schema
from ..variables import Variable
from ._record import Formula, Statistics

_PRINTING_ERROR = 1e-4


def estimate_formula(
    schema: Schema, variables: Sequence[Variable], terms: Sequence[Term], design: Design, fit: Fit
) -> Formula:
    """Write a fit in original units, keeping only the variables that its terms use."""
    used = sorted({index for term in terms for index in term})
    coefficients = design.to_original_units() @ fit.coefficients
    # Terms that nearly cancel need more digits than their sum.
    reach = abs(coefficients) @ (np.abs(design.means) + design.scales)
    return Formula(
        schema,
        tuple(variables[index] for index in used),
        tuple(tuple(map(used.index, term)) for term in terms),
        float(coefficients[0]),
        tuple(coefficients[1:].tolist()),
        digits=min(17, max(6, math.ceil(math.log10(1 + reach / _PRINTING_ERROR)))),
    )


def estimate_statistics(
    family: Binomial, design: Design, fit: Fit, penalty: np.ndarray, searched: bool
) -> Statistics:
    """Take standard errors from the curvature of the penalised likelihood."""
    _, curvatures = family.derivatives(fit.scores)
    scaled = design.matrix * np.sqrt(curvatures)
    eigenvalues, eigenvectors = np.linalg.eigh(scaled @ scaled.T + np.diag(penalty))
    root = design.to_original_units() @ eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-12))
    unbounded = diverging(family, design.matrix, fit.scores)
    return Statistics(
        rows=float(family.weights.sum()),
        events=float(family.weights @ family.y),
        deviance=fit.deviance,
        auc=ROCCurve.from_scores(family.y, fit.scores, family.weights).auc,
        ridge=float(penalty[1:].min()) if penalty[1:].size else 0.0,
        standard_errors=tuple(
            None if gone else math.hypot(*row) for row, gone in zip(root, unbounded, strict=True)
        ),
        searched=searched,
    )
