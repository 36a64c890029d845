"""Reading a table as the settings ask, with the columns and levels that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..factors import Factor, split_into_terminals
from ..functions import EXP, LN
from ..model import Task
from ..tables import Schema, read_text
from ..terminals import TrainingSet, learn_terminals
from ..terms import Vocabulary, column_name, columns_in, is_arithmetic, read_term
from ..training import Declarations, Rows, Table, Transforms, read_table
from ._scales import scaled_factors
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


def training_set(
    rows: Rows, task: Task, settings: Settings, alternatives: bool = False
) -> TrainingSet:
    """Learn the terminals that `settings` ask for, from the columns that they allow.

    Hinges and powers come with `alternatives`, which are the other forms of a transformed column.
    """
    if any((settings.monotone or {}).values()):
        task.check_option("monotone", "monotone")
    schema = Schema.of(rows.X, settings.missing_marks)
    frame = schema.select(rows.X, schema.columns)
    declarations = _declarations(settings, frame)
    table = read_table(frame, schema, rows, declarations)
    for name in declarations.codes:
        if name is not None:
            check_numeric(name, table, "special_values")
    bends, powers = bool(settings.bends), bool(settings.powers)
    alternatives = alternatives or bends or powers
    allowed = settings.center, settings.clip, settings.log, bends, alternatives, powers
    transforms = Transforms(*allowed, task.link is EXP, tuple(settings.functions))
    data = learn_terminals(table, transforms)
    return with_required_terms(data.offering(scaled_factors(data)), settings)


def for_log_link(data: TrainingSet) -> TrainingSet:
    """Also offer the logarithm of each column that can divide, as a power law is a sum of them."""
    offered = (data.terminals[index] for index in data.offered)
    logarithms = [Factor(LN(factor.cell)) for factor in offered if factor.exponent == -1]
    data = replace(data, transforms=replace(data.transforms, log_link=True))
    return data.offering(logarithms if data.transforms.log else ())


def _declarations(settings: Settings, frame: pd.DataFrame) -> Declarations:
    columns = list(frame.columns)
    factors = [factor for term in settings.required_terms for factor in term]
    orders = {
        name: tuple(read_text(pd.Series(dtype.categories)).dropna())
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    for column, levels in (settings.ordered or {}).items():
        orders[column_name(column, columns)] = tuple(read_text(pd.Series(levels)).dropna())
    return Declarations(
        ignored={column_name(column, columns) for column in settings.forbidden_inputs},
        required={name for factor in factors for name in columns_in(factor, columns)},
        codes=special_codes(settings, columns),
        orders=orders,
    )
