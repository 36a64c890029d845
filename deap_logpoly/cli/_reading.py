"""Reading the files that commands are given: models, and tables typed for a search or a model."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..factors import Factor
from ..model import Model, Task, read_models, record_of
from ..tables import as_numbers, normalised, parse_numbers, read_numbers, read_text, without_marks
from ..tables.files import FileOptions, TableFile
from ..tasks import TASKS
from ..training import MAX_CLASSES, Rows, distinct_values, read_column
from ._parser import MARKS, SEPARATORS


def load_model(arguments: argparse.Namespace) -> Any:
    """Read the only model of a file, or the member of a front that ``--terms`` names."""
    models = read_models(arguments.model, TASKS)
    matching = [model for model in models if arguments.terms in (None, model.n_terms)]
    if len(matching) == 1:
        return matching[0]
    sizes = ", ".join(str(model.n_terms) for model in models)
    if len(models) == 1:
        raise ValueError(f"{arguments.model} holds one model, of {sizes} terms; see front.json.")
    raise ValueError(f"{arguments.model} holds a front. Pick a member with --terms: {sizes}.")


def design_columns(arguments: argparse.Namespace) -> list[str]:
    """List the columns of the weights, groups and exposure, as far as they are given."""
    given = arguments.weights, arguments.groups, arguments.exposure
    names = [name for name in given if name is not None]
    if len({*map(normalised, [arguments.target or "", *names])}) <= len(names):
        raise ValueError(
            "--target, --exposure, --weights and --groups must name different columns."
        )
    return names


def file_options(arguments: argparse.Namespace, model: Model | None = None) -> FileOptions:
    """Gather what the arguments say about a file, and the marks that a model remembers."""
    return FileOptions(
        arguments.encoding,
        SEPARATORS.get(arguments.separator),
        MARKS.get(arguments.decimal),
        arguments.sheet,
        (*arguments.missing, *(record_of(model).formula.schema.missing if model else ())),
        # A constant model needs no column, so only those of its training table show the header.
        record_of(model).formula.schema.columns if model and not model.columns else (),
    )


def read_training_table(
    arguments: argparse.Namespace, extra_columns: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the inputs, the target with `extra_columns` such as weights, and the notices."""
    with_levels = [*arguments.categorical, *(name for name, _ in arguments.ordered)]
    inputs, labels = [*with_levels, *arguments.ignore], [arguments.target, *extra_columns]
    options = file_options(arguments)
    table = TableFile(arguments.table, [*labels, *inputs], options)
    unused = {table.found[name] for name in arguments.ignore}
    rows, target = table.whole(unused=unused), table.found[arguments.target]
    empty_columns = [name for name in rows.filter(regex="^Unnamed: ") if (rows[name] == "").all()]
    rows = rows.drop(columns=empty_columns)
    categorical, ignored, outside_inputs = (
        {table.found[name] for name in names} for names in (with_levels, arguments.ignore, labels)
    )
    if target in categorical | ignored:
        raise ValueError(
            f"{target!r} is the target; --ignore, --categorical and --ordered are for inputs."
        )
    undeclared = [name for name in rows if name not in categorical | ignored | outside_inputs]
    cleaned = table.cleaned(rows, [name for name in rows if name in outside_inputs] + undeclared)
    X = without_marks(rows.drop(columns=list(outside_inputs)), options.missing)
    y = _as_labels(rows[target], cleaned[target])
    _check_classes(y, arguments.classes)
    for name in categorical - outside_inputs:
        X[name] = X[name].astype("category")
    for name in undeclared:
        X[name] = _typed(X[name], cleaned[name], y.notna())
    found = {name: table.found[name] for name in extra_columns}
    extras = {name: _as_labels(rows[column], cleaned[column]) for name, column in found.items()}
    return X, pd.DataFrame({target: y, **extras}), table.notices


