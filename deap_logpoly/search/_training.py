"""Reading a table as the settings ask."""

import pandas as pd

from ..functions import EXP
from ..model import Task
from ..tables import Schema, read_text
from ..terminals import TrainingSet, learn_terminals
from ..terms import column_name, columns_in
from ..variables import Declarations, Rows, Transforms, read_table
from ._constraints import check_numeric, special_codes, with_required_terms
from ._settings import Settings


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
    transforms = Transforms(
        settings.center, settings.clip, settings.log, bends, alternatives, powers, task.link is EXP
    )
    return with_required_terms(learn_terminals(table, transforms), settings)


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
