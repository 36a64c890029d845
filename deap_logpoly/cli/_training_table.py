"""Reading the table files that the commands are given, typed as a search or a model needs them."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..model import Model, missing_marks
from ..tables import read_numbers
from ..tables.files import FileOptions, TableFile
from ..variables import Variable, read_column
from ._table_arguments import MARKS, SEPARATORS


def file_options(arguments: argparse.Namespace, model: Model | None = None) -> FileOptions:
    """Gather what the arguments say about a file, and the marks that a model remembers."""
    return FileOptions(
        arguments.encoding,
        SEPARATORS.get(arguments.separator),
        MARKS.get(arguments.decimal),
        arguments.sheet,
        (*arguments.missing, *(missing_marks(model) if model else ())),
    )


def read_training_table(
    arguments: argparse.Namespace, extra_columns: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Return the inputs, the target and the notices about the file.

    `extra_columns`, such as weights, are typed like the target. They are left among the inputs,
    under the names given here, for the caller to pop.
    """
    inputs, labels = [*arguments.categorical, *arguments.ignore], [arguments.target, *extra_columns]
    table = TableFile(arguments.table, [*labels, *inputs], file_options(arguments))
    rows, target = table.whole(), table.found[arguments.target]
    categorical, ignored, apart = (
        {table.found[name] for name in names}
        for names in (arguments.categorical, arguments.ignore, labels)
    )
    if target in categorical | ignored:
        raise ValueError(f"{target!r} is the target; --ignore and --categorical are for inputs.")
    undeclared = [name for name in rows if name not in categorical | ignored | apart]
    X = table.cleaned(rows.drop(columns=list(apart)), undeclared)
    y = table.labels(rows[target])
    for name in categorical - apart:
        X[name] = X[name].astype("category")
    for name in undeclared:
        X[name] = _typed(X[name], y.notna())
    notices = table.notices
    if repeats := X.drop(columns=list(ignored - apart)).join(y).duplicated().sum():
        notices.append(
            f"Rows that equal an earlier row: {repeats:,}. If they are copies of one case, "
            "cross-validation flatters the model."
        )
    for name in extra_columns:
        X[name] = table.labels(rows[table.found[name]])
    return X, y, notices


def read_rows_for(
    model: Model, arguments: argparse.Namespace, path: Path, extra_columns: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the model's columns, the `extra_columns` typed like a target, and the notices."""
    return read_rows(model.variables, file_options(arguments, model), path, extra_columns)


def read_rows(
    variables: Sequence[Variable], options: FileOptions, path: Path, extra_columns: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Do the same for the columns of some variables, before there is a model."""
    columns = [*dict.fromkeys(variable.column for variable in variables)]
    table = TableFile(path, [*columns, *extra_columns], options)
    parts = [
        (raw[[*dict.fromkeys(extra_columns)]], inputs[columns])
        for raw, inputs in table.chunks(number_columns(variables))
    ]
    extras, X = map(pd.concat, zip(*parts, strict=True))
    typed = {name: table.labels(column) for name, column in extras.items()}
    return X, pd.DataFrame(typed, X.index), table.notices


def number_columns(variables: Sequence[Variable]) -> list[str]:
    """List the columns that some variables read as numbers."""
    return [*dict.fromkeys(variable.column for variable in variables if not variable.text)]


def _typed(column: pd.Series, labelled: pd.Series) -> pd.Series | np.ndarray:
    """Parse a column of numbers once, and not again in each fold."""
    reading = read_column(column[labelled])
    if not isinstance(reading.cells, np.ndarray):
        return column
    numbers = read_numbers(column)  # The search skips rows without a target, but predict does not.
    # The search is to make the same remark, for which it may need the cells as they were written.
    return column if reading.remark else numbers
