"""Judge a stored model on other rows, and write a page about it."""

import argparse

from ._arguments import (
    add_design_arguments,
    add_model_arguments,
    add_out_argument,
    add_table_arguments,
    design_columns,
    load_model,
)
from ._output import check_writable, tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_table_arguments(parser)
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the true outcomes")
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="also judge each level of this column; may be repeated",
    )
    add_design_arguments(parser)
    add_out_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..evidence import validate_rows
    from ..report import validation_page
    from ..storage import write_atomically
    from ._reading import read_rows_for, study_rows

    model, page = load_model(arguments), arguments.out / "validation.html"
    check_writable(arguments.out)
    arguments.exposure = arguments.exposure or model.exposure
    extras = [arguments.target, *design_columns(arguments), *arguments.by]
    X, labels, notices = read_rows_for(model, arguments, arguments.table, extras)
    rows = study_rows(arguments, model.task, X, labels, arguments.table.name)
    found = validate_rows(model, rows, labels[arguments.by] if arguments.by else None)
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_atomically(page, validation_page(found))
    print(found.summary())
    for notice in (*notices, f"Wrote {page}"):
        tell(notice)
    return 0
