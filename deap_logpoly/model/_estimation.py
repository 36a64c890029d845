"""From terms and rows to a formula and its statistics in original units."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..formula import Formula
from ..glm import Design, Fit, fit_with_signs, single_threaded
from ..polynomial import Term
from ..tables import Schema
from ..variables import Outcomes, Variable, required_sign
from ._record import Statistics, Task

_PRINTING_ERROR = 1e-4


class Estimate(NamedTuple):
    """A formula and its statistics, with the fit behind them."""

    formula: Formula
    statistics: Statistics
    fit: Fit


def estimate(
    task: Task,
    schema: Schema,
    variables: Sequence[Variable],
    terms: Sequence[Term],
    design: Design,
    outcomes: Outcomes,
    monotone: Mapping[str, int],
    ridge: float = 0.0,
    solver: str = "newton",
    searched: bool = False,
) -> Estimate:
    """Fit the `design` of some terms. Standard errors come from the penalised curvature."""
    family = task.family(outcomes, solver)
    penalties = np.array([0.0] + [ridge] * len(terms))
    signs = np.array(
        [required_sign([variables[i] for i in term], monotone) for term in [(), *terms]]
    )
    basis, units = family.basis, design.to_original_units()
    with single_threaded():
        fit = fit_with_signs(family, design.matrix, penalties, signs)
        free = (signs == 0) | np.atleast_2d(fit.coefficients).any(axis=0)
        curvature = family.information(design.matrix[free], fit.scores)
        curvature += np.diag(np.tile(penalties[free], basis.shape[1]))
        values, vectors = np.linalg.eigh(curvature)
        root = np.kron(basis, units[:, free]) @ vectors / np.sqrt(np.maximum(values, 1e-12))
        errors = np.hypot.reduce(root, axis=1, initial=0).reshape(len(basis), -1).astype(object)
        free[free] = ~family.diverging(design.matrix[free], fit.scores)
        errors[:, ~free] = None
        coefficients = np.atleast_2d(fit.coefficients) @ units.T
        measures = task.measures(outcomes.y, basis @ np.atleast_2d(fit.scores), outcomes.weights)
    # Terms that nearly cancel need more digits than their sum.
    reach = (abs(coefficients) @ (np.abs(design.means) + design.scales)).max()
    digits = min(17, max(6, math.ceil(math.log10(1 + reach / _PRINTING_ERROR))))
    statistics = Statistics(
        float(outcomes.weights.sum()),
        tuple(float(outcomes.weights[outcomes.y == k].sum()) for k in range(outcomes.classes)),
        float(fit.deviance),
        measures,
        ridge if terms else 0.0,
        tuple(map(tuple, errors.tolist())),
        searched,
    )
    return Estimate(
        _formula(schema, variables, terms, basis @ coefficients, digits), statistics, fit
    )


def _formula(
    schema: Schema,
    variables: Sequence[Variable],
    terms: Sequence[Term],
    coefficients: np.ndarray,
    digits: int,
) -> Formula:
    """Keep only the variables that the terms use."""
    used = sorted({index for term in terms for index in term})
    return Formula(
        schema,
        tuple(variables[index] for index in used),
        tuple(tuple(map(used.index, term)) for term in terms),
        tuple(map(tuple, coefficients.tolist())),
        digits,
    )
