"""What a reviewer should know about a model before trusting it."""

from itertools import combinations

import numpy as np

from ..export import term_names
from ..formula import Formula
from ..glm import Design, Fit
from ._record import Record

_EVENTS_PER_TERM = 10
_NEAR_COPY = 0.95
_SCREENED_ROWS, _WORTH_A_LOOK = 5000, 0.7
_THIN = 20
"""A term is thin if it is not zero in fewer rows than this, and those are a minority."""


def scarcity(record: Record) -> list[str]:
    """Point out too few rows, or too few of a class, for the number of terms."""
    counts, terms = record.statistics.counts, len(record.formula.terms)
    if record.task.score_per_class:
        rare = [
            f"{label!r} ({count:,.10g})"
            for label, count in zip(record.task.labels, counts, strict=True)
            if count < max(_EVENTS_PER_TERM, 2 * terms)
        ]
        if not rare:
            return []
        return [
            f"Rare classes have few rows for {terms} terms: {', '.join(rare)}. Their coefficients "
            "are unreliable; consider merging classes."
        ]
    fewest, what = record.statistics.rows, "rows"
    if record.statistics.events is not None:
        fewest, what = record.statistics.events, "events"
    elif record.task.has_event:
        fewest, what = min((counts[1], "events"), (counts[0], "non-events"))
    if fewest >= _EVENTS_PER_TERM * terms:
        return []
    return [
        f"Too few {what}: {fewest:,.10g} for {terms} terms, where about {_EVENTS_PER_TERM} for "
        "each term are advised. The coefficients are unstable, and training figures "
        "flatter the model."
    ]


def separation(record: Record) -> list[str]:
    """Name the terms whose coefficients have no finite estimate."""
    errors, coefficients = record.statistics.standard_errors[0], record.formula.coefficients[0]
    rows = zip(term_names(record.formula), errors[1:], coefficients[1:], strict=True)
    unbounded = [name for name, error, coefficient in rows if error is None and coefficient]
    if not unbounded:
        return []
    return [
        f"Separation: {', '.join(unbounded)} can predict some or all rows perfectly. Such a "
        "coefficient has no finite maximum-likelihood estimate, so no interval is given."
    ]


def thin_terms(record: Record) -> list[str]:
    """Name the terms whose coefficients rest on a few rows."""
    if record.profile is None:
        return []
    total, counts, what = record.statistics.rows, record.profile.term_rows, "rows"
    if record.statistics.events and record.profile.term_events:
        total, counts, what = record.statistics.events, record.profile.term_events, "events"
    thin = [
        f"{name} ({count} of {total:,.0f})"
        for name, count in zip(term_names(record.formula), counts, strict=True)
        if 0 < count < min(_THIN, total / 2)
    ]
    if not thin:
        return []
    return [
        f"Few {what} stand behind {', '.join(thin)}. Such a term is zero in all other rows, so "
        "its coefficient is poorly known, and a row that switches it on may get a wild prediction."
    ]


def near_copies(formula: Formula, design: Design, fit: Fit, weights: np.ndarray) -> list[str]:
    """Name pairs of terms from different columns that nearly agree, but have opposite signs."""
    correlations = _high_correlations(design.matrix[1:], weights)
    slopes = np.atleast_2d(fit.coefficients)[:, 1:]
    columns = [{formula.variables[i].column for i in term} for term in formula.terms]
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