def read_rows(
    arguments: argparse.Namespace,
    path: Path,
    options: FileOptions,
    factors: Sequence[Factor],
    trained_on: Sequence[str],
    by: Sequence[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the inputs, the target with the `design_columns` and those of `by`, and the notices.

    The inputs are the factors' columns. Those may be too few to show that weights are counts, so
    with weights any others that the model was `trained_on` come too, as they are written.
    """
    columns = [*dict.fromkeys(factor.column for factor in factors)]
    outcomes = [*filter(None, [arguments.target]), *design_columns(arguments)]
    extra_columns, others = [*outcomes, *by], trained_on if arguments.weights else ()
    table = TableFile(path, [*columns, *extra_columns], options)
    wanted = {*map(normalised, others)} - {*map(normalised, [*columns, *outcomes])}
    more = {name: name for name in table.header if normalised(name) in wanted}
    rows = table.whole(table.found | more, unused={*more} - {*table.found.values()})
    numbers = number_columns(factors)
    cleaned = table.cleaned(rows, dict.fromkeys([*numbers, *extra_columns]))
    X = without_marks(rows[[*columns, *more]], options.missing).copy()
    for name in numbers:
        X[name] = as_numbers(cleaned[name])
    extras = {name: _as_labels(rows[name], cleaned[name]) for name in extra_columns}
    return X, pd.DataFrame(extras, X.index), table.notices


def study_rows(
    arguments: argparse.Namespace,
    task: Task,
    X: Any,
    labels: Any,
    name: str,
    ignored: Sequence[str] = (),
) -> Rows:
    """Join inputs with the `labels`, a table that holds any target and the `design_columns`."""
    weights, groups = labels.get(arguments.weights), labels.get(arguments.groups)
    if weights is not None and (faulty := ~(read_numbers(weights) >= 0)).any():
        raise ValueError(
            f"Column {arguments.weights!r} of {name} has a missing or negative weight in row "
            f"{weights.index[faulty][0]}."
        )
    y = task.encode(labels.iloc[:, 0]) if arguments.target else np.zeros(len(X))
    rows = replace(task.outcomes(X, y, weights, groups, arguments.weights_are), name=name)
    if arguments.exposure is not None:
        task.check_option("exposure", "--exposure")
        if arguments.weights_are:
            raise ValueError("With --exposure a weight multiplies it, so --weights-are has no use.")
        exposure = read_numbers(labels[arguments.exposure])
        if (faulty := ~(exposure > 0)).any():
            raise ValueError(
                f"The exposure must be positive, but column {arguments.exposure!r} of {name} is "
                f"missing, zero or negative in row {labels.index[faulty][0]}."
            )
        rows = replace(rows, y=rows.y / exposure, weights=rows.weights * exposure)
        rows = replace(rows, weights_are="exposures", exposure=arguments.exposure)
    return task.with_units(rows, arguments.weights_are, ignored)


def number_columns(factors: Sequence[Factor]) -> list[str]:
    """List the columns that some factors read as numbers."""
    return [*dict.fromkeys(factor.column for factor in factors if not factor.is_text)]


def _check_classes(y: pd.Series, declared: Sequence[str]) -> None:
    """Ask whether a label such as NA is a class. As one of only two, it must be."""
    if y.dtype.kind != "O" and not declared:
        return
    target = distinct_values(y)
    found = {normalised(str(label)) for label in target.labels}
    if absent := [label for label in declared if normalised(label) not in found]:
        raise ValueError(
            f"--class={absent[0]} is not among the classes of {target}: {target.examples()}. A "
            "mark of --missing is always a missing cell, and so is NA among numbers or booleans."
        )
    unsure = [x for x in target.markers if normalised(str(x)) not in map(normalised, declared)]
    if unsure and 2 < len(target.labels) <= MAX_CLASSES + len(unsure):
        raise ValueError(
            f"Is {unsure[0]!r} in {target} a class, or a missing cell? Pass --class={unsure[0]} to "
            f"predict it like the others, or --missing={unsure[0]} to leave its rows out."
        )


def _typed(column: pd.Series, cleaned: pd.Series, labelled: pd.Series) -> pd.Series | np.ndarray:
    """Parse a column of numbers once, and not again in each fold. Levels stay as written."""
    reading = read_column(cleaned[labelled])
    if not isinstance(reading.cells, np.ndarray):
        return column
    numbers = as_numbers(cleaned)  # The search skips rows without a target, but predict does not.
    return cleaned if reading.remark else numbers  # The search needs the digits to repeat a remark.


def _as_labels(column: pd.Series, cleaned: pd.Series) -> pd.Series:
    """Type a target, or a column of weights or groups: as numbers if it holds nothing else."""
    # A mark, such as -1, is no mark where it is one of two classes.
    if not (cleaned.hasnans and _count_values(cleaned) < 2 <= _count_values(column)):
        column = cleaned
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    numbers, not_numbers = parse_numbers(column)
    if not_numbers.any() or (abs(numbers) > 2**53).any():
        return column.str.strip().replace("", None)
    return pd.Series(numbers, column.index, name=column.name).convert_dtypes()


def _count_values(column: pd.Series) -> int:
    has_words = parse_numbers(column)[1].any()  # Among them, NA may be a class.
    return len({*column.dropna()} - {""} if has_words else read_text(column).categories)
