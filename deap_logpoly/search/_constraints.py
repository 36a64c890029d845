"""The columns and levels that a user's settings name, found in the table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..factors import split_into_terminals
from ..terminals import TrainingSet
from ..terms import Vocabulary, column_name, is_arithmetic, read_term
from ..variables import Table
from ._settings import Settings


def special_codes(
    settings: Settings, columns: Sequence[str]
) -> dict[str | None, tuple[float, ...]]:
    """Give each column's special values by its name, and those of all columns under None."""
    special = settings.special_values
    codes: dict[str | None, tuple[float, ...]] = {}
    for column, values in special.items() if isinstance(special, Mapping) else [(None, special)]:
        name = None if column is None else column_name(column, columns)
        codes[name] = (*codes.get(name, ()), *values)
    return codes


def monotone_columns(settings: Settings, data: TrainingSet) -> dict[str, int]:
    """Give the direction of each monotone column by its name."""
    directions: dict[str, int] = {}
    for column, direction in (settings.monotone or {}).items():
        name = column_name(column, data.schema.columns)
        if direction:
            if name not in data.cells or name not in data.declarations.orders:
                check_numeric(name, data, "monotone", " Levels need an order, given by ordered.")
            if directions.setdefault(name, direction) != direction:
                raise ValueError(f"Column {name!r} cannot be both increasing and decreasing.")
    return directions


def check_numeric(name: str, data: Table, setting: str, advice: str = "") -> None:
    """Raise `ValueError` unless a setting's column is an input of numbers."""
    if name not in data.cells:
        raise ValueError(f"{setting} names the column {name!r}, which is forbidden or no input.")
    if not isinstance(data.cells[name], np.ndarray):
        raise ValueError(
            f"{setting} needs numbers, but the column {name!r} holds text or levels.{advice}"
        )


def with_required_terms(data: TrainingSet, settings: Settings) -> TrainingSet:
    """Find the terms of every model. Their new terminals go last, and no search proposes them."""
    if not settings.required_terms:
        return data
    required, vocabulary = {}, Vocabulary(data)
    for term in settings.required_terms:
        is_exact = any(is_arithmetic(factor, data.schema.columns) for factor in term)
        for factors in read_term(term, vocabulary):
            required[tuple(data.adopted(split_into_terminals(factors)))] = is_exact
    return replace(data, required=required)
