"""All that is said about a model in words, as one list of messages with a kind."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from ..export import term_names
from ..expression import IsLevel
from ..formula import Formula
from ..glm import Design
from ..tables import matches
from ._record import Record

Kind = Literal["verdict", "notice", "caution", "history", "resampling", "note", "lack", "reference"]
"""A verdict says if the search found little. A notice is about the training table, and a caution is
a danger. The others tell of each refit, of the held-out rows, of how to read the statistics, of
what a stored model came without, and of a reference row that is not the typical one."""

_NOT_TYPICAL = (
    "This model was stored without its typical row. Its contributions and reasons are measured "
    "from a level without a term, which may be a rare one. A refit gives it a typical row."
)
_MOST_NAMED = 6
_NEAR_COPY = 0.95
_SCREENED_ROWS, _WORTH_A_LOOK = 5000, 0.7
_THIN = 20
"""A term is thin if it is not zero in fewer rows than this, and those are a minority."""


def messages(record: Record, *kinds: Kind) -> tuple[str, ...]:
    """Give the texts of some kinds, in that order."""
    formula, statistics, resampling = record.formula, record.statistics, record.resampling
    measure = record.task.measure.upper()
    verdict = resampling.verdict(formula, measure) if resampling else []
    if not resampling and not formula.terms and statistics.searched:
        verdict = ["No formula beats the constant model by enough to pay for its terms."]
    lacks = ", ".join(record.lacks)
    whose = "" if statistics.searched else "In the search's rows, not the refit's: "
    texts: dict[Kind, list[str]] = {
        "verdict": [whose + text for text in verdict],
        "notice": [whose + text for text in record.notices],
        "caution": [
            # An edit replaces the search's cautions by those of its own rows.
            *(text if record.edited else whose + text for text in record.cautions),
            *(f"In the rows of the recalibration: {text}" for text in statistics.out_of_range),
            *record.task.scarcity(statistics, len(formula.terms)),
            *_separation(record),
            *_thin_terms(record),
        ],
        "history": list(record.history),
        "resampling": resampling.notes(formula, measure) if resampling else [],
        "note": list(_notes(record)),
        "lack": [f"This model was stored without its {lacks}. A refit adds them."] if lacks else [],
        "reference": [_NOT_TYPICAL] if record.reference != "typical" else [],
    }
    return tuple(text for kind in kinds for text in texts[kind])


def fit_notes(record: Record) -> list[str]:
    """List the measures of fit, the history, and what to bear in mind about the intervals."""
    fit = record.task.fit_text(record.statistics, len(record.formula.terms))
    return [fit, *messages(record, "history", "note", "lack")]


def _notes(record: Record) -> Iterator[str]:
    """Say what the intervals do and do not show."""
    statistics = record.statistics
    if record.monotone and record.formula.terms:
        ways = [
            f"{'falls' if way > 0 else 'rises'} with {name!r}"
            for name, way in record.monotone.items()
        ]
        yield (
            f"By constraint, the prediction never {', and never '.join(ways)}. A coefficient that "
            "the rows would turn the other way is held at 0, and has no interval."
        )
    if not record.formula.terms:
        yield "The model has no terms, so it predicts the same for every row."
        return
    if statistics.searched:
        yield (
            "These intervals ignore the search that chose the terms on the same rows, so they are "
            "too narrow: even on pure noise the chosen terms look significant. For valid "
            "intervals, refit the model on untouched rows."
        )
    elif statistics.recalibrated:
        yield (
            "The intervals are those from before the recalibration, times its slope. They keep "
            "their earlier caveats, and do not allow for the error of that slope."
        )
    elif record.edited:
        yield (
            "The terms were edited, so the search's held-out figures no longer apply. The "
            "intervals are valid if neither the search nor the choice of the edit used these rows."
        )
    else:
        yield "After this refit the intervals are valid if the search never saw these rows."
    if statistics.groups:
        yield (
            f"The standard errors are cluster-robust: they take the {statistics.groups:,} groups "
            "as independent, and not the rows."
        )
    if statistics.shrunk:
        yield (
            "The coefficients are shrunk, as selected terms look stronger than they are. That "
            "predicts new rows better; refit gives unshrunk ones."
        )
    if statistics.ridge:
        yield (
            f"A ridge penalty of {statistics.ridge:.3g} on the standardised terms shrinks the "
            "coefficients and their standard errors."
        )
    yield from (*_levels_without_a_term(record), *record.task.notes)


def _levels_without_a_term(record: Record) -> list[str]:
    """Name the levels against which those with a term are measured."""
    described = []
    for name, column in record.profile.columns.items():
        cells = [factor.cell for factor in record.formula.factors_of(name)]
        spellings = [text for cell in cells if isinstance(cell, IsLevel) for text in cell.spellings]
        known = pd.Categorical(list(column.levels))
        if spellings and len(others := known[~matches(known, spellings)]):
            listed = ", ".join(map(repr, others[:_MOST_NAMED]))
            has_rare_levels = (column.missing or 0) + sum(column.levels.values()) < 1 - 1e-6
            more = " and rarer ones" if has_rare_levels or len(others) > _MOST_NAMED else ""
            described.append(f"in {name!r}, {listed}{more}")
    return [f"The levels without a term are: {'; '.join(described)}."] if described else []


def _separation(record: Record) -> list[str]:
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


def _thin_terms(record: Record) -> list[str]:
    """Name the terms whose coefficients rest on a few rows."""
    total, counts, what = record.statistics.rows, record.profile.term_rows, "rows"
    if record.statistics.events and record.profile.term_events:
        total, counts, what = record.statistics.events, record.profile.term_events, "events"
    thin = [
        f"{name} ({count} of {total:,.0f})"
        for name, count in zip(term_names(record.formula), counts, strict=True)
        if count and count < min(_THIN, total / 2)
    ]
    if not thin:
        return []
    return [
        f"Few {what} stand behind {', '.join(thin)}. Such a term is zero in all other rows, so "
        "its coefficient is poorly known, and may give a row that has it an extreme prediction."
    ]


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
