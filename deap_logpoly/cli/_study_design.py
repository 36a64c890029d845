"""The columns that weigh and group a table's rows, and the rows that follow from them."""

import argparse
from dataclasses import replace
from typing import Any


def add_design_arguments(group: Any) -> None:
    add = group.add_argument
    add("--weights", metavar="COLUMN", help="the weight of each row; it is no input")
    add("--exposure", metavar="COLUMN", help="for counts: the time or size that each row covers")
    add("--groups", metavar="COLUMN", help="marks rows that belong together; it is no input")


def design_columns(arguments: argparse.Namespace) -> list[str]:
    """List the columns of the weights, groups and exposure, as far as they are given."""
    from ..tables import normalised

    given = arguments.weights, arguments.groups, arguments.exposure
    names = [name for name in given if name is not None]
    if len({*map(normalised, [arguments.target, *names])}) <= len(names):
        raise ValueError(
            "--target, --exposure, --weights and --groups must name different columns."
        )
    return names


def study_rows(arguments: argparse.Namespace, task: Any, X: Any, labels: Any, name: str) -> Any:
    """Join inputs with the `labels`, a table that holds the target and the `design_columns`."""
    from ..evidence import Rows
    from ..tables import read_numbers

    weights, groups = labels.get(arguments.weights), labels.get(arguments.groups)
    if weights is not None and (faulty := ~(read_numbers(weights) >= 0)).any():
        raise ValueError(
            f"Column {arguments.weights!r} of {name} has a missing or negative weight in row "
            f"{weights.index[faulty][0]}."
        )
    if arguments.exposure is None:
        return Rows.read(task, X, labels.iloc[:, 0], weights, groups, name)
    if not task.weight_is_exposure:
        raise ValueError(f"--exposure needs --family poisson, not a {task.kind} task.")
    exposure = read_numbers(labels[arguments.exposure])
    if (faulty := ~(exposure > 0)).any():
        raise ValueError(
            f"The exposure must be positive, but column {arguments.exposure!r} of {name} is "
            f"missing, zero or negative in row {labels.index[faulty][0]}."
        )
    counts = Rows.read(task, X, labels.iloc[:, 0], weights, groups, name)
    rates, weights = counts.y / exposure, counts.weights * exposure
    return replace(counts, y=rates, weights=weights, copies=None, exposure=arguments.exposure)
