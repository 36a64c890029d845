"""Judge a stored model on other rows, and write a page about it."""

import argparse

from ..evidence import monitor, validate_rows
from ..model import record_of
from ..report import validation_page
from ..storage import write_atomically
from ._output import check_writable, tell
from ._reading import file_options, load_model, read_rows, study_rows


def run(arguments: argparse.Namespace) -> int:
    model, page = load_model(arguments), arguments.out / "validation.html"
    check_writable(arguments.out)
    if arguments.target:
        arguments.exposure = arguments.exposure or record_of(model).exposure
    elif arguments.by:
        raise ValueError("--by judges each level on its outcomes, so it needs --target.")
    options, known = file_options(arguments, model), record_of(model).formula.schema.columns
    X, labels, notices = read_rows(
        arguments, arguments.table, options, model.variables, known, arguments.by
    )
    rows = study_rows(arguments, record_of(model).task, X, labels, arguments.table.name)
    by = labels[arguments.by] if arguments.by else None
    found = validate_rows(model, rows, by) if arguments.target else monitor(model, rows)
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_atomically(page, validation_page(found))
    print(found.summary())
    tell(*notices, f"Wrote {page}")
    return 0
