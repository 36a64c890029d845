"""All that is said about a model in words, as one list of messages with a kind."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from ..export import term_names
from ..expression import IsLevel
from ..tables import matches
from ._record import Record
from ._uncertainty import LEAST_FREEDOM

Kind = Literal[
    "verdict",  # If the search found little.
    "comparison",  # If a linear model does as well.
    "notice",  # About the training table.
    "caution",
    "history",
    "resampling",  # The p-value, and what held-out rows showed.
    "note",  # How to read the statistics.
    "lack",  # What a stored model came without.
    "reference",  # That the reference row is not the typical one.
]

_NOT_TYPICAL = (
    "This model was stored without its typical row. Its contributions and reasons are measured "
    "from a level without a term, which may be a rare one. A refit gives it a typical row."
)
_CLASS_WEIGHTS = (
    "class_weight has moved the intercept, so the probabilities are those of the weighted "
    "classes. The counts and the measures of fit are those of the rows as they are."
)
_MOST_NAMED = 6
_THIN = 20
"""A term is thin if it is not zero in fewer rows than this, and those are a minority."""


def messages(record: Record, *kinds: Kind) -> tuple[str, ...]:
    """Give the texts of some kinds, in that order."""
    formula, statistics, resampling = record.formula, record.statistics, record.resampling
    measure, decision = record.task.measure.upper(), record.decision
    verdict, evidence = (decision.verdict(formula), decision.notes()) if decision else ([], [])
    if not decision and not formula.terms and statistics.searched and not record.edited:
        verdict = ["No formula beats the constant model by enough to pay for its terms."]
    comparison = []
    if resampling and decision:
        comparison = resampling.comparison(formula, measure, decision)
        evidence += resampling.notes(formula, measure, decision)
    lacks = ", ".join(record.lacks)
    whose = "" if statistics.searched else "In the search's rows, not the refit's: "
    texts: dict[Kind, list[str]] = {
        "verdict": [whose + text for text in verdict],
        "comparison": [whose + text for text in comparison],
        "notice": [whose + text for text in record.notices]
        + [_CLASS_WEIGHTS] * bool(record.class_weights),
        "caution": [
            # An edit replaces the search's cautions by those of its own rows.
            *(text if record.edited else whose + text for text in record.cautions),
            *(f"In the rows of the recalibration: {text}" for text in statistics.out_of_range),
            *record.task.scarcity(statistics, len(formula.terms)),
            *_without_interval(record),
            *_thin_terms(record),
        ],
        "history": list(record.history),
        "resampling": evidence,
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
            f"{'falls' if way * record.task.direction > 0 else 'rises'} with {name!r}"
            for name, way in record.monotone.items()
        ]
        yield (
            f"By constraint, the prediction never {', and never '.join(ways)}. A coefficient that "
            "the rows would turn the other way is held at 0, and has no interval."
        )
    if not record.formula.terms:
        yield "The model has no terms, so it predicts the same for every row."
        return
    if statistics.posterior:
        yield (
            "The intervals allow for the search that chose the terms, and for the columns that it "
            "left out. So they need not be symmetric, and one that ends at no effect includes it."
        )
    elif "allowance for the search" in record.lacks:
        yield "The stored intervals ignore the search that chose the terms, so they are too narrow."
    elif not statistics.recalibrated:
        yield "The intervals are those of new rows. They hold if the search never saw any of these."
    if record.edited:
        yield "The terms were edited, so the search's held-out figures no longer apply."
    if statistics.groups:
        yield (
            f"The standard errors are cluster-robust: they take the {statistics.groups:,} "
            f"{statistics.unit} as independent, and not the rows."
        )
    if statistics.shrunk:
        yield (
            "The coefficients are shrunk, as selected terms look stronger than they are. That "
            "predicts new rows better; refit gives unshrunk ones."
        )
    if statistics.ridge:
        yield (
            f"A ridge penalty of {statistics.ridge:.3g} on the standardised terms shrinks the "
            "coefficients."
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


def _without_interval(record: Record) -> Iterator[str]:
    """Name the terms whose coefficients rest on one or two units, or have no finite estimate."""
    statistics, lonely, unbounded = record.statistics, list[str](), list[str]()
    errors, coefficients = statistics.standard_errors[0], record.formula.coefficients[0]
    for place, name in enumerate(term_names(record.formula), start=1):
        if errors[place] is None and coefficients[place]:
            freedom = statistics.freedom[place]
            (lonely if freedom is not None and freedom < LEAST_FREEDOM else unbounded).append(name)
    if lonely:
        yield (
            f"No interval is given for {', '.join(lonely)}, which one or two "
            f"{statistics.unit if statistics.groups else 'rows'} decide."
        )
    if unbounded:
        yield (
            f"Separation: {', '.join(unbounded)} can predict some or all rows perfectly. Such a "
            "coefficient has no finite maximum-likelihood estimate, so no interval is given."
        )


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
