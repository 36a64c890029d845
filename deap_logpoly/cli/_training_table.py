"""Reading the table that ``fit`` is given."""

import argparse
from contextlib import suppress

import pandas as pd

from ..tables import read_numbers
from ._tables import Table


def read_training_table(arguments: argparse.Namespace) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Return the inputs, the target and the notices about the file."""
    table = Table(arguments, [arguments.target, *arguments.categorical, *arguments.ignore])
    X, target = table.whole(), table.found[arguments.target]
    if target in map(table.found.get, arguments.categorical + arguments.ignore):
        raise ValueError(f"{target!r} is the target; --ignore and --categorical are for inputs.")
    y = X.pop(target)
    categorical = {table.found[name] for name in arguments.categorical}
    ignored = {table.found[name] for name in arguments.ignore}
    X = table.with_plain_numbers(X, set(X.columns) - categorical - ignored)
    for name, column in X.items():
        if name in categorical:
            X[name] = column.astype("category")
        elif isinstance(column.dtype, pd.StringDtype):
            # Parsed once here, and not again in each fold. The search judges what is left.
            with suppress(ValueError):
                X[name] = read_numbers(column)
    if isinstance(y.dtype, pd.StringDtype):
        y = y.str.strip()
        with suppress(ValueError):
            y = pd.Series(read_numbers(y), name=y.name).convert_dtypes()
    notices = table.notices
    if repeats := pd.concat([X.drop(columns=list(ignored)), y], axis="columns").duplicated().sum():
        notices.append(
            f"Rows that equal an earlier row: {repeats:,}. If they are copies of one case, "
            "cross-validation flatters the model."
        )
    return X, y, notices
