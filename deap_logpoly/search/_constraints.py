"""The columns and levels that a user's settings name, found in the table."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral

import numpy as np

from ..polynomial import Term, product
from ..tables import find_column, fold
from ..variables import Level, Numeric, Rank, Table, TrainingSet
from ._settings import Column, Settings


def column_name(column: Column, columns: Sequence[str]) -> str:
    """Resolve a column that a constraint gives by name or by position."""
    if not isinstance(column, Integral):
        return find_column(str(column), columns)
    if not 0 <= int(column) < len(columns):
        raise ValueError(f"There is no column at position {column}; X has {len(columns)} columns.")
    return columns[int(column)]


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
        if direction and data.outcomes.classes > 2:
            raise ValueError(
                "monotone needs one prediction to follow, so not three or more classes."
            )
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


def required_terms(
    settings: Settings, data: TrainingSet, allows: Callable[[Term], bool]
) -> Iterator[Term]:
    """Yield the terms that every model must have."""
    for factors in settings.required_terms:
        for indices in itertools.product(*(_variables(factor, data) for factor in factors)):
            if not allows(product(*indices)):
                raise ValueError(
                    f"The required term {factors} is forbidden, cannot be kept monotone, or has no "
                    "meaning: it uses a constant or duplicate column, squares a binary one, or "
                    "joins two variables of one column."
                )
            yield product(*indices)


def _variables(factor: Column, data: TrainingSet) -> list[int]:
    """Find the variable that a required factor names, or the levels of a whole text column."""
    offered = {index: data.variables[index] for index in data.offered}
    levels = {i: v for i, v in offered.items() if isinstance(v, Level | Rank)}
    named = {i: v for i, v in levels.items() if str(factor).startswith(_prefix(v))}
    for index, level in named.items():
        text = fold(str(factor).removeprefix(_prefix(level)))
        if text == fold(level.level) or (isinstance(level, Level) and text in level.spellings):
            return [index]
    if named and factor not in data.schema.columns:
        raise ValueError(
            f"The required level {factor!r} is unknown, rare, or the commoner one of two. Levels "
            f"with a variable include {[level.level for level in named.values()][:10]}."
        )
    column = column_name(factor, data.schema.columns)
    own = {i: v for i, v in offered.items() if v.column == column}
    if numbers := [i for i, v in own.items() if isinstance(v, Numeric)]:
        return numbers[:1]
    found = [index for index in own if index in levels]
    if not found:
        raise ValueError(f"The required column {column!r} is forbidden or is not a usable input.")
    if len(found) > 1 and column not in data.declarations.orders:
        # The commonest level is the one that the others are compared with.
        found = [index for index in found if not levels[index].if_missing]
    return found


def _prefix(level: Level | Rank) -> str:
    return f"{level.column}>=" if isinstance(level, Rank) else f"{level.column}="
