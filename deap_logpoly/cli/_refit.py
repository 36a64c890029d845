"""Drop or add terms of a stored model, or recalibrate it, on a table's rows."""

import argparse
from typing import Any

from ..model import Model, record_of, with_exposure
from ..tables import normalised
from ..tables.files import FileOptions, TableFile
from ..terms import columns_in
from ._output import check_writable, tell
from ._reading import design_columns, file_options, load_model, read_rows, study_rows


def run(arguments: argparse.Namespace) -> int:
    if arguments.recalibrate and (arguments.drop or arguments.add):
        raise ValueError("--recalibrate keeps the terms, so it does not go with --drop or --add.")
    if arguments.recalibrate and (arguments.groups or arguments.weights_are):
        raise ValueError("--recalibrate takes neither --groups nor --weights-are.")
    if arguments.keep_slope and not arguments.recalibrate:
        raise ValueError("--keep-slope needs --recalibrate.")
    if arguments.out.is_dir():
        raise ValueError(f"--out must name the new model's file, but {arguments.out} is a folder.")
    if arguments.out.resolve() == arguments.table.resolve():
        raise ValueError(f"--out would overwrite the table {arguments.table}.")
    model = load_model(arguments)
    check_writable(arguments.out.parent)
    arguments.exposure = arguments.exposure or record_of(model).exposure
    outcomes = [arguments.target, *design_columns(arguments)]
    options = file_options(arguments, model)
    named = _added_columns(model, arguments, options)
    if taken := [name for name in named if normalised(name) in map(normalised, outcomes)]:
        raise ValueError(
            f"Column {taken[0]!r} is the target, weight, group or exposure, not an input."
        )
    new_columns = [name for name in dict.fromkeys(named) if name not in model.columns]
    known = record_of(model).formula.schema.columns
    X, labels, notices = read_rows(arguments, arguments.table, options, model.variables, known)
    if new_columns:
        added = _read_new_columns(model, TableFile(arguments.table, new_columns, options))
        X = X[[name for name in X if name not in added]].join(added)
    rows = study_rows(arguments, record_of(model).task, X, labels, arguments.table.name)
    if arguments.recalibrate:
        slope = not arguments.keep_slope
        new = model.recalibrate(rows.X, rows.decoded, slope=slope, sample_weight=rows.weights)
    else:
        edit = {"drop": arguments.drop, "add": arguments.add, "weights_are": rows.declared_weights}
        new = model.refit(rows.X, rows.decoded, rows.weights, groups=rows.groups, **edit)
    new = with_exposure(new, rows.exposure)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    new.save(arguments.out)
    print(new.summary())
    tell(*notices, f"Wrote {arguments.out}")
    return 0


def _added_columns(model: Model, arguments: argparse.Namespace, options: FileOptions) -> list[str]:
    """List the columns of the added terms. The file may have some that training lacked."""
    if not arguments.add:
        return []
    header = TableFile(arguments.table, [arguments.target], options).header
    known = list(record_of(model).formula.schema.columns)
    known += [name for name in header if normalised(name) not in map(normalised, known)]
    return [name for term in arguments.add for factor in term for name in columns_in(factor, known)]


def _read_new_columns(model: Model, table: TableFile) -> Any:
    """Read numbers with the file's decimal mark, and keep the levels of text as written."""
    rows, columns = table.whole(table.found), list(table.found)
    numbers = [name for name in columns if name not in record_of(model).text_columns]
    return rows[columns].assign(**table.cleaned(rows, dict.fromkeys(numbers)))
