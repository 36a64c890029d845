"""Gathering what is said about a model: its verdict, notices and cautions."""

from . import _cautions
from ._record import Record


def verdict(record: Record) -> tuple[str, ...]:
    """Say if the search found nothing, or nothing better than a linear model."""
    if record.resampling:
        return tuple(record.resampling.verdict(record.formula, record.task.measure.upper()))
    if not record.formula.terms and record.statistics.searched:
        return ("No formula beats the constant model by enough to pay for its terms.",)
    return ()


def notices(record: Record) -> tuple[str, ...]:
    """List the verdict, what was noticed in the training table, and what to beware of."""
    return (
        *attributed(record, (*verdict(record), *record.notices)),
        *_stored_cautions(record),
        *_cautions.scarcity(record),
        *_cautions.thin_terms(record),
    )


def cautions(record: Record) -> tuple[str, ...]:
    """List what a reviewer should hear first."""
    return (
        *_stored_cautions(record),
        *_cautions.scarcity(record),
        *_cautions.separation(record),
        *_cautions.thin_terms(record),
    )


def attributed(record: Record, remarks: tuple[str, ...]) -> tuple[str, ...]:
    """Say whose rows the stored remarks are about, where a refit leaves room for doubt."""
    if record.statistics.searched:
        return remarks
    return tuple(f"In the search's rows, not the refit's: {remark}" for remark in remarks)


def _stored_cautions(record: Record) -> tuple[str, ...]:
    """An edit replaces the search's cautions by those of its own rows."""
    wild = (f"In the rows of the recalibration: {notice}" for notice in record.statistics.wild)
    return (*(record.cautions if record.edited else attributed(record, record.cautions)), *wild)
