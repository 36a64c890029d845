"""The cautions that a fit's own rows give: about its terms, and about its residuals."""

from itertools import combinations

import numpy as np

from ..export import term_names
from ..formula import Formula
from ..glm import Design, Family
from ..training import Rows, autocorrelations

_NEAR_COPY = 0.95
_SCREENED_ROWS, _WORTH_A_LOOK = 5000, 0.7
_RULING_SHARE, _RULING_RATIO = 0.25, 50
"""One row rules a fit if it has this share of the loss, and so many times the others' mean."""
_IN_ORDER, _FEWEST_IN_ORDER = 0.5, 40
_ROUNDING = 1e-9


def residual_cautions(
    family: Family, scores: np.ndarray, given: Rows, places: np.ndarray
) -> list[str]:
    """Point to a row that rules the fit, and to an order in which rows resemble the one before.

    The `given` rows have these `places` among the fitted ones.
    """
    losses, constant = family.losses(scores), 0 * scores + np.expand_dims(family.intercept, -1)
    total, cautions = family.weights @ losses, []
    if not total > _ROUNDING * (family.weights @ family.losses(constant)):
        return []
    worst = int((losses * family.weights).argmax())
    own, weight = losses[worst] * family.weights[worst], family.weights[worst]
    is_far = losses[worst] * (family.weights.sum() - weight) > _RULING_RATIO * (total - own)
    if not given.classes and given.numbers is not None and is_far and own > _RULING_SHARE * total:
        cautions.append(
            f"Row {given.numbers[(places == worst).argmax()]} alone has {own / total:.0%} of the "
            "error, so it may have changed the formula. Check that its target is no typing error."
        )
    residuals = np.atleast_2d(family.working_values(scores)[0] / family.weights)[0]
    residuals, steps = residuals[places[:_SCREENED_ROWS]], np.sign(np.diff(given.y))
    # A table that is sorted by its target, or by its classes, has such residuals in any case.
    is_sorted = np.count_nonzero(np.diff(steps[steps != 0])) <= given.classes
    is_open = given.unit == "rows" and len(residuals) >= _FEWEST_IN_ORDER and not is_sorted
    if is_open and (likeness := autocorrelations(residuals)[1]) > _IN_ORDER:
        cautions.append(
            f"In the table's order, each residual resembles the last (correlation {likeness:.2f}), "
            "so the figures may be far too sure. If that is an order of time or of groups, add a "
            "date column, or name the groups."
        )
    return cautions


def near_copies(
    formula: Formula, design: Design, standardised: np.ndarray, weights: np.ndarray
) -> list[str]:
    """Name pairs of terms from different columns that nearly agree, but have opposite signs."""
    correlations = _high_correlations(design.matrix[1:], weights)
    slopes = standardised[:, 1:]
    columns = [{factor.column for factor in term} for term in formula.terms]
    names = term_names(formula)
    return [
        f"The terms {names[a]} and {names[b]} are near-copies (correlation "
        f"{correlations[a, b]:.3f}) with opposite effects. Read them as a pair, or leave one of "
        "their columns out."
        for a, b in combinations(range(len(names)), 2)
        if abs(correlations[a, b]) > _NEAR_COPY
        and correlations[a, b] * (slopes[:, a] @ slopes[:, b]) < 0
        and not (columns[a] <= columns[b] or columns[b] <= columns[a])
    ]


def _high_correlations(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Correlate centred terms. Any that a sample shows to resemble no other is given zeros."""
    step = max(len(weights) // _SCREENED_ROWS, 1)
    screened = _correlations(terms[:, ::step], weights[::step])
    if step == 1:
        return screened
    np.fill_diagonal(screened, 0)
    alike = np.flatnonzero((abs(screened) > _WORTH_A_LOOK).any(axis=0))
    correlations = np.zeros_like(screened)
    correlations[np.ix_(alike, alike)] = _correlations(terms[alike], weights)
    return correlations


def _correlations(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows = terms * np.sqrt(weights)
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal()) + 1e-300
    return products / lengths / lengths[:, None]
